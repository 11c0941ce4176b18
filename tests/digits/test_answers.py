from dataclasses import replace

import numpy as np
import pytest

from knn_core.dataset import UNKNOWN_CLASS
from knn_core.digits.drawing import drawn_bitmap
from knn_core.digits.files.loading import Edit, load_inputs
from knn_core.digits.files.sources import chosen_files
from knn_core.digits.sets import built_in_digits, coded_like, digit_set, joined, labels_of, updated
from knn_core.evaluation.metrics import results_of
from knn_core.features import reranking
from knn_core.model.digits import (
    SETTINGS,
    corrected,
    corrections_of,
    cutter,
    explain_digit,
    read_digits,
    readings,
)
from knn_core.model.pipeline import Model
from tests.digits.reading import built_in_model, load, read_text, train
from tests.digits.writing import on_pad, page, saved, zipped
from ui.digits.map import digit_map


def drawn(name, label=""):
    return digit_set(drawn_bitmap(on_pad(name))[None], [label], [name])


def with_gap():
    sheet = page(["12", "56"]).resize((520, 282))
    sheet.paste((245, 243, 235), (0, 0, *sheet.size))
    sheet.paste(page(["12", "56"]))
    sheet.paste(page(["34"]), (280, 0))
    return saved(sheet)


def test_a_test_set_is_coded_like_its_training_set():
    training = joined(drawn("7", "b"), drawn("1", "c"))
    test = coded_like(joined(drawn("1", "c"), drawn("2", "a"), drawn("3")), training)
    assert test.classes == ("b", "c", "a")
    assert test.target.tolist() == [1, 2, UNKNOWN_CLASS]


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_a_scribble_is_doubtful_and_a_neat_digit_is_not(metric):
    scribble = digit_set(drawn_bitmap([np.random.default_rng(1).random((12, 2)).tolist()])[None], [""], [""])
    model = Model.fit(built_in_digits(), replace(SETTINGS, metric=metric), 1)
    assert read_digits(model, joined(scribble, drawn("3"))).doubts(1).tolist() == [True, False]
    assert list(explain_digit(model, scribble).doubts) == ["It is not much like any example."]


@pytest.mark.parametrize("pixels", [False, True])
def test_a_correction_stands_at_every_k_and_leaves_the_shared_model_alone(pixels):
    shared, correction = built_in_model(pixels), drawn("0", "O")
    model = corrected(shared, correction)
    answers = read_digits(model, correction, [1, 3, 9])
    assert [answers.labels(k) for k in (1, 3, 9)] == [["O"]] * 3
    assert results_of(answers.predictions(3)) is None
    why = explain_digit(model, correction)
    assert (why.answer, why.voters["label"].tolist(), why.distances[0]) == ("O", ["O", "0", "0"], 0)
    assert "You corrected this one" in repr(why)
    assert read_digits(shared, correction, [1]).labels(1) == ["0"]


def test_correcting_again_replaces_the_label():
    assert labels_of(updated(updated(drawn("7", "1"), drawn("2", "2")), drawn("7", "7"))) == ["2", "7"]
    model = corrected(corrected(built_in_model(), drawn("7", "x")), drawn("7", "y"))
    assert (labels_of(corrections_of(model)), model.training.classes[10:]) == (["y"], ("y",))


@pytest.mark.parametrize("name", ["1_answer.jpg", "0_1.png", "5_12.png", "photo.png"])
def test_a_name_never_changes_what_is_read(name):
    data = saved(page(["05"]))
    assert (read_text(data, name), labels_of(load(data, name).digits)) == ("05", ["", ""])


def test_in_a_test_a_character_that_is_cut_in_two_is_an_error():
    pictures = {f"{digit}_1.png": saved(page([digit])) for digit in "234"} | {"5_1.png": saved(page(["55"]))}
    loaded = load(zipped(pictures), "a.zip")
    results = results_of(read_digits(built_in_model(), loaded.digits).predictions(3, loaded.split_rows))
    assert (results.errors, results.tested) == (1, 4)


def test_numbers_that_stand_apart_get_a_space():
    assert read_text(with_gap()) == "12 34\n56"


def test_word_labels_get_spaces():
    own = {
        f"{label}/{pen}.png": saved(page([digit], pen=pen))
        for label, digit in [("ring", "0"), ("hook", "7")]
        for pen in (4, 6)
    }
    assert read_text(saved(page(["707"])), model=train(zipped(own))) == "hook ring hook"


@pytest.mark.parametrize(
    ("removed", "text"), [({2}, "12 4\n56"), ({1}, "1 34\n56"), ({0, 1}, "34\n56"), ({0, 1, 2, 3}, "56")]
)
def test_removing_marks_keeps_the_gaps_and_lines_of_the_rest(removed, text):
    (file,), model = chosen_files("a.png", with_gap()), built_in_model()
    loaded = load_inputs(
        [file], "a.png", (), cutter(model.training), {file: Edit(removed=frozenset(removed))}
    )
    assert next(readings(loaded, read_digits(model, loaded.digits).labels(3))).text == text


@pytest.mark.parametrize("names", ["1", "17", "0123456789"])
def test_the_map_places_an_example_on_its_own_point(names):
    examples = joined(*(drawn(name, name) for name in names))
    layout = digit_map(Model.fit(examples, SETTINGS))
    assert layout.place(examples)[layout.target] == pytest.approx(layout.points, abs=1e-5)


def test_after_a_correction_few_digits_are_warped_again_and_the_answers_are_the_same(monkeypatch):
    examples, test = (built_in_digits().take(slice(first, None, step)) for first, step in [(0, 5), (1, 50)])
    model, warped = Model.fit(examples, SETTINGS), []
    read_digits(model, test)
    model, warp = corrected(model, drawn("7", "x")), reranking.warped_squares
    monkeypatch.setattr(reranking, "warped_squares", lambda *args: warped.append(len(args[0])) or warp(*args))
    again = read_digits(model, test).votes
    assert 0 < sum(warped) < len(test) / 5
    monkeypatch.setattr(reranking, "_known_squares", {})
    np.testing.assert_equal(tuple(again), tuple(read_digits(model, test).votes))
