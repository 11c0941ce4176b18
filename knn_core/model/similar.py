"""The training rows that are most like given rows, with no vote."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knn_core import limits
from knn_core.dataset import DATE, TEXT, Dataset
from knn_core.errors import InputError
from knn_core.model.fitted import Fitted
from knn_core.model.frames import MISSING_CATEGORY, decoded, feature_columns, number_text, side_by_side
from knn_core.runtime.parallel import Progress, no_progress
from knn_core.search import Index, Searchable
from knn_core.search.grouping import Groups
from knn_core.search.searchable import nearest_rows
from knn_core.tables import Queries
from knn_core.wording import MOST_LISTED, listing, quote, shorten

NO_ROW = -1
MOST_DESCRIBED = 200  # a longer list of queries gets ids and distances alone


def row_ids(rows: Dataset) -> pa.Array:
    """What each row is called: its first id column's value, or else its line."""
    lines = pa.array(np.arange(1, len(rows) + 1) if rows.lines is None else rows.lines).cast(pa.string())
    if not rows.ids:
        return lines
    ids = pa.array(next(iter(rows.ids.values())), pa.string())
    return pc.if_else(pc.equal(ids, ""), pc.binary_join_element_wise("line", lines, " "), ids)


def id_name(rows: Dataset) -> str:
    return next(iter(rows.ids), "line")


def find_rows(training: Dataset, wanted: str) -> np.ndarray:
    """The rows with this id; failing that, with it in another letter case or in another id column."""
    for ids in row_ids(training), *(pa.array(ids, pa.string()) for ids in training.ids.values()):
        for written in lambda texts: texts, pc.utf8_lower:
            found = pc.equal(written(ids), written(pa.scalar(wanted.strip())))
            if len(rows := np.flatnonzero(found)) and wanted.strip():
                return rows
    example = quote(row_ids(training.take(slice(1)))[0].as_py())
    raise InputError(
        f"No row has the {shorten(id_name(training))} {quote(wanted)}; the first row's is {example}."
    )


@dataclass(frozen=True, eq=False)
class Matches:
    model: Fitted
    queries: Dataset
    rows: np.ndarray  # (queries, k) training rows, nearest first; NO_ROW where there is none
    distances: np.ndarray  # (queries, k)

    @property
    def has_differences(self) -> bool:
        """Whether `frame` lists them. A lone text has none that a few words could tell."""
        return len(self.queries) <= MOST_DESCRIBED and self.queries.kinds != (TEXT,)

    def head(self, count: int) -> "Matches":
        return Matches(self.model, self.queries.take(slice(count)), self.rows[:count], self.distances[:count])

    def differences(self, query: int) -> list[str]:
        """For each of a query's neighbours, how it differs: first in the columns that part them most."""
        asked, found = self.queries.take(np.array([query])), self.rows[query]
        neighbours = self.model.training.take(found[found != NO_ROW])
        if not len(neighbours):
            return []
        parts = self.model.features.contributions(asked, neighbours, self.model.settings)
        shown = self.model.named(neighbours)
        return [_differences(asked, shown, row, parts[row]) for row in range(len(shown))]

    def frame(self) -> pd.DataFrame:
        """A line for each query and neighbour; for a few queries, with differences and values."""
        queries, ranks = np.nonzero(self.rows != NO_ROW)
        rows, training = self.rows[queries, ranks], self.model.named(self.model.training)
        columns = {
            "id": pd.array(row_ids(self.queries).take(queries), dtype="str"),
            "rank": ranks + 1,
            "neighbour": pd.array(row_ids(training).take(rows), dtype="str"),
            "distance": self.distances[queries, ranks],
        }
        if len(self.queries) > MOST_DESCRIBED:
            return pd.DataFrame(columns)
        neighbours = training.take(rows)
        if self.has_differences:
            columns["differences"] = [
                text for query in range(len(self.queries)) for text in self.differences(query)
            ]
        return side_by_side(
            columns,
            {name: pd.array(ids, dtype="str") for name, ids in list(neighbours.ids.items())[1:]},
            {training.target_name: decoded(neighbours.target, training.classes)}
            if training.target_name
            else {},
            feature_columns(neighbours),
        )


def _differences(asked: Dataset, neighbours: Dataset, row: int, parts: np.ndarray) -> str:
    own, its = asked.values[0], neighbours.values[row]
    columns = np.argsort(-parts, kind="stable")
    columns = columns[(parts[columns] > 0) & ~_are_equal(own, its)[columns]].tolist()
    described = [
        _difference(neighbours, column, own[column], its[column]) for column in columns[:MOST_LISTED]
    ]
    return listing(described, len(columns)) if columns else "none"


def _difference(rows: Dataset, column: int, own: float, its: float) -> str:
    name, categories = shorten(rows.columns[column]), rows.categories[column]
    if rows.kinds[column] == TEXT:
        return f"other {name}"
    if categories is not None:
        return f"{name} {shorten(categories[int(its)]) or MISSING_CATEGORY}"
    if np.isnan(its - own):
        return f"{name} missing in one"
    unit = " days" if rows.kinds[column] == DATE else ""
    return f"{name} {'+' if its > own else '−'}{number_text(abs(its - own))}{unit}"


def _are_equal(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    return (values == others) | (np.isnan(values) & np.isnan(others))


def similar_rows(
    model: Fitted,
    k: int,
    queries: Queries | None = None,
    ids: Sequence[object] = (),
    progress: Progress = no_progress,
) -> Matches:
    """The neighbours of a second table's rows, or of the training rows with these ids, or of every one."""
    if not isinstance(k, Integral) or k < 1:
        raise InputError(f"k must be a whole number from 1 up, not {k!r}.")
    limits.K.check(k, f"k = {k}")
    if queries is not None and ids:
        raise InputError("Give new rows or the ids of training rows, not both.")
    if queries is not None:
        return _similar_to_file(model, queries, k, progress)
    if not ids:
        return similar_to(model, model.training, k, np.arange(len(model.training)), progress)
    rows = np.concatenate([find_rows(model.training, str(wanted)) for wanted in ids])
    return similar_to(model, model.training.take(rows), k, rows, progress)


def _similar_to_file(model: Fitted, queries: Queries, k: int, progress: Progress = no_progress) -> Matches:
    """A query with a training row's id and values is that row. One with no values has no neighbours."""
    training, asked = model.training, queries.dataset
    own = np.full(len(asked), NO_ROW)
    if training.ids and id_name(training) in asked.ids:
        ids = (pa.array(rows.ids[id_name(training)], pa.string()) for rows in (asked, training))
        own = pc.index_in(*ids).fill_null(NO_ROW).to_numpy()
    elif queries.is_training:
        usable = np.flatnonzero(~queries.unanswerable & (asked.answered | (not asked.answered.any())))
        if len(usable) == len(training):
            own[usable[np.lexsort(asked.values[usable].T)]] = np.lexsort(training.values.T)
    own = np.where(_are_equal(asked.values, training.values[own]).all(axis=1), own, NO_ROW)
    matches = similar_to(model, asked, k, own, progress)
    matches.rows[queries.unanswerable] = NO_ROW
    return matches


def _rows_by_id(index: Searchable, training: Dataset) -> Groups:
    """Equal rows are listed by id, so that the order of the file decides nothing."""
    order = np.arange(len(training))
    if training.ids and len(index.counts) < len(training):
        order = pc.sort_indices(row_ids(training)).to_numpy().astype(np.int64)
    order = order[np.argsort(index.point_of_row[order], kind="stable")]
    bounds = np.concatenate([[0], np.cumsum(index.counts, dtype=np.int64)])
    return Groups(order, bounds, np.zeros(len(index.counts), np.int32))


def similar_to(
    model: Fitted, queries: Dataset, k: int, own: np.ndarray | None = None, progress: Progress = no_progress
) -> Matches:
    """`own` (queries,) is the training row that each query is, or NO_ROW. It is not its own neighbour."""
    training, index = model.training, model.knn.index
    limits.CELLS.check(len(queries) * k * 4, f"A list of {k} neighbours for {len(queries):,} rows")
    found, points = min(k + 1, len(training)), model.features.transform(queries)
    options = {"ties": "first"} if isinstance(index, Index) else {}  # spares it from listing every tied row
    distances, rows = nearest_rows(index, _rows_by_id(index, training), points, found, progress, **options)
    is_own = rows == (NO_ROW if own is None else own[:, None])
    rows[is_own] = NO_ROW
    kept = np.argsort(is_own, axis=1, kind="stable")[:, :k]
    return Matches(model, queries, np.take_along_axis(rows, kept, 1), np.take_along_axis(distances, kept, 1))
