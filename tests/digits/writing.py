"""Made-up handwriting for tests and benchmarks. The strokes have nothing in common with the training set."""

import io
import zipfile

import numpy as np
from PIL import Image, ImageDraw


def arc(x, y, across, down, start, stop):
    angles = np.radians(np.linspace(start, stop, 20))
    return list(zip(x + across * np.cos(angles), y + down * np.sin(angles), strict=True))


# Strokes in a box 0.6 wide and 1 tall. A name's first character is the digit.
STROKES = {
    "0": [arc(0.3, 0.5, 0.3, 0.5, 0, 360)],
    "1": [[(0.32, 0), (0.28, 1)]],
    "2": [[*arc(0.3, 0.25, 0.27, 0.25, 190, 400), (0, 1), (0.62, 1)]],
    "3": [arc(0.27, 0.23, 0.27, 0.23, 210, 450) + arc(0.27, 0.73, 0.33, 0.27, 270, 510)],
    "4": [[(0.15, 0), (0, 0.58), (0.62, 0.58)], [(0.48, 0.05), (0.45, 1)]],
    "5": [[(0.58, 0), (0.1, 0), (0.06, 0.44), *arc(0.27, 0.69, 0.33, 0.31, 235, 500)]],
    "6": [arc(0.5, 0.7, 0.5, 0.7, 270, 180) + arc(0.29, 0.74, 0.29, 0.26, 180, -170)],
    "7": [[(0, 0), (0.6, 0), (0.22, 1)]],
    "8": [arc(0.3, 0.22, 0.24, 0.22, 0, 360), arc(0.3, 0.72, 0.3, 0.28, 0, 360)],
    "9": [[*arc(0.28, 0.25, 0.28, 0.25, 350, 0), (0.5, 1)]],
    "1 with a flag": [[(0.08, 0.3), (0.36, 0), (0.34, 1)]],
    "1 with a flag and a foot": [[(0.08, 0.22), (0.32, 0), (0.32, 1)], [(0.05, 1), (0.58, 1)]],
    "4 closed": [[(0.46, 1), (0.46, 0), (0, 0.66), (0.64, 0.66)]],
    "4 in two parts": [[(0.1, 0), (0, 0.52), (0.36, 0.52)], [(0.52, 0), (0.5, 1)]],
    "5 with a detached bar": [
        [(0.1, 0.06), (0.06, 0.44), *arc(0.27, 0.69, 0.33, 0.31, 235, 500)],
        [(0.27, 0.03), (0.72, 0)],
    ],
    "7 crossed": [[(0, 0), (0.6, 0), (0.22, 1)], [(0.12, 0.52), (0.66, 0.52)]],
    "9 with a curled tail": [arc(0.3, 0.26, 0.29, 0.26, 360, 0) + arc(0.28, 0.6, 0.31, 0.4, 0, 150)],
}


def dot(x, y):
    return arc(x, y, 0.02, 0.02, 0, 360) + arc(x, y, 0.008, 0.008, 0, 360)


def bar(y, left=0.0, right=0.9):
    return [(left, y + 0.01), (right, y - 0.01)]


_A = [arc(0.27, 0.7, 0.27, 0.3, 0, 360), [(0.56, 0.4), (0.58, 1)]]
_O = [arc(0.3, 0.7, 0.3, 0.3, 0, 360)]
_U = [[(0, 0.4), *arc(0.27, 0.75, 0.27, 0.25, 180, 0)], [(0.55, 0.4), (0.57, 1)]]
_UMLAUT = [dot(0.13, 0.17), dot(0.45, 0.17)]
_FRAME = [[(0, 0), (0.9, 0), (0.9, 1), (0, 1), (0, 0)]]
ALPHABETS = {
    "signs": {
        "+": [bar(0.5, 0, 0.7), [(0.35, 0.15), (0.35, 0.85)]],
        "−": [bar(0.5, 0, 0.7)],
        "=": [bar(0.35, 0, 0.7), bar(0.65, 0, 0.7)],
        "÷": [bar(0.5, 0, 0.7), dot(0.35, 0.22), dot(0.35, 0.78)],
        "%": [[(0.7, 0), (0.1, 1)], arc(0.15, 0.2, 0.15, 0.17, 0, 360), arc(0.65, 0.8, 0.15, 0.17, 0, 360)],
        "·": [dot(0.3, 0.55)],
        "∴": [dot(0.35, 0.25), dot(0.1, 0.7), dot(0.6, 0.7)],
        **{digit: STROKES[digit] for digit in "0127"},
    },
    "han": {
        "一": [bar(0.5)],
        "二": [bar(0.25, 0.15, 0.75), bar(0.75)],
        "三": [bar(0.1, 0.1, 0.8), bar(0.5, 0.2, 0.7), bar(0.9)],
        "十": [bar(0.45), [(0.45, 0), (0.45, 1)]],
        "八": [[(0.33, 0.1), (0.25, 0.6), (0, 0.95)], [(0.57, 0.1), (0.65, 0.6), (0.9, 0.95)]],
        "川": [[(0.15, 0), (0.15, 0.6), (0.05, 1)], [(0.45, 0.1), (0.45, 0.85)], [(0.78, 0), (0.78, 1)]],
        "口": _FRAME,
        "回": [*_FRAME, [(0.3, 0.33), (0.6, 0.33), (0.6, 0.67), (0.3, 0.67), (0.3, 0.33)]],
    },
    "latin": {
        "a": _A,
        "o": _O,
        "u": _U,
        "ä": _A + _UMLAUT,
        "ö": _O + _UMLAUT,
        "ü": _U + _UMLAUT,
        "i": [[(0.3, 0.4), (0.3, 1)], dot(0.3, 0.17)],
        "l": [[(0.25, 0), (0.25, 0.9), (0.4, 1)]],
    },
}


def on_pad(name, size=0.6, left=0.3, top=0.2):
    return [[[left + size * x, top + size * y] for x, y in stroke] for stroke in STROKES[name]]


def ink_mask(lines, height=60, pen=5, margin=60, step=0.95, seed=0, strokes=STROKES):
    """White writing on black. `lines` holds sequences of names from `strokes`, and spaces."""
    wobble, fine = np.random.default_rng(seed), 3
    size = (
        2 * margin + height * (step * (max(map(len, lines)) - 1) + 0.7),
        2 * margin + height * (1.7 * len(lines) - 0.7),
    )
    mask = Image.new("L", (int(size[0]) * fine, int(size[1]) * fine))
    draw = ImageDraw.Draw(mask)
    for row, line in enumerate(lines):
        for column, name in enumerate(line):
            bend = np.eye(2) + wobble.normal(0, 0.025, (2, 2))
            for stroke in [] if name == " " else strokes[name]:
                points = (np.array(stroke) @ bend + (column * step, row * 1.7)) * height + margin
                draw.line([tuple(point) for point in points * fine], 255, round(pen * fine), "curve")
    return mask.reduce(fine)


def page(lines, ink=(25, 25, 35), paper=(245, 243, 235), **layout):
    mask = ink_mask(lines, **layout)
    return Image.composite(Image.new("RGB", mask.size, ink), Image.new("RGB", mask.size, paper), mask)


def shaded(picture, light):
    """The picture times `light(x, y)`."""
    y, x = np.indices(picture.size[::-1])
    pixels = np.asarray(picture) * np.broadcast_to(light(x, y), x.shape)[..., None]
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def photographed(picture, seed=0):
    """In dim, uneven light, with sensor noise."""
    noise = np.random.default_rng(seed)
    return shaded(picture, lambda x, y: 0.8 - 0.3 * x / picture.width + noise.normal(0, 0.015, x.shape))


def saved(picture, format="PNG", **options):
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


def zipped(entries):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return file.getvalue()
