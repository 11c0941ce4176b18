"""Assembling characters that the training set writes in separate parts, like =, ä and 川.

A part is often a character too: = is two minuses. So every plausible group of neighbours is put to the
training set, and the picture is divided into the groups that cost least in all.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy import optimize, sparse
from scipy.spatial import KDTree

from knn_core.digits.photo.components import Components
from knn_core.digits.photo.judge import STRANGE, WORST_MISFIT, Judge
from knn_core.digits.photo.marks import Mark, box_gaps, writing_size
from knn_core.digits.photo.profile import Profile

_NEIGHBOURS = 24
# A group grows by its nearest neighbour, with gaps across and down weighed in each of these ways.
_GAP_WEIGHTS = ((1, 1), (1, 3), (3, 1))
_HIDDEN_PIECES = 3  # a bitmap's broad strokes run together, so it shows fewer pieces than were written
_LARGEST_GROUP = 3.5  # in sizes of a usual piece
_WIDEST_GAP = 0.3  # of the group's size, beyond the gaps of the bitmaps, whose broad strokes narrow them

# A character costs its shape distance to this power, so that one poor match outweighs several fair ones.
_POWER = 4
_PRICE = 0.1  # of any character, or else simple strokes would always be cheapest apart
_MISFIT_PRICE = 0.1
_GAP_PRICE = 0.3  # of a blank band through it that is as wide as a usual piece
_OVERSIZE_PRICE, _USUAL_SIZE = 0.7, 1.3  # of each usual piece's size beyond this many
_LEFT_OUT = 0.1  # the price of a dot or a spare mark that is part of nothing
_DOT = 0.3  # of a usual piece's size
_MOST_GROUPS = 20_000
_MOST_NODES = 200  # of the solver's search, which nearly always ends at the first


def merge_parts(components: Components, judge: Judge) -> tuple[list[Mark], Components]:
    """The characters of several parts, and the marks that are left."""
    marks = components.writing + components.spare
    size = writing_size(components.writing if len(components.writing) > len(components.spare) else marks)
    groups = islice(_groups(marks, size, judge.profile), _MOST_GROUPS)
    unions = {group: Mark.union([marks[number] for number in group]) for group in groups}
    unions = {group: union for group, union in unions.items() if judge.misfit(union) <= WORST_MISFIT}
    judge.learn([*marks, *unions.values()])

    apart = np.array([_cost(mark, judge) for mark in marks])
    is_optional = np.array([mark.size < _DOT * size for mark in marks])
    is_optional[len(components.writing) :] = True
    apart[is_optional] = apart[is_optional].clip(max=_LEFT_OUT)
    gains = {
        group: apart[list(group)].sum() - _cost(union, judge) - _sprawl(union, size)
        for group, union in unions.items()
        if judge[union] < STRANGE
    }
    chosen = _best_packing({group: gain for group, gain in gains.items() if gain > 0})
    used = {marks[number] for group in chosen for number in group}
    return [unions[group] for group in chosen], components.without(used)


def _cost(mark: Mark, judge: Judge) -> float:
    return judge[mark] ** _POWER + _PRICE + _MISFIT_PRICE * min(judge.misfit(mark), WORST_MISFIT)


def _sprawl(union: Mark, size: float) -> float:
    """The price of looking like neighbours in a line: standing apart, and wider than the rest."""
    blank = np.count_nonzero(~union.mask.any(axis=0))
    return float(_GAP_PRICE * blank / size + _OVERSIZE_PRICE * max(union.width / size - _USUAL_SIZE, 0))


def _groups(marks: list[Mark], size: float, profile: Profile) -> Iterator[tuple[int, ...]]:
    """Each mark with more and more of its neighbours, none of which starts to its left."""
    boxes, centres = np.array([mark.box for mark in marks]), np.array([mark.centre for mark in marks])
    _, neighbours = KDTree(centres).query(centres, range(1, min(len(marks), _NEIGHBOURS) + 1))
    most, seen = profile.most, set()
    widest_gaps = np.array([most.gap_across, most.gap_down]) + _WIDEST_GAP
    for seed, near in enumerate(neighbours):
        near = near[(boxes[near, 0] >= boxes[seed, 0]) & (near != seed)]
        for weights in _GAP_WEIGHTS:
            group, box, rest = [seed], boxes[seed], near
            while len(rest) and len(group) < most.pieces + _HIDDEN_PIECES:
                gaps = box_gaps(box, boxes[rest])
                nearest = int((gaps @ weights).argmin())
                added = boxes[rest[nearest]]
                box = np.r_[np.minimum(box[:2], added[:2]), np.maximum(box[2:], added[2:])]
                side = (box[2:] - box[:2]).max()
                if side > _LARGEST_GROUP * size:
                    break
                group.append(int(rest[nearest]))
                rest = np.delete(rest, nearest)
                if (gaps[nearest] <= widest_gaps * side).all() and (key := tuple(sorted(group))) not in seen:
                    seen.add(key)
                    yield key


def _best_packing(gains: dict[tuple[int, ...], float]) -> list[tuple[int, ...]]:
    """The groups that gain most together, with no mark in two of them."""
    groups = list(gains)
    if len(groups) < 2:
        return groups
    members = np.concatenate(groups)
    columns = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    result = optimize.milp(
        -np.array(list(gains.values())),
        integrality=1,
        bounds=optimize.Bounds(0, 1),
        constraints=optimize.LinearConstraint(
            sparse.coo_array((np.ones(len(members)), (members, columns))), ub=1
        ),
        options={"node_limit": _MOST_NODES},
    )
    return [] if result.x is None else [groups[number] for number in np.flatnonzero(result.x.round())]
