"""The table of the Explore page, as something to sweep."""

from dataclasses import replace

from knn_core.export.origin import TableOrigin
from knn_core.settings import Settings
from ui.shell import EXPLORE, Frame, Wanting
from ui.sweep.subject import SPLITS, DataFile, Subject
from ui.tables.controls import allowed_splits, settings_controls
from ui.tables.current import table_picker
from ui.tables.inputs import PASTED
from ui.tables.second_file import second_file


def table_subject(frame: Frame) -> Subject:
    in_use = table_picker(frame)
    source, contents = in_use.source, in_use.contents
    if not contents.dataset.target_name:
        raise Wanting("A sweep needs answers to test against: choose a column to predict, or another table.")
    name = "pasted.txt" if source.name == PASTED else source.name
    # A link hands a host's table to its visitors as it does a built-in one.
    lacks_file = contents.table and (source.name == PASTED or not source.choices.private)

    def controls() -> Settings:
        settings_controls(in_use)
        return in_use.plain

    return Subject(
        origin=TableOrigin.of(contents.table, name, source.example)
        if contents.table
        else TableOrigin(name, is_model=True),
        training=contents.shown,
        files=(DataFile(name, lambda: source.data),) if lacks_file else (),
        choices=in_use.choices,
        splits=allowed_splits(SPLITS, contents.dataset),
        settings_controls=controls,
        page=EXPLORE.title,
        use=in_use.use,
        tuned=in_use.tuned,
        decision=in_use.shown_decision,
        seed=in_use.defaults.seed,
        in_use=in_use,
    )


def with_test_file(subject: Subject) -> Subject:
    """Draws the uploader for a table's test file. The page ends here until there is one."""
    if subject.in_use is None or not isinstance(subject.origin, TableOrigin):
        return subject
    second = second_file(subject.in_use.contents, "Upload rows to test on")
    if second is None:
        raise Wanting("Upload a second table with the same columns, answers included.")
    source, queries = second
    pasted = (DataFile("pasted_test.txt", lambda: source.data),) * (source.name == PASTED)
    origin = replace(
        subject.origin, test=pasted[0].name if pasted else source.name, test_options=source.options
    )
    return replace(subject, origin=origin, test=queries.dataset, files=subject.files + pasted)
