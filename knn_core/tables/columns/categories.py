"""Words -> codes, for class labels and nominal columns alike."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knn_core.dataset import UNKNOWN_CLASS
from knn_core.tables.columns.cells import Cells, spell
from knn_core.tables.columns.extremes import MISSING_CODES
from knn_core.tables.columns.numerals import LARGEST, PLACEHOLDER, is_missing, is_plain

Identity = str | float  # what all spellings of one category have in common
# What people write where a value is still to come, or mere punctuation.
_MARKS = r"[-–—_.?？!*/…()\[\]<> ]*"
_NO_ANSWER = re.compile(
    rf"(?i){_MARKS}(t\.?b\.?[acd]|to[ _]?do|to[ _](be[ _])?(determin|decid|confirm|predict|classifi)\w*"
    r"|pending|unknown|un(labell?ed|classified|determined)|not[ _](yet|known|available)|none|nil|missing"
    rf"|blank|empty|n\.a|未知|待定|待预测|待分类|暂无|无)?{_MARKS}"
)
_LONGEST_NUMBER = 100
_TYPED_PUNCTUATION = str.maketrans("‘’“”–—", "''\"\"--")


@dataclass(frozen=True, eq=False)
class Coded:
    codes: np.ndarray  # (rows,) int32
    names: tuple[str, ...]
    merged: list[tuple[str, str]]  # a spelling, and the name that it counts as


def code_categories(cells: Cells, match_case: bool, known: tuple[str, ...] = ()) -> Coded:
    """A missing category is the category "", unless `NA` or the like was declared to be one."""
    named = cells.declared.categories.union(known) - {"?"}
    texts = [text if text in named or not is_missing(text) else "" for text in cells.words.texts.to_pylist()]
    return _code(texts, cells, match_case, known)


def code_texts(cells: Cells, known: tuple[str, ...] = ()) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each different text is a category. The `known` ones keep their codes, and new ones follow."""
    texts = ["" if is_missing(text) else text for text in cells.words.texts.to_pylist()]
    names = (*known, *sorted(set(texts).difference(known)))
    code_of = dict(zip(names, range(len(names)), strict=True))
    return np.array([code_of[text] for text in texts], np.int32).take(cells.words.places), names


def code_labels(cells: Cells, match_case: bool, known: tuple[str, ...] = ()) -> Coded:
    """A missing label is UNKNOWN_CLASS. Among training's words, `NA` and `null` are labels like any other."""
    texts = cells.words.texts.to_pylist()
    unknown = {"", "?"}
    if known:
        placeholders = [text for text in texts if is_placeholder(text) or _is_missing_code(text)]
        classes = {_identity(label, ".", match_case) for label in known} if placeholders else set()
        unknown.update(text for text in placeholders if _identity(text, ".", match_case) not in classes)
    elif cells.is_numeric and not cells.unit:
        # Among numbers, a word that comes back is a class (0 to 9 and X), and one that does not is a slip.
        strays = Counter(texts[place] for place in cells.words.places[cells.unreadable].tolist())
        unknown.update(text for text, count in strays.items() if count == 1 or text[0] == "#")
        unknown.update(filter(is_missing, texts))
    return _code([None if text in unknown else text for text in texts], cells, match_case, known)


def is_placeholder(text: str) -> bool:
    """Whether it says that there is no value, or none yet."""
    return bool(
        is_missing(text) or re.match(PLACEHOLDER, text) or _NO_ANSWER.fullmatch(text[:_LONGEST_NUMBER])
    )


def _is_missing_code(text: str) -> bool:
    return bool(is_plain(text)) and (float(text) == -1 or float(text) in MISSING_CODES)


def _number(text: str, decimal: str) -> int | float | None:
    if text[:1].isalpha() or len(text) > _LONGEST_NUMBER:
        return None
    text = unicodedata.normalize("NFKC", text).replace("−", "-").replace(decimal, ".")
    if not is_plain(text):
        return None
    number = int(text) if text.lstrip("+-").isdecimal() else float(text)
    return number if abs(number) <= LARGEST else None


def _identity(text: str, decimal: str, match_case: bool) -> Identity:
    number = _number(text, decimal)
    if number is not None:
        return number
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPED_PUNCTUATION)
    plain = " ".join(text.split())
    if plain[-2:-1].isalpha():
        plain = plain.removesuffix(".")
    folded = plain.casefold()
    # Case is the whole difference between the letters a and A, and between the genotypes Aa and AA.
    return plain if match_case or len(set(folded)) == 1 else folded


def _code(texts: Sequence[str | None], cells: Cells, match_case: bool, known: tuple[str, ...]) -> Coded:
    """`texts` stand for `cells.words.texts`. The `known` names keep their codes, and new ones follow."""
    strangers = set(texts).difference(known)
    identities = {text: _identity(text, cells.decimal, match_case) for text in strangers if text is not None}
    names = _names(identities, texts, cells.words.places)
    if identities:
        # A known name means what it did in training, whatever this file's decimal mark.
        names |= {_identity(name, ".", match_case): name for name in reversed(known)}
    as_written = () if known else identities if cells.outgrows_floats else cells.declared.categories
    name_of = {text: text if text in as_written else names[identity] for text, identity in identities.items()}
    ranked = sorted((_sort_key(identities[text]), name) for text, name in name_of.items())
    order = tuple(dict.fromkeys([*known, *(name for _, name in ranked)]))
    code_of = dict(zip(order, range(len(order)), strict=True))
    codes = [UNKNOWN_CLASS if text is None else code_of[name_of.get(text, text)] for text in texts]
    merged = [
        (text, name) for text, name in name_of.items() if text != name and isinstance(identities[text], str)
    ]
    return Coded(np.array(codes, np.int32).take(cells.words.places), order, sorted(merged))


def _names(
    identities: dict[str, Identity], texts: Sequence[str | None], places: np.ndarray
) -> dict[Identity, str]:
    """Each category's commonest spelling, whatever the order of the rows; but `1` for `1.000e+00`."""
    names = {identity: text for text, identity in identities.items()}
    if len(names) < len(identities):
        counts: Counter[str | None] = Counter()
        for text, count in zip(texts, np.bincount(places).tolist(), strict=True):
            counts[text] += count
        commonest_last = sorted(sorted(identities, reverse=True), key=counts.__getitem__)
        names = {identities[text]: text for text in commonest_last}
    all_numbers = not any(isinstance(identity, str) and identity for identity in names)
    return names | {
        identity: spell(identity)
        for identity, text in names.items()
        if not isinstance(identity, str) and (all_numbers or "," in text) and not text.isdigit()
    }


def _sort_key(identity: Identity) -> tuple[int, Identity]:
    """The missing category, then numbers by value, then words."""
    return (2 if identity else 0, identity) if isinstance(identity, str) else (1, identity)
