"""Which column of a second file is which column of the training table."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.errors import InputError
from knn_core.tables.cells import Cells
from knn_core.tables.numerals import looks_numeric
from knn_core.tables.parsing import Parsed
from knn_core.tables.roles import is_named_like_id, name_key
from knn_core.tables.schema import TARGET, Training
from knn_core.wording import count_of, quote, quote_all

Positions = dict[str, int]  # of training's columns, by name, in the second file
ROWS_COMPARED = 20


def match_columns(parsed: Parsed, training: Training) -> tuple[Positions, list[str]]:
    """Every training feature, and the target if it is there; and notes."""
    features = training.dataset.columns
    found = _by_name(parsed, training)
    absent = [name for name in features if name not in found]
    if not absent:
        taken = set(found.values())
        spare = [name for position, name in enumerate(parsed.columns) if position not in taken]
        return found, [f"Not used, since training has no such column: {quote_all(spare)}."] if spare else []

    is_named, both_named = (
        any(parsed.written_names),
        any(parsed.written_names) and any(_written_names(training)),
    )
    placed = _by_position(parsed, training)
    # Some features under their own names and some not, or alien values, mean other columns.
    if placed and len(absent) == len(features) and found.items() <= placed.items():
        if not both_named:
            return placed, []
        if _misfit(parsed, training, {name: placed[name] for name in features}) <= 0.5:
            return placed, [
                "No feature has the name that it has in training, so the columns were matched by position: "
                f"{quote(parsed.columns[placed[features[0]]])} is {quote(features[0])}, and so on."
            ]
    if both_named or (is_named and found):
        raise InputError(
            f"{parsed.name} lacks {quote_all(absent)}, which {training.schema.name} has; "
            f"its own columns are {quote_all(parsed.columns)}."
        )
    target = training.schema.target
    raise InputError(
        f"{parsed.name} has {count_of(len(parsed.columns), 'column')}, but {training.schema.name} has "
        + count_of(len(features), "feature")
        + (f" and the target {quote(target.shown_name or target.name)}." if target else ".")
    )


def fits_by_position(parsed: Parsed, training: Training) -> bool:
    return any(len(names) == len(parsed.columns) for names in _arrangements(training))


def splits_a_lone_feature(parsed: Parsed, training: Training) -> bool:
    """Whether the only feature's `New York`, `3 kg` or `1,5` was taken for two cells."""
    feature, *others = training.dataset.columns
    if others or parsed.separator == training.schema.format.separator or not len(parsed.lines):
        return False
    if parsed.separator == ",":
        is_number_pair = len(parsed.cells) == 2 and all(cells.is_numeric for cells in parsed.cells)
        return training.schema.format.decimal == "," and is_number_pair and not parsed.header
    if parsed.separator not in (" ", "  ") or _by_name(parsed, training):
        return False
    if training.dataset.nominal[0]:
        return _misfit(parsed, training, {feature: 0}) > 0.5
    as_target = {name: len(parsed.columns) - 1 for name in training.schema.names_of(TARGET)}
    return bool(training.schema.field(feature).unit) and (
        not as_target or _misfit(parsed, training, as_target) > 0.5
    )


def first_row_is_header(parsed: Parsed, training: Training) -> bool:
    """Training's names make it a header, and training's values make it data."""
    first = list(parsed.written_names) if parsed.header else [cells.text(0) for cells in parsed.cells]
    if len(first) > 1 and any(first) and tuple(first) == _written_names(training)[: len(first)]:
        return bool(parsed.header) or len(parsed.lines) > 1
    named = [
        position for position in _find_names(first, training).values() if not looks_numeric(first[position])
    ]
    if 2 * len(named) >= len(training.dataset.columns) or not parsed.header:
        return 2 * len(named) >= len(training.dataset.columns)
    as_cells = [Cells(pa.chunked_array([[text]], pa.string())) for text in first]
    for names in _arrangements(training):
        if len(names) == len(first) and not named and not any(map(looks_numeric, first)):
            shares = [
                _strange_share(cells, training, name) for cells, name in zip(as_cells, names, strict=True)
            ]
            if any(share == 0 and text for share, text in zip(shares, first, strict=True)):
                return False
    # Unknown words are a query if they are all there is, or if training had no header above its words.
    all_nominal = training.dataset.nominal.all()
    return bool(named) or not all_nominal or (len(parsed.lines) > 0 and bool(training.schema.format.header))


def _by_name(parsed: Parsed, training: Training) -> Positions:
    # A blank name matches only another blank one in a header, not `column 1` of a file without one.
    names = zip(parsed.columns, parsed.written_names, strict=True)
    keep_blank = parsed.header and training.schema.format.header
    return _find_names([name if written or keep_blank else "" for name, written in names], training)


def _find_names(names: Sequence[str], training: Training) -> Positions:
    """Exact names first, then ones spelled a little differently, or the dating data's real ones."""
    trained = [field.name for field in training.schema.fields]
    exact = {name: position for position, name in enumerate(names)}
    found = {name: exact.pop(name) for name in trained if name in exact}
    free = {name_key(name): position for name, position in exact.items()}
    real_names = training.schema.shown_names
    for name in trained:
        for key in () if name in found else (name_key(name), name_key(real_names.get(name, name))):
            if name not in found and key in free:
                found[name] = free.pop(key)
    return found


def _written_names(training: Training) -> tuple[str, ...]:
    return tuple(field.written_name for field in training.schema.fields)


def _arrangements(training: Training) -> list[tuple[str, ...]]:
    """The sets of training columns that a file without names may hold, likeliest first."""
    sets = (
        tuple(
            field.name
            for field in training.schema.fields
            if field.is_feature or (has_target if field.role == TARGET else has_unused)
        )
        for has_unused in (True, False)
        for has_target in (True, False)
    )
    return list(dict.fromkeys(sets))


def _by_position(parsed: Parsed, training: Training) -> Positions | None:
    width = len(parsed.columns)
    fitting = [
        dict(zip(names, range(start, width), strict=True))
        for start in ((0, 1) if _starts_with_index(parsed) else (0,))
        for names in _arrangements(training)
        if len(names) == width - start
    ]
    if len(fitting) < 2:
        return fitting[0] if fitting else None
    # With an id and no target, or a target and no id, the width is the same: the values tell which it is.
    return min(fitting, key=lambda found: _misfit(parsed, training, found))


def _starts_with_index(parsed: Parsed) -> bool:
    name, numbers = parsed.written_names[0], parsed.cells[0].numbers
    counts_up = len(numbers) > 2 and numbers[0] in (0, 1) and (np.diff(numbers) == 1).all()
    return bool(counts_up or (parsed.header and (not name or is_named_like_id(name))))


def _misfit(parsed: Parsed, training: Training, found: Positions) -> float:
    """The share of the first cells that are unlike their training column."""
    used = {*training.dataset.columns, training.dataset.target_name}
    shares = [
        _strange_share(
            Cells(parsed.cells[position].raw[:ROWS_COMPARED], parsed.decimal or "."), training, name
        )
        for name, position in found.items()
        if name in used
    ]
    return sum(shares) / len(shares)


def _strange_share(cells: Cells, training: Training, name: str) -> float:
    """Of words that the training column lacks, or of numbers outside its range."""
    dataset, span = training.dataset, training.schema.field(name).span
    if span:
        low, high = span
        familiar = (low <= cells.numbers) & (cells.numbers <= high)
    else:
        words = dict(zip(dataset.columns, dataset.categories, strict=True)) | {
            dataset.target_name: dataset.classes
        }
        trained = pa.array(words.get(name) or (), pa.string())
        known = pc.is_in(pc.utf8_lower(cells.words.texts), pc.utf8_lower(trained))
        familiar = known.to_numpy(zero_copy_only=False)[cells.words.places]
    return float(np.mean(~(familiar | cells.missing)))
