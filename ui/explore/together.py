"""Who chose what: the items that are chosen together, and suggestions for a basket."""

import numpy as np
import streamlit as st

from knn_core.model.similar_items import SimilarItems
from knn_core.tables import Table
from knn_core.tables.baskets import baskets_in, guess_columns
from knn_core.wording import count_of, shorten
from ui import widgets
from ui.bars import Bar, show_bars
from ui.colours import COLOURS
from ui.downloads import table_downloads
from ui.memo import remember
from ui.tables.in_use import InUse
from ui.text import plain, show_notes

MOST_OFFERED = 2_000  # of the most chosen; any other can be typed
COLUMNS = 6  # of a download
COSINE = "The cosine is 1 for two items that are always chosen together, and 0 if they never are."
VOTE = "Baskets that share items with this one vote for their other items, and the most alike count most."


def has_items(in_use: InUse) -> bool:
    """Whether two of the file's columns could say who chose what."""
    table = in_use.contents.table
    return bool(
        table and not table.dataset.target_name and len(table.columns) > 1 and not in_use.source.example
    )


def _items(in_use: InUse, table: Table) -> SimilarItems:
    columns = remember("table.item_columns", None, lambda: guess_columns(table.parsed))
    if not in_use.source.holds_baskets:
        names = {name: name for name in table.parsed.columns}
        with st.container(horizontal=True):
            columns = (
                widgets.select("What was chosen", names, "items", columns[0], in_use.choices),
                widgets.select("Who chose it", names, "by", columns[1], in_use.choices),
            )
    with st.spinner("Counting who chose what…"):
        return remember(
            "table.items", columns, lambda: SimilarItems(baskets_in(table.parsed, *columns, table.options))
        )


def _basket(in_use: InUse, items: SimilarItems) -> list[int]:
    """It starts with the most chosen item."""
    popular = [items.names[item] for item in np.argsort(-items.popularity, kind="stable")[:MOST_OFFERED]]
    choices, known = in_use.choices, set(items.names)
    linked = choices.texts("basket")
    chosen = [name for name in dict.fromkeys(linked) if name in known]
    chosen = chosen if chosen or linked == [""] else popular[:1]
    options = list(dict.fromkeys([*popular, *chosen]))

    def write(names: list[str]) -> None:
        choices.set("basket", names or [""], popular[:1])

    start, sync = widgets.synced("basket", chosen, write, (items, options))
    label, can_type = "Pick an item, or several for a basket", len(options) < len(known)
    st.multiselect(label, options, start, accept_new_options=can_type, placeholder="Choose one", **sync)
    return [items.find(name) for name in chosen]


def show_together(in_use: InUse) -> None:
    table, k = in_use.contents.table, in_use.k
    assert table is not None
    items = _items(in_use, table)
    show_notes(note for note in items.baskets.notes if note not in table.notes)
    basket = _basket(in_use, items)
    if not basket:
        return
    found, name = items.for_basket(basket, k), plain(shorten(items.name_of(basket)))
    result, side = st.columns([2, 1], gap="medium")
    with result:
        if len(basket) == 1:
            st.markdown(f"**Chosen together with {name}**")
            figure = "cosine {likeness:.2f} · {shared:,} chose both"
        else:
            st.markdown("**Suggestions for this basket**")
            figure = "{likeness:.0%} of the vote · in {shared:,} like it"
        if found.empty:
            st.caption("Nobody chose anything else with it.")
        pairs = zip(found["neighbour"], 1 - found["distance"], found["shared"], strict=True)
        show_bars(
            Bar(item, likeness, figure.format(likeness=likeness, shared=shared), COLOURS[0])
            for item, likeness, shared in pairs
        )
    with side:
        facts = f"{count_of(len(items.names), 'item')} in {count_of(items.choosers, 'basket')}."
        how = f"{items.popularity[basket[0]]:,} hold {name}. {COSINE}" if len(basket) == 1 else VOTE
        st.caption(f"{facts} {how}")
        table_downloads("This list", "together", lambda: found, *found.shape)
        table_downloads(
            "Every item's list", "all_together", lambda: items.of_every_item(k), k * len(items.names), COLUMNS
        )
