"""A picture taken as one character, in however many pieces."""

import numpy as np

from knn_core.digits.photo.components import SHORTEST_CHARACTER, Components
from knn_core.digits.photo.judge import SHORTEST_CLEAR
from knn_core.digits.photo.marks import Mark, box_gaps, writing_size

# A piece lies within this share of the character's size, or this many stroke widths, of the rest.
_REACH, _REACH_IN_STROKES = 0.8, 12
_REACH_OF_DOTS = 12  # in their own sizes, where there is no stroke
# A spare mark's stroke width over the pen's. A dot measures half its width; a printed line is thinner.
_DOT_STROKES, _LINE_STROKES = (0.35, 4), (0.7, 1.5)
_ROW = 3  # a row has at least this many large marks, and is this many times as long as one
_ROW_ASPECT, _MOST_SMALL_PIECES = 2, 8  # and it is this wide, or has more marks than this
_LARGE = 0.5  # of the writing's size


def as_one(components: Components) -> Mark | None:
    """The longest stroke, with the pieces around it. None if there is no writing."""
    writing, spare = components
    strokes = [mark for mark in writing if mark.elongation > SHORTEST_CLEAR] or writing + spare
    if not strokes:
        return None
    main = max(strokes, key=lambda mark: mark.length)
    marks = writing + [mark for mark in spare if mark is main or _is_same_pen(mark, main)]
    boxes = np.array([mark.box for mark in marks])
    sizes, is_piece = np.array([mark.size for mark in marks]), np.array([mark is main for mark in marks])
    # A small mark must lie closer than a large one, or every speck on the sheet would be drawn in.
    reach = _REACH * (main.size + sizes) / 2
    of_large = _REACH_OF_DOTS * main.size if main.is_dot else _REACH_IN_STROKES * main.stroke
    reach = np.where(sizes > main.size / 2, reach.clip(of_large), reach)
    while True:
        box = np.r_[boxes[is_piece, :2].min(axis=0), boxes[is_piece, 2:].max(axis=0)]
        is_near = box_gaps(box, boxes).max(axis=1) <= reach
        if (is_near == is_piece).all():
            break
        is_piece = is_near
    pieces = [marks[number] for number in np.flatnonzero(is_piece)]
    whole = main if len(pieces) == 1 else Mark.union(pieces)
    return whole if whole.size >= SHORTEST_CHARACTER else None


def is_row(writing: list[Mark]) -> bool:
    """Whether it plainly shows several characters, whatever the alphabet."""
    if not writing:
        return False
    size, main = writing_size(writing), max(writing, key=lambda mark: mark.length)
    large = [mark for mark in writing if mark.size > _LARGE * size and mark.elongation > SHORTEST_CLEAR]
    if len(large) < _ROW:
        return False
    whole = Mark.union([main, *large])
    is_spread = whole.aspect > _ROW_ASPECT or len(large) > _MOST_SMALL_PIECES
    return is_spread and whole.size > _ROW * max(size, main.size)


def _is_same_pen(mark: Mark, main: Mark) -> bool:
    thinnest, broadest = _LINE_STROKES if mark.elongation > SHORTEST_CLEAR else _DOT_STROKES
    return thinnest < mark.stroke / main.stroke < broadest
