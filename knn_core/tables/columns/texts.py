"""Telling a column of sentences from one of names, codes or categories."""

import re

from knn_core.dataset import TEXT
from knn_core.tables.columns import names
from knn_core.tables.columns.cells import Cells

ROWS_TO_JUDGE_IDS = 20
NEARLY_ALL = 0.9
_FEWEST_IDS = 4
_MANY_CATEGORIES = 30
_TEXTS_SAMPLED = 200
_LETTERS_SAMPLED = 200
# In words to a text: a name may have a few, but hardly ever as many as a long sentence.
_PHRASE, _SENTENCE, _LONG_SENTENCE = 1.5, 3, 7
# Chinese, Japanese and Thai put no spaces between words, which have about two letters.
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f]")
_WORD = re.compile(r"\W{0,3}([^\W\d_])[^\d/@_]*")


def differs_in_nearly_every_row(cells: Cells) -> bool:
    filled = len(cells) - cells.gaps
    return filled >= ROWS_TO_JUDGE_IDS and cells.distinct >= NEARLY_ALL * filled


def names_its_rows(cells: Cells) -> bool:
    """Text that differs in nearly every row. In a tiny table, it must differ in all of them."""
    if cells.is_numeric or cells.declared.kind not in (None, TEXT):
        return False
    all_differ = _FEWEST_IDS <= len(cells) == cells.distinct and cells.numeric_share <= 0.5
    return all_differ or differs_in_nearly_every_row(cells)


def is_free_text(name: str, cells: Cells) -> bool:
    if not cells.is_text or cells.is_numeric or cells.declared.kind not in (None, TEXT):
        return False
    is_named, mostly_differ = names.TEXTS.end(name), 2 * cells.distinct > len(cells) - cells.gaps
    if not (mostly_differ or cells.distinct > (10 if is_named else _MANY_CATEGORIES)):
        return False
    length, capitalized = _words_in(cells.sample(_TEXTS_SAMPLED))
    if is_named or length >= _LONG_SENTENCE * (1.5 if names.PROPER_NAMES.end(name) else 1):
        return length >= _PHRASE
    is_varied = cells.distinct >= _FEWEST_IDS and (mostly_differ or length >= _SENTENCE + 2)
    return is_varied and length >= _SENTENCE and capitalized < 0.6 and not names.PROPER_NAMES.end(name)


def _words_in(texts: list[str]) -> tuple[float, float]:
    """The number of words to a text, and the share of them that start with a capital."""
    spaced, unspaced = _UNSPACED.subn(" ", " ".join(text[:_LETTERS_SAMPLED] for text in texts))
    initials = [word[1] for word in map(_WORD.fullmatch, spaced.split()) if word]
    words = len(initials) + unspaced / 2
    return (words / len(texts), sum(map(str.isupper, initials)) / words) if words else (0, 0)
