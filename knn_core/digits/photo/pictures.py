"""Bytes of a picture to an upright RGB image of a workable size."""

import io
import logging
import math
import re
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import ExifTags, Image, ImageFile, PngImagePlugin, TiffImagePlugin
from pillow_heif import register_heif_opener

from knn_core.errors import InputError
from knn_core.limits import MEGAPIXELS

# Pillow knows dozens of formats, some through outside programs. Only these decoders see an upload.
FORMATS = ("PNG", "JPEG", "BMP", "WEBP", "GIF", "TIFF", "HEIF")
SUFFIXES = ("png", "jpg", "jpeg", "jfif", "bmp", "webp", "gif", "tif", "tiff", "heic", "heif")
_PDF = b"%PDF-"
_SIGNATURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|BM.{4}\0\0|RIFF|GIF8[79]a|II[*+]\0|MM\0[*+]|\0\0..ftyp|" + _PDF, re.DOTALL
)
# A ballpoint's line across a whole sheet is still two pixels wide at this size.
WORKING_PIXELS = 3_200_000
LONGEST_SIDE = 6_000
# A progressive JPEG keeps all its coefficients while it is decoded: half the memory of a PNG of its size.
_PROGRESSIVE_SHARE = 0.5
_DAMAGE = (
    *(OSError, ValueError, SyntaxError, EOFError, RuntimeError),
    *(TypeError, LookupError, OverflowError, struct.error),
)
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
# Of a 16-bit colour PNG, Pillow keeps the high bytes. These raw modes, and their bands, give the low ones.
_LOW_BYTES = {
    "RGB;16B": ("RGB;16L", (0, 1, 2)),
    "RGBA;16B": ("RGBA;16L", (0, 1, 2, 3)),
    "LA;16B": ("RGBA", (1, 1, 1, 3)),
}
_HIGH_BYTE_OF_12_BITS = 15
# The opaque part of a picture is a sheet, not bare ink, if it fills this share of its box and has two tones.
_SHEET_FILL, _SHEET_CONTRAST = 0.6, 40
_PALE_INK = 160  # of 255
_PAPER_SAMPLES = 10_000

register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# Pillow warns of odd metadata, which does not matter here, and of sizes that our own limit refuses.
warnings.filterwarnings("ignore", module=r"PIL\.")
logging.getLogger("PIL").addHandler(logging.NullHandler())


def is_picture(data: bytes) -> bool:
    """By its first bytes. A PDF counts, so that it is refused as what it is."""
    return _SIGNATURE.match(data) is not None


def open_picture(data: bytes, name: str, quarter_turns: int = 0) -> Image.Image:
    """The picture as a viewer shows it, and then turned clockwise."""
    with _opened(data, name) as file:
        picture = _shrink(_eight_bits(file, data))
        # Asked after decoding, since some decoders turn the picture themselves and then drop the tag.
        if (turn := _UPRIGHT.get(file.getexif().get(ExifTags.Base.Orientation, 1))) is not None:
            picture = picture.transpose(turn)
        return _flatten(picture).rotate(-90 * (quarter_turns % 4), expand=True)


def megapixels(data: bytes, name: str) -> float:
    """How much is decoded, which for a large JPEG is a fraction of its size."""
    with _opened(data, name) as file:
        return _megapixels(file)


@contextmanager
def _opened(data: bytes, name: str) -> Iterator[ImageFile.ImageFile]:
    """The picture with only its header read. Damage may still come to light inside the block."""
    if data.startswith(_PDF):
        raise InputError(f"{name} is a PDF, not a picture: save its page as a PNG or JPEG.")
    try:
        file = Image.open(io.BytesIO(data), formats=FORMATS)
        if file.info.get("progressive"):
            MEGAPIXELS.check(_PROGRESSIVE_SHARE * _megapixels(file), name)
        factor = _shrinking(file)
        file.draft(None, (max(1, file.width // factor), max(1, file.height // factor)))
        MEGAPIXELS.check(_megapixels(file), name)
        if _has_second_page(file):
            raise InputError(f"{name} has several pages: save each as a picture of its own.")
        yield file
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"{name} is over the limit of {MEGAPIXELS.value:,} {MEGAPIXELS.unit}.") from error
    except _DAMAGE as error:
        kinds = "PNG, JPEG, HEIC, GIF, TIFF, BMP or WebP"
        raise InputError(f"{name} is not a {kinds} picture, or is damaged.") from error


def _megapixels(picture: Image.Image) -> float:
    return picture.width * picture.height / 1e6


def _has_second_page(file: ImageFile.ImageFile) -> bool:
    if not isinstance(file, TiffImagePlugin.TiffImageFile) or not file.is_animated:
        return False
    file.seek(1)
    is_thumbnail = file.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & 1
    file.seek(0)
    return not is_thumbnail


def _shrinking(picture: Image.Image) -> int:
    by_area = math.sqrt(picture.width * picture.height / WORKING_PIXELS)
    return math.ceil(max(by_area, max(picture.size) / LONGEST_SIDE))


def _eight_bits(file: ImageFile.ImageFile, data: bytes) -> Image.Image:
    """Deeper samples are scaled by the brightest, since a file of 16 bits may use only 8 or 12 of them."""
    if file.mode.startswith(("I", "F")):
        samples = np.asarray(file)
        return _scaled(samples, _brightest(samples))
    raw_mode = str(file.tile[0].args) if isinstance(file, PngImagePlugin.PngImageFile) else ""
    if raw_mode not in _LOW_BYTES or np.asarray(file)[..., :3].max() > _HIGH_BYTE_OF_12_BITS:
        return file
    low_mode, bands = _LOW_BYTES[raw_mode]
    low = Image.open(io.BytesIO(data), formats=["PNG"])
    low.tile = [tile._replace(args=low_mode) for tile in low.tile]
    channels = [
        np.asarray(high, np.uint16) << 8 | np.asarray(low.getchannel(band))
        for high, band in zip(file.split(), bands, strict=True)
    ]
    white = max(map(_brightest, channels[:3]))
    colours = [_scaled(channel, white) for channel in channels[:3]]
    return Image.merge(file.mode, colours + [_scaled(alpha, _brightest(alpha)) for alpha in channels[3:]])


def _brightest(samples: np.ndarray) -> float:
    return float(samples.max(initial=0, where=np.isfinite(samples))) or 1.0


def _scaled(samples: np.ndarray, white: float) -> Image.Image:
    tones = np.multiply(samples, 255 / white, dtype=np.float32)
    return Image.fromarray(tones).convert("L")


def _shrink(picture: Image.Image) -> Image.Image:
    if picture.has_transparency_data and picture.mode != "RGBA":
        picture = picture.convert("RGBA")
    elif picture.mode not in ("L", "RGB", "RGBA"):
        picture = picture.convert("L" if picture.mode == "1" else "RGB")
    return picture.reduce(_shrinking(picture))


def _flatten(picture: Image.Image) -> Image.Image:
    """Put a transparent picture on a background that shows its ink."""
    if picture.mode != "RGBA":
        return picture.convert("RGB")
    alpha = np.asarray(picture.getchannel("A"))
    solid = alpha > alpha.max() // 2
    if not solid.any():
        return Image.new("RGB", picture.size, "white")
    tones = np.asarray(picture.convert("L"))[solid]
    box_area = solid.any(axis=0).sum() * solid.any(axis=1).sum()
    if len(tones) > _SHEET_FILL * box_area and np.ptp(tones) > _SHEET_CONTRAST:
        # Its corners or margins are cut off: carry the paper on.
        paper = np.median(np.asarray(picture)[solid][:: len(tones) // _PAPER_SAMPLES + 1, :3], axis=0)
        background = Image.new("RGBA", picture.size, tuple(map(int, paper)))
    else:
        background = Image.new("RGBA", picture.size, "black" if np.median(tones) > _PALE_INK else "white")
    return Image.alpha_composite(background, picture).convert("RGB")
