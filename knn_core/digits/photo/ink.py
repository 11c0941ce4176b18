"""Where a picture has ink: whatever is narrow and differs from the paper around it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageChops, ImageOps
from scipy import ndimage

from knn_core.digits.framing import stroke_width
from knn_core.digits.photo.filters import closing, highest, lowest, rim, soften
from knn_core.digits.photo.ruling import without_ruling
from knn_core.digits.photo.stroke_width import likely_pens

# A picture this small is a cut-out digit, with no room for shadows or ruled lines.
THUMBNAIL_SIDE = 64
THUMBNAIL_ENLARGED = 80
FAINTEST_INK = 12  # of 255, against the paper
DIMMEST_LIGHT = 90  # in near darkness a share of the light would be all noise
_WIDEST_STROKE = 31  # once the picture has been halved to suit the pen
_TINT_SAMPLES, _TINTED = 15, 40  # paper is coloured if its channels differ by this much

# A bold cut-out: two tones, each this even and this far apart, in this share of the pixels.
_EVEN_TONE, _TONES_APART, _TWO_TONE_SHARE = 12, 100, 0.9
_CUT_OUT_ASPECT, _CUT_OUT_RIM, _BOLD_STROKE = 4, 0.4, THUMBNAIL_SIDE / 10

# Even paper. Pale pixels vote for it overall, along the rim and in the corners.
_PALE_VOTES, _PALE_PAPER = (2, 1, 0.5), 1.7
_FRAME_SHARE, _SMALLEST_SIDE = 8, 20  # a frame takes up to one part in this many; pixels
_EVEN_GRAIN_PERCENTILE, _TIMES_GRAIN, _EVEN_STROKE_EDGE = 20, 8, 0.38

# Any paper. Its grain and texture are quantiles of the contrast in blocks of this side, sparsely sampled.
_BLOCK, _BLOCK_STEP = 24, 3
_GRAIN_QUANTILE, _TEXTURE_QUANTILE = 0.35, 0.55
_INKED_BLOCKS = 5  # fewer than this side by side are writing, not grain
_STROKE_EDGE, _STROKE_WINDOW = 0.4, 9  # a stroke ends at this share of the highest contrast in the window
_PAPER_PERCENTILE, _SIDE_PERCENTILE = 75, 90
_CORNER_WINDOW = 13

# The desk, in blocks. Smooth and rough are (times, plus) the smoothest quarter's texture.
_FEWEST_BLOCKS, _FEWEST_ON_RIM = 6, 4
_SMOOTH, _ROUGH, _SOLID_INK = (2, 5), (1.5, 3), 110
_OTHER_COLOUR = 0.25  # of the sheet's brightness
_DESK_EDGE = 64  # of 255, between a block of desk and one of paper
_INK_ON_DESK, _INK_ON_DESK_WINDOW = 4, 5  # times the texture, in this window


class Ink(NamedTuple):
    """These images may be smaller or larger than the picture."""

    contrast: np.ndarray  # uint8: how far each pixel is from the paper
    strokes: np.ndarray  # bool
    roughness: np.ndarray  # uint8: the contrast with the paper's grain still in it
    light: np.ndarray  # uint8: the brightness of the paper, which the contrast is a share of


def possible_inks(picture: Image.Image) -> Iterator[Ink]:
    """The ink under each guess at the pen, the likeliest first."""
    if max(picture.size) <= THUMBNAIL_SIDE:
        yield _ink_on_even_paper(picture)
        return
    if _is_bold_cut_out(picture):
        yield _ink_on_even_paper(
            ImageOps.contain(picture, (THUMBNAIL_SIDE, THUMBNAIL_SIDE), Image.Resampling.BOX)
        )
    yield from _inks_by_pen(picture)
    # Ink may differ from the paper in colour alone, like red on green.
    usual = np.median(np.asarray(picture.resize((_TINT_SAMPLES,) * 2, Image.Resampling.NEAREST)), axis=(0, 1))
    if np.ptp(usual) > _TINTED:
        yield next(
            _inks_by_pen(
                ImageChops.difference(picture, Image.new("RGB", picture.size, tuple(map(int, usual))))
            )
        )


def _inks_by_pen(picture: Image.Image) -> Iterator[Ink]:
    for pen in likely_pens(picture):
        yield _ink(np.asarray(picture.reduce(2**pen.halvings)), pen.is_light)


def _is_bold_cut_out(picture: Image.Image) -> bool:
    """Two flat tones and very broad strokes, as in an enlarged bitmap. Such ink would pass for a shadow."""
    if max(picture.size) > _CUT_OUT_ASPECT * min(picture.size):
        return False
    grey = np.asarray(ImageOps.contain(picture, (THUMBNAIL_SIDE,) * 2, Image.Resampling.NEAREST).convert("L"))
    darkest, palest = int(grey.min()), int(grey.max())
    is_dark, is_pale = grey < darkest + _EVEN_TONE, grey > palest - _EVEN_TONE
    ink = is_dark if is_pale.sum() > is_dark.sum() else is_pale
    is_two_tone = palest - darkest > _TONES_APART and (is_dark | is_pale).mean() > _TWO_TONE_SHARE
    return bool(is_two_tone and rim(ink).mean() < _CUT_OUT_RIM and stroke_width(ink) > _BOLD_STROKE)


def _ink(colours: np.ndarray, is_light: bool) -> Ink:
    rough, light = _contrast(colours)
    desk = _desk(colours, _by_block(rough, _TEXTURE_QUANTILE))
    if is_light:
        rough, light = _contrast(~colours)
        desk |= _desk(~colours, _by_block(rough, _TEXTURE_QUANTILE))
    block_grain = _by_block(rough, _GRAIN_QUANTILE)
    grain = _from_blocks(highest(~closing(~block_grain, _INKED_BLOCKS), 3), rough.shape)
    contrast = np.maximum(rough, grain) - grain
    if desk.any():
        # A deep shadow can pass for a desk, so what stands far out from the texture there is kept.
        texture = _from_blocks(highest(_by_block(rough, _TEXTURE_QUANTILE), 3), rough.shape)
        is_desk = _from_blocks(desk * np.uint8(255), rough.shape) > _DESK_EDGE
        contrast[is_desk & (highest(rough, _INK_ON_DESK_WINDOW) // _INK_ON_DESK <= texture)] = 0
    floor = np.maximum(2 * np.minimum(grain, 255 // 2), FAINTEST_INK)
    unruled = without_ruling(contrast, floor)
    rough, contrast = rough - (contrast - unruled), unruled
    # A stroke ends where it fades to a share of its own middle, so pencil and marker both keep their width.
    strokes = (contrast > floor // 2) & (
        contrast > highest(contrast, _STROKE_WINDOW) * np.float32(_STROKE_EDGE)
    )
    return Ink(contrast, strokes, rough, light)


def _ink_on_even_paper(picture: Image.Image) -> Ink:
    colours, grey = np.asarray(picture).astype(np.int16), np.asarray(picture.convert("L"))
    margin = min(grey.shape) // _FRAME_SHARE
    middle = np.s_[margin : grey.shape[0] - margin, margin : grey.shape[1] - margin]
    # Only the middle says how dark the ink is, since a frame may be darker.
    is_pale = grey > (int(grey[middle].min()) + int(grey[middle].max())) / 2
    # The paper is the commoner tone, above all along the rim and in the corners.
    corners = is_pale[[0, 0, -1, -1], [0, -1, 0, -1]]
    is_dark_ink = np.dot(_PALE_VOTES, (is_pale.mean(), rim(is_pale).mean(), corners.mean())) > _PALE_PAPER
    bare = is_pale == is_dark_ink
    offsets = colours - np.median(colours[bare] if bare.any() else rim(colours), axis=0)
    distance = (-offsets if is_dark_ink else offsets).max(axis=2)
    grain = np.percentile(np.abs(offsets).max(axis=2), _EVEN_GRAIN_PERCENTILE)
    zoom = -(-THUMBNAIL_ENLARGED // max(min(picture.size), _SMALLEST_SIDE))
    enlarged = Image.fromarray(np.maximum(distance - grain, 0).astype(np.uint8)).resize(
        (picture.width * zoom, picture.height * zoom), Image.Resampling.BICUBIC
    )
    contrast = np.asarray(enlarged)
    edge = _EVEN_STROKE_EDGE * (distance[middle].max() - grain)
    strokes = contrast > max(FAINTEST_INK, _TIMES_GRAIN * grain, edge)
    return Ink(contrast, strokes, np.zeros_like(contrast), np.full_like(contrast, 255))


def _contrast(colours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The share of the paper's light that each pixel lacks, in the channel that lacks most; and the light."""
    lack = light = np.zeros(colours.shape[:2], np.uint8)
    for channel in range(3):
        tones = soften(colours[..., channel])
        paper = _paper(tones)
        lack, light = np.maximum(lack, paper - tones), np.maximum(light, paper)
    return (lack.astype(np.uint16) * 255 // np.maximum(light, DIMMEST_LIGHT)).astype(np.uint8), light


def _paper(tones: np.ndarray) -> np.ndarray:
    """One colour channel with its strokes filled in."""
    # With paper carried on past each edge, a stroke that runs along the edge is narrow too.
    usual = np.percentile(tones[::4, ::4], _PAPER_PERCENTILE)
    sides = np.array(
        [np.percentile(side, _SIDE_PERCENTILE) for side in (tones[0], tones[-1], tones[:, 0], tones[:, -1])]
    )
    framed = np.pad(
        tones, _WIDEST_STROKE, constant_values=np.where(sides < usual / 2, usual, sides).reshape(2, 2)
    )
    inside = slice(_WIDEST_STROKE, -_WIDEST_STROKE)
    # Wide dark things are widened a little more, or their corners and rounded ends would be left as strokes.
    return np.maximum(lowest(closing(framed, _WIDEST_STROKE)[inside, inside], _CORNER_WINDOW), tones)


def _desk(colours: np.ndarray, grain: np.ndarray) -> np.ndarray:
    """The blocks around the sheet: rougher than it, of another colour, and reaching in from the rim."""
    if min(grain.shape) < _FEWEST_BLOCKS:
        return np.zeros(grain.shape, bool)
    tones = np.dstack([_by_block(colours[..., channel], 0.5) for channel in range(3)]).astype(float)
    smoothest = (np.quantile(grain, 1 / 4), 1)
    is_smooth = grain <= np.dot(_SMOOTH, smoothest)
    sheet = np.median(tones[is_smooth], axis=0)
    # A shadow makes the same grain a larger share of the light. Neither it nor solid ink is a desk.
    shade = np.minimum(np.maximum(tones.max(axis=2), DIMMEST_LIGHT) / max(sheet.max(), 1), 1)
    is_rough = (grain * shade > np.dot(_ROUGH, smoothest)) & (grain < _SOLID_INK)
    regions, _ = ndimage.label(is_rough & (np.abs(tones - sheet).max(axis=2) > _OTHER_COLOUR * sheet.max()))
    blocks_on_rim = np.bincount(rim(regions), minlength=regions.max() + 1)
    return closing((regions > 0) & (blocks_on_rim[regions] >= max(_FEWEST_ON_RIM, min(grain.shape) // 2)), 3)


def _by_block(image: np.ndarray, quantile: float) -> np.ndarray:
    padded = np.pad(image, [(0, -side % _BLOCK) for side in image.shape], mode="symmetric")
    sample, side = padded[::_BLOCK_STEP, ::_BLOCK_STEP], _BLOCK // _BLOCK_STEP
    rows, columns = sample.shape[0] // side, sample.shape[1] // side
    blocks = sample.reshape(rows, side, columns, side).swapaxes(1, 2).reshape(rows, columns, -1)
    return np.sort(blocks, kind="stable")[..., int(quantile * side * side)]


def _from_blocks(blocks: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    box = (0, 0, shape[1] / _BLOCK, shape[0] / _BLOCK)
    return np.asarray(Image.fromarray(blocks).resize((shape[1], shape[0]), Image.Resampling.BILINEAR, box))
