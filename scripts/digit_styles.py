"""Ways to write a digit that MNIST and the UCI digits lack, as random pen strokes in a box 1 tall."""

import numpy as np
from numpy.random import Generator


def flagged_one(random: Generator) -> list[np.ndarray]:
    """With the long upstroke that much of Europe writes. Both collections read it as a 7."""
    lean, length, bow = random.uniform((-0.05, 0.25, -0.02), (0.3, 0.7, 0.06))
    angle = np.radians(random.uniform(22, 48)) + 0.6 * np.arctan(lean)
    tip = np.array([lean, 0])
    start = tip + length * np.array([-np.sin(angle), np.cos(angle)])
    middle = (start + tip) / 2 + bow * np.array([np.cos(angle), np.sin(angle)])
    return [np.array([start, middle, tip, [lean / 2 + random.normal(0, 0.015), 0.5], [0, 1]])]


def footed_one(random: Generator) -> list[np.ndarray]:
    """With a short flag and a foot, as in print. They read it as a 2 or a 3."""
    flag, drop, lean, bow = random.uniform((0.15, 0.15, -0.12, -0.02), (0.32, 0.38, 0.12, 0.07))
    left, right, tilt = random.uniform((0.15, 0.1, -0.05), (0.35, 0.3, 0.12))
    stem = [[lean - flag, drop], [lean, 0], [lean / 2 + bow, 0.5], [0, 1]]
    return [np.array(stem), np.array([[-left, 1 + tilt * left], [right, 1 - tilt * right]])]


def round_four(random: Generator) -> list[np.ndarray]:
    """Like a C crossed by a stem. They read it as a 9."""
    across, down, start, stop = random.uniform((0.2, 0.26, 90, 285), (0.34, 0.36, 140, 320))
    angles = np.radians(np.linspace(start, stop, 20))
    bowl = np.column_stack([across * np.cos(angles), down * (1 - np.sin(angles))])
    top, lean, bend, slant = random.uniform((0.08, 0.25, -0.1, -0.05), (0.3, 0.65, 0.2, 0.25))
    x, y = bowl[-3]
    stem = np.array([[x + lean * (y - top), top], [x, y], [x - bend / 2, 1]])
    return _slanted([bowl, stem], slant)


def closed_four(random: Generator) -> list[np.ndarray]:
    """A triangle whose bar crosses the stem, as in print. They read it as a 9."""
    width, bar, reach, rise = random.uniform((0.35, 0.48, 0.12, -0.02), (0.55, 0.7, 0.28, 0.08))
    bulge, slant = random.uniform((-0.02, -0.05), (0.06, 0.2))
    side = [[0, 0], [-width / 2 - bulge, bar / 2 - bulge], [-width, bar], [reach, bar - rise]]
    return _slanted([np.array(side), np.array([[0, 0], [0, 1]])], slant)


def _slanted(strokes: list[np.ndarray], slant: float) -> list[np.ndarray]:
    return [stroke @ [[1, 0], [-slant, 1]] for stroke in strokes]


STYLES = {flagged_one: 1, footed_one: 1, round_four: 4, closed_four: 4}
