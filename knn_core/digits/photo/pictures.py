"""Bytes of a picture to an upright RGB image of a workable size."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import ExifTags, Image

from knn_core.errors import InputError
from knn_core.limits import MEGAPIXELS

# Pillow knows dozens of formats, some through outside programs. Only these decoders see an upload.
FORMATS = ("PNG", "JPEG", "BMP", "WEBP")
# A ballpoint's line across a whole sheet is still two pixels wide at this size.
WORKING_PIXELS = 3_200_000
LONGEST_SIDE = 6_000
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, TypeError, IndexError, OverflowError, struct.error)
# By EXIF orientation. `ImageOps.exif_transpose` would also rewrite the metadata, and fail on a damaged tag.
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

# Pillow warns of odd metadata, which does not matter here, and of sizes that our own limit refuses.
warnings.filterwarnings("ignore", module=r"PIL\.")


def open_picture(data: bytes, name: str) -> Image.Image:
    with _opened(data, name) as picture:
        return _flatten(_shrink(picture))


def megapixels(data: bytes, name: str) -> float:
    with _opened(data, name) as picture:
        return picture.width * picture.height / 1e6


@contextmanager
def _opened(data: bytes, name: str) -> Iterator[Image.Image]:
    """The picture with only its header read. Damage may still come to light inside the block."""
    try:
        picture = Image.open(io.BytesIO(data), formats=FORMATS)
        MEGAPIXELS.check(picture.width * picture.height / 1e6, name)
        yield picture
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"{name} is over the limit of {MEGAPIXELS.value:,} {MEGAPIXELS.unit}.") from error
    except _DAMAGE as error:
        raise InputError(f"{name} is not a PNG, JPEG, BMP or WebP picture, or is damaged.") from error


def _shrinking(picture: Image.Image) -> int:
    by_area = (picture.width * picture.height / WORKING_PIXELS) ** 0.5
    return int(np.ceil(max(by_area, max(picture.size) / LONGEST_SIDE)))


def _shrink(picture: Image.Image) -> Image.Image:
    # A JPEG can be decoded straight to a fraction of its size.
    factor = _shrinking(picture)
    picture.draft(None, (max(1, picture.width // factor), max(1, picture.height // factor)))
    turn = _UPRIGHT.get(picture.getexif().get(ExifTags.Base.Orientation, 1))
    if picture.mode.startswith("I"):
        # Converting 16 bits to 8 would clip them, not scale them.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if picture.has_transparency_data and picture.mode != "RGBA":
        picture = picture.convert("RGBA")
    elif picture.mode not in ("L", "RGB", "RGBA"):
        picture = picture.convert("L" if picture.mode == "1" else "RGB")
    picture = picture.reduce(_shrinking(picture))
    return picture if turn is None else picture.transpose(turn)


def _flatten(picture: Image.Image) -> Image.Image:
    """Put a transparent picture on a ground that shows its ink."""
    if picture.mode != "RGBA":
        return picture.convert("RGB")
    alpha = np.asarray(picture.getchannel("A"))
    solid = alpha > alpha.max() // 2
    if not solid.any():
        return Image.new("RGB", picture.size, "white")
    tones = np.asarray(picture.convert("L"))[solid]
    box_area = solid.any(axis=0).sum() * solid.any(axis=1).sum()
    is_sheet = len(tones) > 0.6 * box_area and np.ptp(tones) > 40
    if is_sheet:  # paper with ink on it, and cut-off corners or margins: carry the paper on
        paper = np.median(np.asarray(picture)[solid][:: len(tones) // 10_000 + 1, :3], axis=0)
        ground = Image.new("RGBA", picture.size, tuple(map(int, paper)))
    else:
        ground = Image.new("RGBA", picture.size, "black" if np.median(tones) > 160 else "white")
    return Image.alpha_composite(ground, picture).convert("RGB")
