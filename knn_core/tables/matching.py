"""Finding the training table's columns in a second file."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.dataset import DATE, TEXT
from knn_core.errors import InputError
from knn_core.tables.columns.cells import Cells
from knn_core.tables.columns.dates import looks_like_date
from knn_core.tables.columns.names import is_named_like_id, name_key
from knn_core.tables.columns.numerals import looks_numeric
from knn_core.tables.columns.parsed import Parsed, without_margins
from knn_core.tables.formats.dialect import is_phrase
from knn_core.tables.formats.layout import Expected
from knn_core.tables.formats.parsing import is_local_encoding, parse_with_margins
from knn_core.tables.options import ReadOptions
from knn_core.tables.schema import TARGET, Training
from knn_core.wording import count_of, quote, quote_all

Positions = dict[str, int]  # of training's columns, by name, in the second file
ROWS_COMPARED = 20


def parse_like(data: bytes, name: str, training: Training, options: ReadOptions) -> Parsed:
    """A few rows say little about their own format, so the training table helps with the guesses."""
    widths = frozenset(map(len, _arrangements(training)))
    expected = Expected(partial(_count_names, training), partial(_sample_misfits, training), widths)
    whole = parse_with_margins(data, name, options, expected)
    like = training.schema.format
    if options.encoding is None and is_local_encoding(whole.encoding) and is_local_encoding(like.encoding):
        return parse_like(data, name, training, replace(options, encoding=like.encoding))
    # In `,2,3` the empty column is a missing value if the training table has room for it.
    parsed = whole if len(whole.columns) in widths else without_margins(whole)
    if options.separator is None and _splits_a_lone_feature(parsed, training):
        return parse_like(data, name, training, replace(options, separator="\t"))
    if options.header is None and parsed.header and _header_is_data(parsed, training):
        return parse_like(data, name, training, replace(options, header=False))
    if not len(parsed.lines):
        raise InputError(f"{name} has {'a header but ' if parsed.header else ''}no rows of data.")
    if (
        like.decimal
        and not parsed.decimal_is_known
        and (parsed.separator == like.separator or len(parsed.cells) == 1)
    ):
        columns = tuple(replace(cells, decimal=like.decimal) for cells in parsed.cells)
        parsed = replace(parsed, cells=columns, decimal=like.decimal, decimal_is_known=True)
    return without_margins(parsed) if parsed.header else parsed


def match_columns(parsed: Parsed, training: Training) -> tuple[Positions, list[str]]:
    """Every training feature, and the target if it is there; and notes."""
    features = training.dataset.columns
    found = _by_name(parsed, training)
    absent = [name for name in features if name not in found]
    if not absent:
        taken = set(found.values())
        spare = [name for position, name in enumerate(parsed.columns) if position not in taken]
        return found, [f"Not used, since training has no such column: {quote_all(spare)}."] if spare else []

    is_named = any(parsed.written_names)
    both_named = is_named and any(_written_names(training))
    # Some features under their own names and some not, or alien values, mean other columns.
    placed = _by_position(parsed, training) if len(absent) == len(features) else None
    fits = placed is not None and found.items() <= placed.items()
    if (
        placed
        and fits
        and not (both_named and _misfit(parsed, training, {f: placed[f] for f in features}) > 0.5)
    ):
        first = training.schema.features[0]
        why = "No feature has the name that it has in training" if is_named else "There are no column names"
        return placed, [
            f"{why}, so the columns were matched by position: column {placed[first.name] + 1} is "
            f"{quote(first.shown_name or first.name)}, and so on."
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


def _splits_a_lone_feature(parsed: Parsed, training: Training) -> bool:
    """Whether the only feature's `New York`, `3 kg` or `1,5` was taken for two cells."""
    feature, *others = training.dataset.columns
    if others or not len(parsed.lines) or not parsed.separator or len(parsed.columns) == 1:
        return False
    if training.dataset.kinds[0] == TEXT:
        is_named = parsed.header and not any(map(is_phrase, parsed.written_names))
        has_ids = bool(training.dataset.ids) and _by_position(parsed, training) is not None
        has_columns = parsed.separator not in (" ", "  ", "，") and (is_named or has_ids)
        return not (has_columns or _by_name(parsed, training) or _has_answers(parsed, training))
    if parsed.separator == training.schema.format.separator:
        return False
    if parsed.separator == ",":
        is_number_pair = len(parsed.cells) == 2 and all(cells.is_numeric for cells in parsed.cells)
        return training.schema.format.decimal == "," and is_number_pair and not parsed.header
    if parsed.separator not in (" ", "  ") or _by_name(parsed, training):
        return False
    if training.dataset.nominal[0]:
        return _misfit(parsed, training, {feature: 0}) > 0.5
    return bool(training.schema.field(feature).unit) and not _has_answers(parsed, training)


def _has_answers(parsed: Parsed, training: Training) -> bool:
    """Whether the columns fit training's by position, with values like its answers in the target's place."""
    placed, target = _by_position(parsed, training) or {}, training.dataset.target_name
    return target in placed and _misfit(parsed, training, {target: placed[target]}) <= 0.5


def _count_names(training: Training, cells: list[str]) -> int:
    """How many of training's columns a row names, if that is enough to make it a header; else 0."""
    if len(cells) > 1 and any(cells) and tuple(cells) == _written_names(training)[: len(cells)]:
        return len(cells)
    named = sum(not looks_numeric(cells[position]) for position in _find_names(cells, training).values())
    return named if 2 * named >= min(len(training.dataset.columns), max(len(cells), 3)) else 0


def _sample_misfits(training: Training, names: list[str], columns: list[list[str]]) -> list[float]:
    found = _find_names(names, training)
    samples = {
        name: columns[found[name]][:ROWS_COMPARED] for name in training.dataset.columns if name in found
    }
    return [_strange_share(Cells.of(texts), training, name) for name, texts in samples.items()]


def _header_is_data(parsed: Parsed, training: Training) -> bool:
    """Whether what looked like a header names no column of training's, and holds its values instead."""
    first = list(parsed.written_names)
    if _count_names(training, first) or any(
        not looks_numeric(first[p]) for p in _find_names(first, training).values()
    ):
        return False
    for names in _arrangements(training):
        if len(names) == len(first) and not any(map(looks_numeric, first)):
            pairs = zip(first, names, strict=True)
            if any(text and not _strange_share(Cells.of([text]), training, name) for text, name in pairs):
                return True
    # Unknown words are a query if they are all there is, or if training had no header above its words.
    all_nominal = bool(training.dataset.nominal.all())
    is_sentence = TEXT in training.dataset.kinds and any(map(is_phrase, first))
    return all_nominal and (is_sentence or not len(parsed.lines) or not training.schema.format.header)


def names_a_feature(parsed: Parsed, training: Training) -> bool:
    return not _by_name(parsed, training).keys().isdisjoint(training.dataset.columns)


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
    name, numbers = parsed.written_names[0], parsed.cells[0].read_numbers()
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
    dataset, field = training.dataset, training.schema.field(name)
    if field.kind in (DATE, TEXT):
        texts = map(cells.text, range(len(cells)))
        is_alike = looks_like_date if field.kind == DATE else is_phrase
        familiar = np.array([bool(is_alike(text)) for text in texts], bool)
    elif field.span:
        low, high = field.span
        familiar = (low <= cells.numbers) & (cells.numbers <= high)
    else:
        words = dict(zip(dataset.columns, dataset.categories, strict=True)) | {
            dataset.target_name: dataset.classes
        }
        trained = pa.array(words.get(name) or (), pa.string())
        known = pc.is_in(pc.utf8_lower(cells.words.texts), pc.utf8_lower(trained))
        familiar = known.to_numpy(zero_copy_only=False)[cells.words.places]
    return np.count_nonzero(~(familiar | cells.missing)) / max(len(cells), 1)
