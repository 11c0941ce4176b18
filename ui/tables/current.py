"""The visitor's tables, and the choice of the one to work on."""

from dataclasses import dataclass, field, replace
from itertools import accumulate

import streamlit as st

from knn_core.tables import NO_TARGET, Table, dating_names
from knn_core.wording import count_of, listing, quote
from ui import widgets
from ui.links import TABLE, TYPED, UPLOAD
from ui.memo import forget
from ui.memory import Claim
from ui.shell import DIGITS, Frame, Wanting
from ui.tables import catalogue
from ui.tables.in_use import MODEL_CHOICES, InUse
from ui.tables.inputs import file_input, paste_input
from ui.tables.preview import format_controls, option_select, reading_controls
from ui.tables.source import BASKETS, MODEL_SUFFIX, Contents, Source
from ui.text import plain, show_notes
from ui.uploads import Upload, file_chip, left_out_sentence
from ui.workspace import Choices, Private, workspace

DEFAULT_TABLE = "dating"
LETTERS_OF_NOTES = 250
FORMATS = "CSV, TSV or plain text; Excel (.xlsx, .xls); .ods; ARFF; or a saved model (.knn)."
KEPT = "It stays in memory, for you alone."


@dataclass(eq=False)
class Tables:
    own: Source | None = None
    arrival: Source | None = None  # an upload, until it can be read
    shared: dict[str, Source] = field(default_factory=dict)  # this visitor's handles on the catalogue's
    contents: Contents | None = None  # those last worked on

    def receive(self, source: Source | None) -> None:
        self.arrival = source

    def choose(self, name: str) -> None:
        choices = workspace().choices
        choices.set("data", name, DEFAULT_TABLE)
        self.arrival = None
        is_model = self.own and self.own.is_model if name == UPLOAD else name.lower().endswith(MODEL_SUFFIX)
        if is_model:  # it brings its own
            choices.clear(*MODEL_CHOICES)

    def remove_own(self) -> None:
        self.own = None
        self.choose(DEFAULT_TABLE)

    def admit_arrival(self) -> None:
        if arrival := self.arrival:
            arrival.read()
            if arrival.contents:
                self.own, arrival.is_saved = arrival, arrival.is_model
                self.choose(UPLOAD)

    def handle(self, name: str) -> Source:
        with st.spinner("Loading the table…"):
            shared, held = catalogue.shared(name), self.shared.get(name)
        if held is None or held.data is not shared.data:
            is_first = not self.shared and not workspace().table_choices.private
            choices = held.choices if held else workspace().table_choices if is_first else Choices()
            held = self.shared[name] = replace(shared, choices=choices, claim=Claim())
        return held


def _source_select(tables: Tables) -> Source | None:
    """None if a link asks for an upload that the visitor has yet to make."""
    titles, asked = catalogue.titles(), workspace().choices.text("data", DEFAULT_TABLE)
    name = asked if asked in (*titles, UPLOAD) else DEFAULT_TABLE
    titles = ({UPLOAD: "Your data"} if tables.own else {}) | titles
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        shown = asked if asked in titles else None
        widgets.pick("Table", titles, "data", shown, tables.choose, placeholder="Choose one")
        paste_input("table_text", tables.receive)
    if tables.own and name == UPLOAD:
        file_chip(tables.own.name, "table", tables.remove_own)
    source = tables.own if name == UPLOAD else tables.handle(name)
    workspace().table_choices = source.choices if source else Choices(private=True)
    if source:
        source.read()
    return source


def _target_select(source: Source) -> None:
    if source.parsed is None:
        return
    names = {name: name for name in source.parsed.columns} | dating_names(source.parsed)
    names = ({} if source.holds_baskets else names) | {NO_TARGET: "nothing: find similar rows"}
    if not source.example:
        names[BASKETS] = "nothing: each line is a basket"
    current, table = source.options.target, source.contents and source.contents.table
    if table and current not in names:
        current = BASKETS if source.holds_baskets else table.dataset.target_name or NO_TARGET
    option_select(source, "target", "Column to predict", names, current if current in names else None)
    if table and table.target_guess and not source.example:
        st.caption(plain(table.target_guess))


def _summary(name: str, contents: Contents) -> str:
    dataset = contents.shown
    facts = [count_of(len(dataset), "row"), count_of(len(dataset.columns), "feature")]
    if dataset.target_name:
        facts.append(
            "a number to predict" if dataset.classes is None else f"{len(dataset.classes):,} classes"
        )
    if contents.opened and dataset.target_name:
        facts[-1] += f" in {quote(dataset.target_name)}"
    return plain(f"{name}: {', '.join(facts)}")


def _open_as_digits(tables: Tables, source: Source) -> None:
    from ui.digits.state import Digits  # a table should not wait for the picture libraries

    workspace().part(Digits).offer([Upload(source.name, source.data)])
    if source is tables.arrival:
        tables.receive(None)
    else:
        tables.choose(DEFAULT_TABLE)
    st.switch_page(DIGITS.path)


def _show_problem(tables: Tables, edited: Source, source: Source | None) -> None:
    st.error(plain(edited.problem or ""), icon=":material/error:")
    with st.container(horizontal=True, vertical_alignment="center"):
        if source and source.contents:
            st.caption(f"Still using {_summary(source.name, source.contents)}.", width="content")
        if edited.is_of_digits and st.button("Open it there"):
            _open_as_digits(tables, edited)
        if edited is tables.arrival:
            st.button("Dismiss", on_click=tables.receive, args=(None,), type="tertiary")
        elif edited.contents:
            st.button("Undo the change", on_click=edited.undo, type="tertiary")


def _show_reading(tables: Tables, edited: Source, source: Source | None) -> None:
    """Above the result, when something is wrong or the visitor asks."""
    choices, table = workspace().choices, edited.contents.table if edited.contents else None
    if edited.problem:
        _show_problem(tables, edited, source)
    if edited.is_model or edited.is_of_digits or not edited.data:
        return
    if choices.flag("reading"):
        with st.container(border=True):
            with st.container(horizontal=True, horizontal_alignment="distribute"):
                st.markdown(f"**How {plain(edited.name)} is read**")
                st.button("Close", on_click=choices.clear, args=("reading",), size="small")
            show_notes(table.notes if table else ())
            if edited.holds_baskets:
                format_controls(edited, None)
            else:
                reading_controls(edited)
    elif edited.problem:
        st.button(f"Change how {plain(edited.name)} is read", on_click=choices.set, args=("reading", True))
    elif table:
        _show_first_notes(table)


def _show_facts(in_use: InUse) -> None:
    if not in_use.source.holds_baskets:
        st.caption(_summary(in_use.source.name, in_use.contents))
    if in_use.contents.table:
        widgets.checkbox("Check how it was read", "reading")


def _show_first_notes(table: Table) -> None:
    """Two lines' worth, above the result. The guess of the target is said beside its select box."""
    notes = [note for note in table.notes if note != table.target_guess]
    fitting = max(1, sum(length <= LETTERS_OF_NOTES for length in accumulate(map(len, notes))))
    if more := notes[fitting:]:
        notes[fitting:] = [f"{len(more)} more under “Check how it was read”."]
    if notes:
        st.caption(f":material/info: {plain(' '.join(notes))}")


def open_model_input() -> None:
    with st.popover("Open model", width="stretch"):
        hint = f"It answers as it did when it was saved, with no training file. {KEPT}"
        file_input("A file from Save model (.knn)", "model_file", workspace().part(Tables).receive, hint)


def _kept_private(own: Source) -> Private:
    keys = own.choices.link
    made = {"typed row": any(key.startswith(TYPED) for key in keys), "tuning": "tuned" in keys}
    extras = [name for name, is_made in (made | {"class to catch": "positive" in keys}).items() if is_made]
    what = "your model" if own.is_model else "your table"
    return Private(f"{what}, with its {listing(extras)}" if extras else what, not own.is_saved)


def table_picker(frame: Frame) -> InUse:
    """Draw the ways in and the choice of table and target. Ends the page if there is no table to work on."""
    tables, messages = workspace().part(Tables), frame.result.container(key="messages")
    with frame.side:
        file_input("Upload a table or a model", "table_file", tables.receive, f"{FORMATS} {KEPT}")
    with messages:
        tables.admit_arrival()
    workspace().hold(TABLE, _kept_private(tables.own) if tables.own else None)
    with frame.side.container():
        source = _source_select(tables)
        if tables.arrival:  # on a phone the reason is far above
            st.html('<a class="knn-narrow" href="#result"><b>That file was refused.</b> See why ↑</a>')
        edited = tables.arrival or source
        if edited:
            _target_select(edited if edited.parsed else source or edited)
    with messages:
        if (asked := workspace().choices.text("data", UPLOAD)) not in (*catalogue.titles(), UPLOAD):
            unknown = f"This link names a table, {quote(asked)}, that is not here. You are seeing another."
            st.warning(plain(unknown), icon=":material/link_off:")
        if edited:
            _show_reading(tables, edited, source)

    contents = source.contents if source else None
    if tables.contents is not contents:
        forget("table.")
        tables.contents = contents
    if source is None:
        raise Wanting(f"{left_out_sentence('file')} Or choose another table.")
    if contents is None:
        raise Wanting("Choose another table, or upload your own.")
    in_use = InUse(source, contents)
    with frame.side:
        _show_facts(in_use)
    return in_use
