"""`knn-workbench similar`: the nearest rows of a table, or the items that are chosen together."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from knn_core.cli.models import refuse_training_flags
from knn_core.cli.report import Report, terminal_progress
from knn_core.cli.tables import (
    format_options,
    load_queries,
    load_table,
    training_fields,
    training_lines,
    write_table,
)
from knn_core.errors import InputError
from knn_core.model import similar
from knn_core.model.frames import frame_lines
from knn_core.model.model_file import is_model_file
from knn_core.model.pipeline import Model
from knn_core.model.similar_items import SimilarItems
from knn_core.runtime.files import read_file
from knn_core.settings import chosen_settings
from knn_core.tables import NO_TARGET, parse
from knn_core.tables.baskets import Baskets, baskets_in, holds_baskets, read_baskets
from knn_core.wording import count_of

MOST_PRINTED = 20  # queries
LONGEST_PRINTED = 100  # characters of a cell


def run(args: Namespace) -> Report:
    data, name = read_file(args.file), str(args.file)
    options = replace(format_options(args), match_case=args.match_case)
    if bool(args.items) != bool(args.by):
        raise InputError(
            "--items and --by go together: the column of what was chosen, and that of who chose it."
        )
    if is_model_file(data):
        refuse_training_flags(args)
        return _rows(Model.from_bytes(data, name), args)
    if args.items:
        return _items(baskets_in(parse(data, name, options), args.items, args.by, options), args)
    names_columns = (
        args.target or args.id or args.text or args.drop or args.keep or args.nominal or args.numeric
    )
    if args.baskets or (not names_columns and holds_baskets(data, name, options)):
        return _items(read_baskets(data, name, options), args)
    del data
    table = load_table(args.file, Namespace(**vars(args) | {"target": args.target or NO_TARGET}))
    settings = chosen_settings(args.metric, None, args.scaling, False, False)
    return _rows(Model.fit(table.dataset, settings, schema=table.schema, notes=table.notes), args)


def _rows(model: Model, args: Namespace) -> Report:
    training, notes = model.training, list(model.notes)
    if training.holds_bitmaps:
        raise InputError(f"{args.file} is a model of digits; use it with: knn-workbench digits -m.")
    queries = load_queries(args.test, model, args) if args.test else None
    notes += queries.notes if queries else ()
    with terminal_progress("Searching") as progress:
        matches = similar.similar_rows(model, args.k, queries, args.to or (), progress)
    ids, sizes = similar.row_ids(matches.queries).to_pylist(), (matches.rows != similar.NO_ROW).sum(axis=1)
    opening = training_lines(str(args.file), training, notes)
    more_keys = ["differences"] if matches.has_differences else []
    return _report(args, training_fields(training, notes), opening, ids, sizes, matches.frame(), more_keys)


def _items(baskets: Baskets, args: Namespace) -> Report:
    if args.test:
        raise InputError(
            "-t is for the rows of a table; name the items of a basket with --to, once for each."
        )
    items = SimilarItems(baskets)
    if args.to:
        basket = [items.find(name) for name in args.to]
        frame = items.for_basket(basket, args.k)
        ids, sizes = [items.name_of(basket)], np.array([len(frame)])
    else:
        with terminal_progress("Searching") as progress:
            frame = items.of_every_item(args.k, progress)
        ids = list(items.names)
        sizes = frame["item"].value_counts().reindex(ids, fill_value=0).to_numpy()
    fields = {"items": len(items.names), "choosers": items.choosers, "notes": list(baskets.notes)}
    counts = f"{count_of(len(items.names), 'item')} in {count_of(items.choosers, 'basket')}"
    opening = [f"{baskets.name}: {counts}", *(f"Note: {note}" for note in baskets.notes)]
    return _report(args, fields, iter(opening), ids, sizes, frame, ["shared"])


def _report(
    args: Namespace,
    fields: dict[str, object],
    opening: Iterator[str],
    ids: list[str],
    sizes: np.ndarray,
    frame: pd.DataFrame,
    more_keys: Sequence[str],
) -> Report:
    """`frame` holds `sizes[i]` neighbours for each of the `ids` in turn."""
    if args.output:
        write_table(args.output, frame)
    stops = np.cumsum(sizes).tolist()
    stretches = list(map(slice, [0, *stops], stops))
    if args.json:
        keys = {"id": "neighbour", "distance": "distance"} | {key: key for key in more_keys}
        found = [
            dict(zip(keys, values, strict=True))
            for values in zip(*(frame[name].tolist() for name in keys.values()), strict=True)
        ]
        matches = [{"id": own, "neighbours": found[its]} for own, its in zip(ids, stretches, strict=True)]
        fields |= {"k": args.k, "matches": matches}

    def lines() -> Iterator[str]:
        yield from opening
        printed = 0 if args.output else MOST_PRINTED
        for own, its in zip(ids[:printed], stretches, strict=False):
            found = frame.iloc[its, 2:]
            found = found.loc[:, :"differences"] if "differences" in more_keys else found
            yield from ("", f"Nearest to {own}:")
            yield from frame_lines(found.map(_cut)) if len(found) else ["nothing"]
        if args.output:
            yield f"Wrote {count_of(len(frame), 'neighbour')} to {args.output}."
        elif len(ids) > printed:
            yield from (
                "",
                f"These are {printed} of {len(ids):,}. Look one up with --to, or write all with -o.",
            )

    return Report(fields, lines())


def _cut(cell: object) -> object:
    is_long = isinstance(cell, str) and len(cell) > LONGEST_PRINTED
    return str(cell)[: LONGEST_PRINTED - 1] + "…" if is_long else cell
