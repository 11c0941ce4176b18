import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image

from knn_core.digits.photo.pictures import is_picture, megapixels, open_picture
from knn_core.errors import InputError
from tests.digits.writing import page, saved

PICTURE = page(["247"], paper=(255, 255, 255), margin=20)


def assert_shows_the_picture(data, quarter_turns=0):
    assert is_picture(data)
    opened = open_picture(data, "a", quarter_turns)
    assert opened.size == PICTURE.size
    assert np.abs(np.asarray(opened.convert("L"), int) - np.asarray(PICTURE.convert("L"))).mean() < 2


def deep_png(samples, colour_type):
    """Pillow cannot write 16 bits in colour."""
    height, width = samples.shape[:2]
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 16, colour_type, 0, 0, 0),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in samples)),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


@pytest.mark.parametrize(
    ("format", "options"), [("HEIF", {}), ("GIF", {}), ("TIFF", {}), ("TIFF", {"compression": "tiff_lzw"})]
)
def test_formats(format, options):
    assert_shows_the_picture(saved(PICTURE, format, **options))


@pytest.mark.parametrize("format", ["HEIF", "TIFF", "PNG", "WEBP", "JPEG"])
def test_a_picture_taken_on_its_side_is_turned_once(format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    assert_shows_the_picture(saved(PICTURE.rotate(90, expand=True), format, exif=exif.tobytes(), quality=95))


@pytest.mark.parametrize("turns", [1, 2, 3, -1, 5])
def test_quarter_turns_are_clockwise(turns):
    assert_shows_the_picture(saved(PICTURE.rotate(90 * turns, expand=True)), turns)


@pytest.mark.parametrize("bits", [8, 12, 16])
@pytest.mark.parametrize(("mode", "colour_type"), [("L", 0), ("RGB", 2), ("LA", 4), ("RGBA", 6)])
def test_a_png_of_sixteen_bits_may_use_fewer(bits, mode, colour_type):
    samples = np.asarray(PICTURE.convert(mode), int) * (2**bits - 1) // 255
    assert_shows_the_picture(deep_png(samples, colour_type))


@pytest.mark.parametrize("white", [np.uint16(4095), np.int32(2**20), np.float32(1)])
def test_deep_tiffs(white):
    samples = (np.asarray(PICTURE.convert("L")) / 255 * white).astype(white.dtype)
    assert_shows_the_picture(saved(Image.fromarray(samples), "TIFF"))


@pytest.mark.parametrize(("size", "decoded"), [((6000, 4000), 6), ((8192, 6144), 3.1)])
def test_the_limit_counts_what_is_decoded(monkeypatch, size, decoded):
    monkeypatch.setenv("KNN_MAX_MEGAPIXELS", "13")
    large = Image.new("L", size, 200)
    data = saved(large, "JPEG")
    assert megapixels(data, "a") == pytest.approx(decoded, abs=0.05)
    assert open_picture(data, "a").getpixel((0, 0)) == (200, 200, 200)
    with pytest.raises(InputError, match="over the limit of 13 megapixels"):
        open_picture(saved(Image.new("1", size)), "a")


def test_a_progressive_jpeg_counts_for_half_its_size(monkeypatch):
    monkeypatch.setenv("KNN_MAX_MEGAPIXELS", "13")
    with pytest.raises(InputError, match="over the limit of 13 megapixels"):
        open_picture(saved(Image.new("L", (6000, 4500)), "JPEG", progressive=True), "a")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (saved(PICTURE, "PDF"), "a is a PDF, not a picture"),
        (saved(PICTURE, "TIFF", save_all=True, append_images=[PICTURE]), "a has several pages"),
        *((saved(PICTURE, format)[:500], "or is damaged") for format in ("HEIF", "GIF", "TIFF")),
    ],
    ids=["pdf", "pages", "heic", "gif", "tiff"],
)
def test_refusals_name_the_cause(data, message):
    assert is_picture(data)
    with pytest.raises(InputError, match=message):
        open_picture(data, "a")
