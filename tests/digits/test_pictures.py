from collections import Counter

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageChops, ImageDraw, ImageFilter, ImageOps
from sklearn.datasets import load_sample_image

from knn_core.digits.photo.reading import preview, read_example
from knn_core.digits.sets import bitmaps_of, built_in_digits
from knn_core.errors import InputError
from tests.digits.reading import REFERENCE_TEXTS, answers, changed_pictures, read_text
from tests.digits.writing import STROKES, ink_mask, page, photographed, saved, shaded

LINES = ["0123456789", "9081726354"]
TEXT = "\n".join(LINES)
PAPER = (245, 243, 235)


def photo(picture):
    return saved(photographed(picture), "JPEG", quality=80)


def placed(picture, size, corner, ground=PAPER):
    sheet = Image.new("RGB", size, ground)
    sheet.paste(picture, corner)
    return sheet


def ruled(picture, squared=False):
    lined = shaded(picture, lambda x, y: np.where((y % 34 < 2) | (squared & (x % 34 < 2)), 0.7, 1))
    return lined.rotate(2, Image.Resampling.BICUBIC, fillcolor=PAPER)


def aslant(picture):
    """Ruled paper whose lines fan out."""
    lined = ruled(picture)
    return lined.transform(
        lined.size, Image.Transform.PERSPECTIVE, (1.2, 0, 0, 0, 1, 0, 3e-4, 0), Image.Resampling.BICUBIC
    )


def shadowed(picture):
    return shaded(picture, lambda x, y: np.where(x + 2 * y > 0.7 * picture.width, 0.55, 1))


def on_desk(picture):
    size = (picture.width + 200, picture.height + 200)
    grain = Image.fromarray(np.random.default_rng(0).integers(60, 140, (12, 300), np.uint8)).resize(size)
    desk = ImageOps.colorize(grain, "black", (255, 170, 90))
    desk.paste(picture, (100, 100))
    return desk


SCENES = {"plain": Image.Image.copy, "ruled": ruled, "squared": lambda picture: ruled(picture, True)}
SCENES |= {"aslant": aslant, "shadow": shadowed, "desk": on_desk}


@pytest.mark.parametrize("scene", SCENES)
def test_writing_is_found_and_an_empty_sheet_is_refused(scene):
    assert read_text(photo(SCENES[scene](page(LINES)))) == TEXT
    with pytest.raises(InputError, match="picture looks blank"):
        read_text(photo(SCENES[scene](page(LINES, ink=PAPER))))


@pytest.mark.parametrize("degrees", [-7, 4])
@pytest.mark.parametrize("is_grained", [False, True])
def test_the_edge_of_a_sheet_lying_askew_is_not_a_digit(degrees, is_grained):
    def lying(picture):
        sheet = placed(picture, (900, 640), (60, 60)).convert("RGBA")
        sheet = sheet.rotate(degrees, Image.Resampling.BICUBIC, True)
        desk = on_desk(Image.new("RGB", (1000, 700), (90, 60, 40)))
        desk = (
            desk.crop((0, 0, 1200, 100)).resize(desk.size) if is_grained else desk.crop((100, 100, 1100, 800))
        )
        desk = desk.resize((1200, 900))
        desk.paste((20, 15, 10), (114, 85), sheet.getchannel("A").filter(ImageFilter.GaussianBlur(3)))
        desk.paste(sheet, (110, 80), sheet)
        return photo(desk)

    assert read_text(lying(page(["8"]))) == "8"
    with pytest.raises(InputError, match="picture looks blank"):
        read_text(lying(page(["8"], ink=PAPER)))


def test_the_shadow_of_a_hand_is_not_a_row_of_ones():
    def under_a_hand(picture):
        light = Image.new("L", (1200, 900), 255)
        draw = ImageDraw.Draw(light)
        draw.ellipse([650, 550, 950, 1050], 140)
        for finger in range(4):
            draw.line([(700 + 65 * finger, 650), (630 + 105 * finger, 370)], 140, 45)
        shares = np.asarray(light.filter(ImageFilter.GaussianBlur(4))) / 255
        return photo(shaded(placed(picture, light.size, (50, 50)), lambda x, y: shares))

    assert read_text(under_a_hand(page(["3141"]))) == "3141"
    with pytest.raises(InputError, match="picture looks blank"):
        read_text(under_a_hand(page(["8"], ink=PAPER)))


@pytest.mark.parametrize("name", ["china.jpg", "flower.jpg"])
def test_a_photo_of_something_else_is_refused(name):
    with pytest.raises(InputError, match="picture looks blank"):
        read_text(saved(Image.fromarray(load_sample_image(name))))


def test_digits_beside_the_edge_of_a_shadow_are_kept():
    striped = shaded(page(["101"], pen=3), lambda x, y: np.where((x + y // 2) % 260 < 130, 0.6, 1))
    assert read_text(photo(striped)) == "101"


def test_a_pencil_bar_in_a_close_up_is_not_a_ruled_line():
    assert read_text(photo(ruled(page(["7"], ink=(150, 150, 150), pen=3, height=90)))) == "7"


@pytest.mark.parametrize(
    "style",
    [
        {"pen": 1.5},
        {"pen": 10},
        {"ink": (150, 150, 150), "pen": 3},
        {"ink": (240, 210, 30)},
        {"ink": (220, 220, 220), "paper": (30, 70, 50)},
        {"ink": (220, 40, 40), "paper": (40, 140, 50)},
        {"height": 20, "pen": 2, "margin": 6},
    ],
    ids=["ballpoint", "marker", "pencil", "yellow", "chalk", "red on green", "small"],
)
def test_any_pen(style):
    assert read_text(photo(page(LINES, **style))) == TEXT


@pytest.mark.parametrize("name", [name for name in STROKES if len(name) > 1])
def test_other_ways_to_write_a_digit(name):
    assert read_text(photo(page([["3", name, name, "8"]], step=1.1))) == f"3{name[0] * 2}8"


@pytest.mark.parametrize("degrees", [-25, -8, 5, 20])
def test_sloping_lines(degrees):
    assert (
        read_text(photo(page(LINES).rotate(degrees, Image.Resampling.BICUBIC, True, fillcolor=PAPER))) == TEXT
    )


@pytest.mark.parametrize("lines", [["111", "111"], list("10110"), ["1"], ["10"]])
def test_plain_strokes_are_ones(lines):
    assert read_text(photo(page(lines, step=0.6))) == "\n".join(lines)


@pytest.mark.parametrize("text", ["00", "36", "25", "2020"])
def test_touching_digits_are_parted(text):
    assert read_text(saved(page([text], step=0.62, pen=6))) == text


@pytest.mark.parametrize("digit", "2358")
def test_a_pen_that_skips(digit):
    mask = shaded(ink_mask([digit], height=100, pen=8).convert("RGB"), lambda x, y: (x + 2 * y) % 50 > 9)
    assert read_text(saved(mask)) == digit


def test_boxes_punctuation_and_a_pen_on_the_sheet_are_not_digits():
    form = placed(page(["407"], height=70, step=1.6), (900, 600), (0, 0))
    draw = ImageDraw.Draw(form)
    for box in range(5):
        draw.rectangle([35 + 112 * box, 40, 130 + 112 * box, 150], outline="black", width=2)
    draw.ellipse([620, 125, 628, 133], "black")
    draw.line([(100, 500), (800, 400)], (20, 20, 60), 45)
    assert read_text(photo(form)) == "407"


def test_a_deep_noisy_shadow_is_not_taken_for_the_desk():
    dark = shaded(page(LINES, margin=150), lambda x, y: np.where(x > 400, 0.4, 1))
    noisy = np.asarray(dark) + np.random.default_rng(0).normal(0, 7, (dark.height, dark.width, 1))
    assert read_text(saved(Image.fromarray(noisy.clip(0, 255).astype(np.uint8)))) == TEXT


def test_small_writing_beside_large():
    sheet = placed(page(["25"], height=260, pen=12), (1400, 700), (0, 0))
    sheet.paste(page(["7301"]), (700, 420))
    assert read_text(photo(sheet)) == "25\n7301"


@pytest.mark.parametrize("digit", "1458")
@pytest.mark.parametrize("change", ["corner", "white on black", "cut close", "tiny", "huge"])
def test_place_size_and_polarity_do_not_matter(digit, change):
    mask = ink_mask([digit], height=120, pen=12, margin=20)
    picture = {
        "corner": lambda: placed(page([digit], height=28, pen=3, margin=4), (800, 600), (0, 0)),
        "white on black": lambda: mask,
        "cut close": lambda: ImageOps.invert(ImageOps.expand(mask.crop(mask.getbbox()), 2)),
        "tiny": lambda: mask.reduce(8),
        "huge": lambda: ImageOps.scale(ImageOps.invert(mask), 10),
    }[change]()
    assert read_text(saved(picture)) == digit


@pytest.mark.parametrize("colour", ["black", "white", "red"])
@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_ink_on_a_transparent_ground(colour, mode):
    mask = ink_mask(["26"])
    picture = Image.new("RGB", mask.size, colour)
    picture.putalpha(mask)
    assert read_text(saved(picture.convert(mode))) == "26"


def test_a_sheet_with_transparent_corners():
    assert read_text(saved(page(["26"]).convert("RGBA").rotate(6, expand=True))) == "26"


@pytest.mark.parametrize(
    ("format", "mode"), [("BMP", "RGB"), ("BMP", "1"), ("WEBP", "RGB"), ("JPEG", "CMYK"), ("PNG", "P")]
)
def test_formats(format, mode):
    assert read_text(saved(page(["26"], paper=(255,) * 3).convert(mode), format)) == "26"


@pytest.mark.parametrize(("pen", "bar"), [(28, 10), (45, 4)])
def test_a_screenshots_thin_bar_does_not_decide_the_pen(pen, bar):
    writing = page(["1740"], ink=(0, 0, 0), paper=(255,) * 3, height=7 * pen, pen=pen, margin=30)
    screen = placed(writing, (1300, 900), (0, 100), (255,) * 3)
    ImageDraw.Draw(screen).rectangle([200, 860, 1100, 860 + bar], "black")
    assert read_text(saved(screen, compress_level=1)) == "1740"


@pytest.mark.parametrize(
    ("lines", "step"), [(["12 345 6", "1 11 111"], 0.8), (["12 3"], 0.7), (["1 2 3"], 0.95), (["1111"], 0.95)]
)
def test_numbers_that_stand_apart_get_a_space(lines, step):
    assert read_text(saved(page(lines, step=step))) == "\n".join(lines)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(orientation):
    def tagged(picture, value):
        picture.getexif()[ExifTags.Base.Orientation] = value
        picture.info["exif"] = picture.getexif().tobytes()
        return picture

    stored = ImageOps.exif_transpose(tagged(page(["247"]), {6: 8, 8: 6}.get(orientation, orientation)))
    data = saved(stored, "JPEG", exif=tagged(stored.copy(), orientation).getexif())
    assert read_text(data) == "247"
    assert b"Exif" not in preview(data, "picture")


@pytest.mark.parametrize(
    "picture",
    [
        Image.new("L", (1, 1)),
        Image.new("RGB", (28, 28), "white"),
        Image.new("RGBA", (300, 200)),
        Image.linear_gradient("L"),
        Image.fromarray(np.random.default_rng(0).integers(0, 256, (300, 400), np.uint8)),
        Image.fromarray(np.random.default_rng(0).integers(180, 220, (28, 28), np.uint8)),
        Image.fromarray(np.random.default_rng(0).integers(0, 256, (1, 9000), np.uint8)),
    ],
)
def test_blanks(picture):
    with pytest.raises(InputError, match="picture looks blank"):
        read_text(saved(picture))


@pytest.mark.parametrize("zoom", [1, 7])
def test_bitmaps_saved_as_pictures_read_as_the_bitmaps_do(zoom):
    bitmaps = bitmaps_of(built_in_digits())[3:6797:170]
    pictures = (Image.fromarray(255 - 255 * bitmap.repeat(zoom, 0).repeat(zoom, 1)) for bitmap in bitmaps)
    expected = answers(bitmaps)
    assert [read_text(saved(picture)) for picture in pictures] == expected


def test_a_labelled_picture_is_one_character_unless_it_is_a_row():
    dash = ink_mask(["1"]).transpose(Image.Transpose.ROTATE_90)
    bitmap = read_example(saved(ImageChops.lighter(dash, ImageChops.offset(dash, 0, 25))), "equals")
    assert np.count_nonzero(np.diff(bitmap[:, 16], prepend=0) == 1) == 2
    with pytest.raises(InputError, match="shows several characters"):
        read_example(saved(page(["12345"])), "row")


@pytest.mark.parametrize("name", REFERENCE_TEXTS)
def test_reference_pictures(reference, name):
    text = read_text((reference / "pictures" / name).read_bytes())
    assert ("".join(sorted(text)).strip() if name == "scan.png" else text) == REFERENCE_TEXTS[name]


def test_reference_pictures_resized_inverted_and_turned(reference):
    wrong = total = 0
    for name, text in REFERENCE_TEXTS.items():
        for data in changed_pictures(reference / "pictures" / name).values():
            found, wanted = Counter("".join(read_text(data).split())), Counter(text)
            wrong += max((found - wanted).total(), (wanted - found).total())
            total += len(text)
    assert wrong <= 0.05 * total
