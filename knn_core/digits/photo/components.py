"""Which connected components of the ink can be writing, judged by their darkness and layout."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from knn_core.digits.photo.background import darkness, is_finger, stands_out, without_edges
from knn_core.digits.photo.filters import rim
from knn_core.digits.photo.ink import Ink
from knn_core.digits.photo.marks import Mark, typical, writing_height
from knn_core.errors import InputError

MOST_MARKS = 10_000
MOST_BOXES = 1_000
SHORTEST_CHARACTER = 6  # pixels
BLOT = 2  # in stroke widths: anything shorter is no stroke
_SMALLEST_AREA = 10  # pixels
_MOST_OVERLAP = 8  # times that the marks' boxes may cover the picture
_SPECK = 0.12  # of the writing's height

# The pen. Shares of its darkness: a fainter pixel is no part of a stroke, and a fainter mark is not its work.
_FAINTEST_PIXEL, _FAINTEST_MARK = 0.3, 0.4
_LONGEST_COUNTED = 300  # pixels of one mark, towards the pen's darkness

# A box is a stroke that goes round, and is large for its pen.
_BOX_LENGTH, _BOX_SIZE = 2.4, 14  # in its own sizes; in stroke widths
_RECTANGLE_FILL = 0.88
# Shares of the box's height: the least that counts as its content, and the least if the box is a loop.
_SMALLEST_CONTENT, _SMALLEST_RINGED = 0.1, 0.3

# Marks at the picture's edge are writing if they are about as tall as the rest, or the picture is cut close.
_AS_TALL = (0.7, 1.6)
_CLOSE_CUT, _CLOSE_CUT_AMONG_SPECKS = 0.3, 0.2  # of the picture's height

# The sheet's outline covers this share of the rim, or is this long in stroke widths and in picture sides.
_OUTLINE_RIM, _OUTLINE_STROKES, _OUTLINE_SIDES = 0.8, 60, 0.8
# A rule is flat, straight (its length in widths), and wider than the writing is tall.
_RULE_ASPECT, _RULE_LENGTH, _RULE_HEIGHTS = 4, 1.4, 1.5


class Components(NamedTuple):
    writing: list[Mark]
    # As dark as the pen, but laid out like a speck, a box, a rule or an intruder. Such a mark is writing only
    # as part of a character that the training set knows: the dots of ä, the frame of 回, the bar of ÷.
    spare: list[Mark]

    def without(self, used: set[Mark]) -> "Components":
        return Components(*([mark for mark in marks if mark not in used] for marks in self))


def find_components(ink: Ink, name: str) -> Components:
    """The marks that the pen made: not grain, print from the other side, or the edge of the sheet."""
    marks = _clear_marks(ink, name)
    if not marks:
        return Components([], [])
    pen = _pen_darkness(_laid_out_as_writing(marks, ink) or marks, ink)
    # Knowing the pen, cut off whatever much fainter clings to its strokes.
    ink = ink._replace(strokes=ink.strokes & (ink.contrast > _FAINTEST_PIXEL * pen))
    marks = _clear_marks(ink, name)
    dark = {mark for mark in marks if darkness(mark, ink) > _FAINTEST_MARK * pen}
    writing = _without_specks([mark for mark in _laid_out_as_writing(marks, ink) if mark in dark])
    spare = dark.difference(writing)
    return Components(writing, [mark for mark in marks if mark in spare])


def _pen_darkness(marks: list[Mark], ink: Ink) -> float:
    """Weighted by darkness too, since a few strokes of the pen can stand among a page of faint print."""
    darknesses = [darkness(mark, ink) for mark in marks]
    lengths = np.minimum([mark.length for mark in marks], _LONGEST_COUNTED)
    return typical(darknesses, (lengths * np.square(darknesses)).tolist())


def _clear_marks(ink: Ink, name: str) -> list[Mark]:
    marks = _connected(ink.strokes, name)
    marks = without_edges([mark for mark in marks if stands_out(mark, ink) and not is_finger(mark, ink)], ink)
    return [mark for mark in marks if not _is_sheet_outline(mark, ink.strokes.shape)]


def _connected(strokes: np.ndarray, name: str) -> list[Mark]:
    numbers, count = ndimage.label(strokes, np.ones((3, 3)))
    owners = numbers[strokes]
    is_kept = np.bincount(owners, minlength=count + 1) >= _SMALLEST_AREA
    if is_kept.sum() > MOST_MARKS:
        raise InputError(f"{name} is over the limit of {MOST_MARKS:,} separate marks in one picture.")
    numbers[strokes] = (is_kept.cumsum() * is_kept)[owners]
    boxes = ndimage.find_objects(numbers)
    # Long nested lines would each take a copy of most of the picture.
    if sum(numbers[box].size for box in boxes) > _MOST_OVERLAP * numbers.size:
        raise InputError(f"{name} shows a pattern of long lines, not handwriting.")
    return [Mark(box[0].start, box[1].start, numbers[box] == number) for number, box in enumerate(boxes, 1)]


def _is_sheet_outline(mark: Mark, shape: tuple[int, ...]) -> bool:
    edges = mark.edges_touched(shape)
    if edges == 4 and rim(mark.mask).mean() > _OUTLINE_RIM:  # a dark desk all around
        return True
    return edges > 0 and mark.size > max(_OUTLINE_STROKES * mark.stroke, _OUTLINE_SIDES * min(shape))


def _laid_out_as_writing(marks: list[Mark], ink: Ink) -> list[Mark]:
    return _without_intruders(_without_rules(_without_boxes(marks), ink.strokes.shape), ink.strokes.shape)


def _without_specks(marks: list[Mark]) -> list[Mark]:
    if sum(mark.elongation for mark in marks) < BLOT or max(mark.size for mark in marks) < SHORTEST_CHARACTER:
        return []
    height = writing_height(marks)
    return [mark for mark in marks if mark.size > _SPECK * height]


def _without_boxes(marks: list[Mark]) -> list[Mark]:
    """Leave out the outlines drawn around characters, and the empty boxes of the same form."""
    if len(marks) < 2:
        return marks
    boxes, heights = np.array([mark.box for mark in marks]), np.array([mark.height for mark in marks])
    outlines = [m for m in marks if m.length > _BOX_LENGTH * m.size and m.size > _BOX_SIZE * m.stroke]
    filled, empty = set(), set()
    for outline in outlines[:MOST_BOXES]:
        area = ndimage.binary_fill_holes(outline.mask)
        is_rectangle = area.mean() > _RECTANGLE_FILL
        is_within = ((boxes[:, :2] > outline.box[:2]) & (boxes[:, 2:] < outline.box[2:])).all(axis=1)
        within = np.flatnonzero(is_within & (heights > _SMALLEST_CONTENT * outline.height))
        inside = [
            mark
            for mark in (marks[number] for number in within)
            if area[mark.top - outline.top, mark.left - outline.left + mark.mask[0].argmax()]
        ]
        shortest = _SMALLEST_RINGED * outline.height
        if any(is_rectangle or (not mark.is_straight and mark.height > shortest) for mark in inside):
            filled.add(outline)
        elif is_rectangle:
            empty.add(outline)
    return [mark for mark in marks if mark not in filled and not (filled and mark in empty)]


def _without_intruders(marks: list[Mark], shape: tuple[int, ...]) -> list[Mark]:
    """Leave out whatever reaches in from outside, unless the picture is cut close."""
    inner = [mark for mark in marks if not mark.edges_touched(shape)]
    height = writing_height(inner) if inner else 0
    if not inner or height > max(SHORTEST_CHARACTER, _CLOSE_CUT * shape[0]):
        return marks
    has_only_specks = height <= 2 * SHORTEST_CHARACTER
    return [
        mark
        for mark in marks
        if not mark.edges_touched(shape)
        or _AS_TALL[0] < mark.height / height < _AS_TALL[1]
        or (has_only_specks and mark.height > _CLOSE_CUT_AMONG_SPECKS * shape[0])
    ]


def _without_rules(marks: list[Mark], shape: tuple[int, ...]) -> list[Mark]:
    """Leave out flat lines across half the picture that are much longer than the writing is tall."""

    def is_flat(mark: Mark) -> bool:
        return mark.aspect > _RULE_ASPECT and mark.length < _RULE_LENGTH * mark.width

    tallest = max((mark.height for mark in marks if not is_flat(mark)), default=np.inf)
    widest = max(_RULE_HEIGHTS * tallest, shape[1] / 2)
    return [mark for mark in marks if not (is_flat(mark) and mark.width > widest)]
