"""Which patches of ink can be writing, judged by their darkness and layout."""

import numpy as np
from scipy import ndimage

from knn_core.digits.photo.background import darkness, is_finger, stands_out, without_edges
from knn_core.digits.photo.filters import rim
from knn_core.digits.photo.ink import Ink
from knn_core.digits.photo.marks import Mark, digit_height, typical
from knn_core.errors import InputError

MOST_MARKS = 10_000
MOST_BOXES = 1_000
SHORTEST_DIGIT = 6  # pixels


def find_marks(ink: Ink, name: str) -> list[Mark]:
    """The marks that the pen made: not grain, print from the other side, or the edge of the sheet."""
    marks = _clear_marks(ink, name)
    if not marks:
        return []
    # Weighted by darkness too, since a few strokes of the pen can stand among a page of faint print.
    darknesses = [darkness(mark, ink) for mark in marks]
    pen = typical(
        darknesses, [min(m.length, 300) * dark**2 for m, dark in zip(marks, darknesses, strict=True)], 0.6
    )
    # Knowing the pen, cut off whatever much fainter clings to its strokes.
    ink = ink._replace(strokes=ink.strokes & (ink.contrast > 0.3 * pen))
    marks = [mark for mark in _clear_marks(ink, name) if darkness(mark, ink) > 0.4 * pen]
    if sum(mark.length / mark.stroke for mark in marks) < 2:  # a blot is no stroke
        return []
    height = digit_height(marks)
    return (
        [mark for mark in marks if mark.size > 0.12 * height]
        if max(mark.size for mark in marks) >= SHORTEST_DIGIT
        else []
    )


def _clear_marks(ink: Ink, name: str) -> list[Mark]:
    marks = [
        mark for mark in _patches(ink.strokes, name) if stands_out(mark, ink) and not is_finger(mark, ink)
    ]
    marks = without_edges(marks, ink)
    return _without_intruders(_without_rules(_without_boxes(marks), ink.strokes.shape), ink.strokes.shape)


def _patches(strokes: np.ndarray, name: str) -> list[Mark]:
    numbers, count = ndimage.label(strokes, np.ones((3, 3)))
    owners = numbers[strokes]
    is_kept = np.bincount(owners, minlength=count + 1) >= 10
    if is_kept.sum() > MOST_MARKS:
        raise InputError(f"{name} is over the limit of {MOST_MARKS:,} separate marks in one picture.")
    numbers[strokes] = (is_kept.cumsum() * is_kept)[owners]
    boxes = ndimage.find_objects(numbers)
    # Long nested lines would each take a copy of most of the picture.
    if sum(numbers[box].size for box in boxes) > 8 * numbers.size:
        raise InputError(f"{name} shows a pattern of long lines, not handwriting.")
    return [Mark(box[0].start, box[1].start, numbers[box] == number) for number, box in enumerate(boxes, 1)]


def _without_boxes(marks: list[Mark]) -> list[Mark]:
    """Leave out the outlines drawn around digits, and the empty boxes of the same form."""
    if len(marks) < 2:
        return marks
    edges = np.array([(mark.left, mark.top, -mark.right, -mark.bottom) for mark in marks])
    heights = np.array([mark.height for mark in marks])
    outlines = [mark for mark in marks if mark.length > 2.4 * mark.size and mark.size > 14 * mark.stroke]
    filled, empty = set(), set()
    for outline in outlines[:MOST_BOXES]:
        area = ndimage.binary_fill_holes(outline.mask)
        is_square = area.mean() > 0.88
        is_within = (edges > (outline.left, outline.top, -outline.right, -outline.bottom)).all(axis=1)
        within = [marks[number] for number in np.flatnonzero(is_within & (heights > 0.1 * outline.height))]
        inside = [
            mark
            for mark in within
            if area[mark.top - outline.top, mark.left - outline.left + mark.mask[0].argmax()]
        ]
        if any(is_square or (not mark.is_straight and mark.height > 0.3 * outline.height) for mark in inside):
            filled.add(outline)
        elif is_square:
            empty.add(outline)
    return [mark for mark in marks if mark not in filled and not (filled and mark in empty)]


def _without_intruders(marks: list[Mark], shape: tuple[int, ...]) -> list[Mark]:
    """Leave out whatever reaches in from outside, unless the picture is cut close."""
    inner = [mark for mark in marks if not mark.edges_touched(shape)]
    height = digit_height(inner) if inner else 0
    if not inner or height > max(SHORTEST_DIGIT, 0.3 * shape[0]):
        return marks
    has_only_specks = height <= 2 * SHORTEST_DIGIT
    return [
        mark
        for mark in marks
        if not mark.edges_touched(shape)
        or 0.7 < mark.height / height < 1.6
        or (has_only_specks and mark.height > 0.2 * shape[0])
    ]


def _without_rules(marks: list[Mark], shape: tuple[int, ...]) -> list[Mark]:
    """Leave out the sheet's outline, and flat lines that are much longer than the writing is tall."""

    def is_outline(mark: Mark) -> bool:
        if mark.edges_touched(shape) == 4 and rim(mark.mask).mean() > 0.8:  # a dark desk all around
            return True
        return mark.size > max(60 * mark.stroke, 0.8 * min(shape)) and mark.edges_touched(shape) > 0

    def is_flat(mark: Mark) -> bool:
        return mark.width > 4 * mark.height and mark.length < 1.4 * mark.width

    marks = [mark for mark in marks if not is_outline(mark)]
    tallest = max((mark.height for mark in marks if not is_flat(mark)), default=np.inf)
    return [mark for mark in marks if not (is_flat(mark) and mark.width > max(1.5 * tallest, shape[1] / 2))]
