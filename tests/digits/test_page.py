import gc
import io
import json
import subprocess
import sys
import weakref
import zipfile
from urllib.parse import urlencode

import numpy as np
import pytest

import knn_core
from knn_core.digits.bitmaps import format_bitmap
from knn_core.digits.examples import example_zip
from knn_core.digits.files import loading
from knn_core.digits.files.book import book_zip
from knn_core.digits.files.sources import CORRECTIONS, TRAINING
from knn_core.digits.sets import bitmaps_of, built_in_digits, labels_of, packed_set
from knn_core.model.digits import readings
from knn_core.model.pipeline import Model
from tests.digits.mnist import grey_digits, idx
from tests.digits.writing import page, saved, zipped
from tests.ui.tab import Tab
from ui.digits import context
from ui.digits.state import Digits
from ui.uploads import Upload

PHOTO = Upload("photo.png", saved(page(["42"])))
BOOK = Upload("book.zip", example_zip())
HOOK, RING = saved(page(["7"])), saved(page(["0"]))
SIGNS = Upload("signs.zip", zipped({"hook/a.png": HOOK, "ring/a.png": RING}))
TWO_CORRECTIONS = packed_set(built_in_digits().values[:2], ["x", "y"], ["", ""])
CORRECTIONS_ZIP = Upload("my_digits.zip", book_zip({CORRECTIONS: TWO_CORRECTIONS}))


class Page(Tab):
    def __init__(self, **link):
        super().__init__(f"digits?{urlencode(link)}")

    @property
    def digits(self):
        return self.workspace.part(Digits)

    def offer(self, *uploads, purpose=None):
        self.digits.offer(uploads, purpose)
        return self.run()

    def click(self, label):
        next(button for button in self.app.button if button.label.replace("\\", "") == label).click()
        return self.run()

    def correct(self, label):
        self.app.text_input[0].set_value(label)
        return self.click("Correct it")

    def kept(self, slot):
        return self.app.session_state["memo"][slot][1]

    @property
    def status(self):
        return next(each.value for each in self.app.caption if each.value.startswith("Trained on")).replace(
            "\\", ""
        )

    @property
    def texts(self):
        pixels, k = (self.workspace.choices.text(*choice) for choice in [("compare", ""), ("neighbours", 3)])
        labels = self.kept(f"digits.files.{pixels == 'pixels'}").labels(int(k))
        return [reading.text for reading in readings(self.digits.loaded(), labels)]

    @property
    def corrections(self):
        return labels_of(self.digits.training.corrections)

    @property
    def is_unsaved(self):
        return any(held.unsaved for held in self.workspace.private.values())


def bitmap_files(rows):
    digits = built_in_digits().take(rows)
    return [
        Upload(f"{label}_{rows.start + number}.txt", format_bitmap(bitmap))
        for number, (label, bitmap) in enumerate(zip(labels_of(digits), bitmaps_of(digits), strict=True))
    ]


def test_moving_k_neither_answers_nor_reads_again(monkeypatch):
    shown = Page().offer(PHOTO)
    monkeypatch.delattr(context, "read_digits")
    monkeypatch.delattr(loading, "_Loader")
    shown.app.slider[0].set_value(9)
    assert shown.run().texts == ["42"]


def test_a_link_may_hold_a_k_beyond_the_usual_slider():
    assert Page(neighbours="40").app.slider[0].value == 40


def test_a_link_made_on_an_upload_says_so():
    assert "made on somebody's own handwriting" in Tab(Page().offer(PHOTO).link).text


def test_a_damaged_zip_changes_nothing():
    shown = Page().offer(BOOK)
    before = (shown.digits.training, shown.texts)
    shown.offer(Upload("cut.zip", BOOK.data[:-30]))
    assert (shown.digits.training, shown.texts) == before
    assert "is not a zip file" in shown.app.error[0].value


def test_a_name_becomes_a_label_once_the_training_set_has_that_class():
    shown = Page().offer(Upload("hook_1.png", HOOK))
    assert labels_of(shown.digits.loaded().digits) == [""]
    assert labels_of(shown.offer(SIGNS, purpose=TRAINING).digits.loaded().digits) == ["hook"]
    assert shown.status.endswith("Labels: hook\xa0(1), ring\xa0(1).")


def test_examples_add_up_across_a_change_of_page_and_come_out_one_at_a_time():
    shown = Page().offer(*bitmap_files(slice(0, 4900, 100)), purpose=TRAINING)
    shown.go("").go("digits")
    assert shown.offer(Upload("7_1.png", HOOK), purpose=TRAINING).status.startswith("Trained on 50 examples")
    assert shown.click("0_0.txt").status.startswith("Trained on 49 examples")


def test_a_set_that_was_put_away_is_not_mixed_with_the_next_nor_lost():
    shown = Page().offer(SIGNS, purpose=TRAINING).click("Use the built-in set")
    shown.offer(*bitmap_files(slice(0, 3000, 1000)), purpose=TRAINING)
    assert shown.status.startswith("Trained on 3 examples from 3 files")
    assert shown.click("Use signs.zip").status.startswith("Trained on 2 examples")


def test_a_photo_after_the_books_zip_is_read_with_the_built_in_set_unless_asked():
    shown = Page().offer(BOOK)
    assert (shown.status[:23], len(shown.texts)) == ("Trained on 534 examples", 178)
    assert (shown.offer(PHOTO).texts, shown.status) == (
        ["42"],
        "Trained on 7,117 examples from the built-in set.",
    )
    assert (len(shown.click("Use book.zip").texts), shown.status[:23]) == (179, "Trained on 534 examples")
    assert shown.offer(Upload("b.png", RING)).status.startswith("Trained on 534 examples")


def test_a_zip_of_other_signs_stays_in_use():
    pair = zipped({"train/hook/a.png": HOOK, "train/ring/a.png": RING, "test/ring/a.png": RING})
    shown = Page(neighbours="1").offer(Upload("pair.zip", pair))
    assert shown.offer(Upload("new.png", HOOK)).texts == ["hook"]
    assert shown.click("Read its test folder").texts == ["ring", "hook"]
    assert shown.offer(Upload("again.zip", pair)).texts == ["ring"]
    assert shown.click("Read them too").texts == ["ring", "hook"]


def test_a_set_can_be_built_one_label_at_a_time():
    shown = Page().offer(Upload("hook_1.png", HOOK), purpose=TRAINING)
    assert "Add examples of another label" in shown.status
    assert shown.offer(Upload("ring_1.png", RING), purpose=TRAINING).digits.training.classes == (
        "hook",
        "ring",
    )


def test_pictures_are_cut_again_by_the_next_training_set(monkeypatch):
    shown, cut_by = Page().offer(PHOTO).offer(SIGNS, purpose=TRAINING).click("Use the built-in set"), []
    examples = shown.digits.sets[1].examples
    cut = examples.cut
    monkeypatch.setattr(examples, "cut", lambda file, edit: cut_by.append(file.name) or cut(file, edit))
    shown.click("Use signs.zip")
    assert cut_by == [PHOTO.name]


def test_photos_add_up_and_each_can_be_closed():
    shown = Page().offer(PHOTO).offer(Upload("b.png", HOOK)).offer(Upload("c.png", RING))
    assert (shown.texts, shown.app.metric[0].value) == (["42", "7", "0"], "0")
    assert shown.click("b.png").texts == ["42", "0"]


def test_a_closed_or_refused_file_is_freed():
    shown, blank = Page(), saved(page(["1"], ink=(245, 243, 235)))
    opened = []
    for data in (PHOTO.data, blank):
        shown.digits.offer([Upload("a.zip", zipped({"a.png": data}))])
        opened.append(weakref.ref(shown.digits.waiting[0].opened[0][0].files[0].archive))
        shown.run()
    shown.click("a.zip").run()
    gc.collect()
    assert [archive() for archive in opened] == [None, None]


def test_a_file_of_labels_may_follow_its_images():
    shown = Page().offer(Upload("t10k-images-idx3-ubyte", idx(grey_digits("27"))))
    assert shown.offer(Upload("t10k-labels-idx1-ubyte", idx(np.uint8([2, 1])))).metric("Errors") == "1 of 2"


def test_closing_a_corrections_zip_removes_its_corrections_alone():
    shown = Page().offer(PHOTO).correct("9").offer(CORRECTIONS_ZIP)
    assert shown.corrections == ["9", "x", "y"]
    assert (shown.click("my_digits.zip").corrections, shown.texts) == (["9"], ["92"])


def test_corrections_belong_to_their_training_set():
    shown = Page().correct("B").offer(SIGNS, purpose=TRAINING)
    assert shown.corrections == []
    assert shown.correct("C").click("Use the built-in set").corrections == ["B"]
    assert shown.click("signs.zip").click("Undo that").corrections == ["C"]


def test_forgetting_can_be_undone():
    shown = Page().offer(CORRECTIONS_ZIP).correct("B")
    assert (shown.click("Forget them").corrections, shown.app.metric[0].value) == ([], "3")
    assert (shown.click("Undo that").corrections, shown.app.metric[0].value) == (["x", "y", "B"], "B")


def test_unpacked_corrections_restore():
    archive = zipfile.ZipFile(io.BytesIO(CORRECTIONS_ZIP.data))
    shown = Page().offer(*(Upload(name.split("/")[1], archive.read(name)) for name in archive.namelist()))
    assert (shown.corrections, shown.digits.inputs) == (["x", "y"], ())


def test_only_unsaved_work_holds_the_visitor_back():
    assert not Page().offer(CORRECTIONS_ZIP).is_unsaved
    assert not Page(input="files").click("Try an example zip").is_unsaved
    assert Page().correct("B").is_unsaved
    assert Page().offer(SIGNS, purpose=TRAINING).is_unsaved
    shown = Page().offer(PHOTO)
    assert (shown.is_unsaved, shown.click("photo.png").is_unsaved) == (True, False)


def test_rotating_removing_and_one_character():
    shown = Page().offer(Upload("a.png", saved(page(["427"]).rotate(90, expand=True))))
    assert shown.click("Rotate").texts == ["427"]
    assert shown.click("Remove this mark").texts == ["27"]
    assert shown.click("Bring back 1 mark").texts == ["427"]
    shown.app.checkbox[0].check()
    assert len(shown.run().digits.loaded().digits) == 1


def test_the_sweep_takes_the_visitors_digits_and_hands_back_its_model():
    shown = Page(sweep="digits", digits_metric="manhattan").offer(BOOK).correct("x").go("k_sweep")
    assert "535 examples from book.zip, and 177 to test on" in shown.text
    errors = shown.metric("Errors")
    next(button for button in shown.app.button if button.label.startswith("Use ")).click()
    assert "Manhattan" in shown.run().go("digits").text
    assert shown.metric("Errors") == errors


def test_a_model_of_a_table_is_sent_to_its_own_page():
    data = knn_core.fit({"x": [0.5, 1.5, 2.5, 3.5], "y": list("abab")}, target="y").to_bytes()
    assert "open it on the Explore page" in Page().offer(Upload("a.knn", data)).app.error[0].value


@pytest.mark.parametrize(
    "link",
    [{}, {"compare": "pixels", "neighbours": "5", "reader_metric": "manhattan"}],
    ids=["plain", "tuned"],
)
def test_the_page_the_command_and_python_agree_before_and_after_saving(tmp_path, link):
    photo, path = tmp_path / "a.png", tmp_path / "digits.knn"
    photo.write_bytes(saved(page(["0123456789"])))
    shown = Page(**link).offer(Upload(photo.name, photo.read_bytes())).correct("ring")
    (text,) = shown.texts
    assert text.startswith("ring ")
    model = next(iter(shown.kept("digits.explanations").values())).model
    assert model.predict(photo).tolist() == [text]
    model.save(path)

    reopened = (
        Page().offer(Upload(photo.name, photo.read_bytes())).offer(Upload(path.name, path.read_bytes()))
    )
    assert (reopened.texts, reopened.corrections) == ([text], ["ring"])
    assert link.items() <= {key: value for key, (value,) in reopened.workspace.link.items()}.items()
    assert Model.from_bytes(path.read_bytes(), "").predict(photo).tolist() == [text]
    if not link:
        command = [sys.executable, "-m", "knn_core", "digits", "--json", "-m", path, photo]
        assert json.loads(subprocess.check_output(command))["readings"][0]["text"] == text


def test_examples_of_new_characters_in_the_main_uploader_can_be_trained_on():
    shown = Page().offer(PHOTO, SIGNS).click("Train on them")
    assert shown.status.startswith("Trained on 2 examples from signs.zip")
    assert [source.name for source in shown.digits.inputs] == ["photo.png"]
    assert "Train on them" not in [button.label for button in shown.app.button]


@pytest.mark.parametrize("names", [("small_4.png", "noisy_6.png"), ("7_1.png", "0_1.png")])
def test_ordinary_names_are_not_taken_for_new_characters(names):
    shown = Page().offer(*map(Upload, names, (HOOK, RING)))
    assert "Train on them" not in [button.label for button in shown.app.button]


def test_a_score_on_training_examples_says_so():
    shown = Page().offer(SIGNS, purpose=TRAINING).offer(SIGNS)
    assert "the training set holds 2 of these 2" in shown.text
    assert "flatters" not in Page().offer(BOOK).text


def test_many_unreadable_files_do_not_push_the_result_off_the_screen():
    broken = {f"{number}.png": b"not a picture" for number in range(9)}
    shown = Page().offer(Upload("many.zip", zipped(broken | {"good.png": HOOK})))
    assert shown.app.warning[0].value.count(".png") == 1
    assert "8.png" in shown.text


def test_a_new_training_set_says_what_to_do_next():
    assert "Trained on signs.zip. Now upload" in Page().offer(SIGNS).click("Train on them").text
