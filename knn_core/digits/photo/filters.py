"""Square-window filters on the first two axes of an image, quick on megapixels."""

import numpy as np


def running(extreme: np.ufunc, image: np.ndarray, length: int, axis: int) -> np.ndarray:
    """`np.maximum` or `np.minimum` over an odd `length` around each pixel.

    Doubling the window at each step takes log(length) whole-array passes, several times faster than scipy.
    """
    padding = [(0, 0)] * image.ndim
    padding[axis] = (length // 2, length // 2)
    lines = np.pad(image, padding, mode="edge").swapaxes(0, axis)
    covered = 1
    while covered < length:
        step = min(covered, length - covered)
        lines = extreme(lines[:-step], lines[step:])
        covered += step
    return lines.swapaxes(0, axis)


def highest(image: np.ndarray, side: int) -> np.ndarray:
    return running(np.maximum, running(np.maximum, image, side, 0), side, 1)


def lowest(image: np.ndarray, side: int) -> np.ndarray:
    return running(np.minimum, running(np.minimum, image, side, 0), side, 1)


def closing(image: np.ndarray, side: int) -> np.ndarray:
    """The image with all dark features narrower than `side` filled in. Wider ones keep their outline."""
    return lowest(highest(image, side), side)


def soften(image: np.ndarray) -> np.ndarray:
    """A uint8 image blurred by 1-2-1 both ways, which evens out grain."""
    wide = np.pad(image, [(1, 1), (1, 1)] + [(0, 0)] * (image.ndim - 2), mode="edge").astype(np.uint16)
    for _ in range(2):
        wide = wide[1:] + wide[:-1]
        wide = wide[:, 1:] + wide[:, :-1]
    return (wide >> 4).astype(np.uint8)


def rim(image: np.ndarray) -> np.ndarray:
    """The outermost pixels."""
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
