"""Training sets of other characters than digits."""

from functools import cache

import numpy as np
import pytest
from PIL import Image, ImageDraw

from knn_core.digits.files.loading import load_training
from knn_core.digits.files.sources import chosen_files, split_roles
from knn_core.digits.framing import frame
from knn_core.digits.photo.profile import Profile
from knn_core.digits.photo.reading import read_example, read_picture
from knn_core.digits.sets import bitmaps_of, built_in_digits, labels_of
from knn_core.errors import InputError
from knn_core.features.shapes import strangeness_of
from knn_core.model.digits import SETTINGS
from knn_core.model.pipeline import Model
from tests.digits.reading import answers, read_text, train
from tests.digits.writing import ALPHABETS, page, photographed, saved, zipped

PAGES = {
    "signs": ["12+7=10 2·1", "7−1÷2 10%"],
    "han": ["一二三 八川十", "回口八八 川川", "三一二二 十一"],
    "latin": ["aäoö uüil", "üliä löu"],
}


def written(alphabet, lines, **layout):
    return page(lines, strokes=ALPHABETS[alphabet], **layout)


def photo(picture):
    return saved(photographed(picture), "JPEG", quality=80)


@cache
def model_of(alphabet):
    examples = {
        f"{character}/{seed}.png": saved(written(alphabet, [character], seed=seed, pen=3 + seed, margin=25))
        for character in ALPHABETS[alphabet]
        for seed in range(4)
    }
    return train(zipped(examples))


@pytest.mark.parametrize("alphabet", ALPHABETS)
@pytest.mark.parametrize(
    "layout", [{}, {"height": 150, "pen": 3, "margin": 35}], ids=["felt pen", "close-up"]
)
def test_a_picture_of_one_character_is_that_character(alphabet, layout):
    characters = list(ALPHABETS[alphabet])
    pictures = [photo(written(alphabet, [character], seed=9, **layout)) for character in characters]
    assert [read_text(picture, model=model_of(alphabet)) for picture in pictures] == characters


@pytest.mark.parametrize("alphabet", ALPHABETS)
def test_a_page_of_them_and_an_empty_one(alphabet):
    sheet = written(alphabet, PAGES[alphabet], step=1.3 if alphabet == "han" else 1, seed=5)
    assert read_text(photo(sheet), model=model_of(alphabet)) == "\n".join(PAGES[alphabet])
    with pytest.raises(InputError, match="looks blank"):
        read_text(photo(written(alphabet, [" "])), model=model_of(alphabet))


def test_signs_that_the_training_set_lacks_are_passed_over():
    assert read_text(photo(written("signs", ["20−7·1"], step=0.9))).replace(" ", "") == "2071"


@pytest.mark.parametrize("character", "−0")
def test_dust_is_neither_a_point_nor_part_of_an_example(character):
    clean = written("signs", [character], margin=150)
    dusty = clean.copy()
    for corner in (15, clean.width - 25):
        ImageDraw.Draw(dusty).ellipse([corner, corner, corner + 4, corner + 4], "black")
    assert read_text(saved(dusty), model=model_of("signs")) == character
    assert (read_example(saved(dusty), "dusty") == read_example(saved(clean), "clean")).all()


def test_a_printed_box_is_not_part_of_an_example():
    boxed = page(["7"], pen=6)
    ImageDraw.Draw(boxed).rectangle([25, 30, 135, 150], outline="black", width=2)
    assert answers(read_example(saved(boxed), "boxed")[None]) == ["7"]


def test_the_caller_can_ask_for_one_character():
    digits, data = built_in_digits(), saved(page(["11"], step=0.5))
    pages = [
        read_picture(data, "a", Profile.of(digits), strangeness_of(digits), single=single)
        for single in (False, True)
    ]
    assert [found.line_lengths for found in pages] == [(2,), (1,)]
    assert (pages[1].bitmaps[0] == read_example(data, "a")).all()


def test_the_profile_tells_what_the_characters_are_like_in_any_row_order():
    kinds = {}
    for name, examples in {
        "digits": built_in_digits(),
        **{a: model_of(a).training for a in ALPHABETS},
    }.items():
        profile, backwards = Profile.of(examples), Profile.of(examples.take(slice(None, None, -1)))
        assert (profile.highest == backwards.highest).all()
        kinds[name] = (profile.has_parts, profile.has_flat, profile.has_point)
    assert kinds == {
        "digits": (False, False, False),
        "signs": (True, True, True),
        "han": (True, True, False),
        "latin": (True, False, False),
    }


def test_the_strokes_of_a_dense_character_do_not_run_together():
    grid = Image.new("1", (200, 200))
    for place in range(0, 200, 39):
        ImageDraw.Draw(grid).line([(place, 0), (place, 199), (199, 199), (199, place), (0, place)], 1, 2)
    assert 0.3 < frame(np.asarray(grid)).mean() < 0.6


def test_korean_letters_read_as_well_unnamed_as_when_known_to_be_one(reference):
    _, training, test = split_roles(chosen_files("korean.zip", (reference / "korean.zip").read_bytes()))
    model = Model.fit(load_training(training, "training").digits, SETTINGS, 3)
    letters = load_training(test, "test").digits
    as_one = np.not_equal(answers(bitmaps_of(letters), model), labels_of(letters)).sum()
    unnamed = np.not_equal([read_text(file.read(), model=model) for file in test], labels_of(letters)).sum()
    assert unnamed <= as_one <= 0.08 * len(test)
