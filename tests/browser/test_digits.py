import io
import re
import zipfile

import pytest
from PIL import ImageDraw
from playwright.sync_api import expect

from knn_core.digits.bitmaps import format_bitmap
from knn_core.digits.files.labels import file_name
from knn_core.digits.sets import bitmaps_of, built_in_digits
from tests.digits.writing import on_pad, page, saved, zipped

MARKUP = ("![a](http://127.0.0.1:9/a.png)", "<img src=http://127.0.0.1:9/b>")


def draw(visitor, name):
    return visitor.draw(*on_pad(name))


def correct(visitor, label):
    visitor.page.get_by_label("Wrong? It is a").fill(label)
    return visitor.click("Correct it")


def reading(visitor):
    return visitor.page.locator(".proof .reading")


def bitmap(row):
    return format_bitmap(bitmaps_of(built_in_digits())[row])


def test_drawing_with_undo_and_clear(visit):
    visitor = visit("digits")
    expect(visitor.metric("Read as")).to_have_text("3")
    expect(draw(visitor, "4").metric("Read as")).to_have_text("4")
    expect(visitor.page.locator(".st-key-drawn_voters figure b")).to_have_text(["4"] * 3)
    expect(visitor.click("Clear").main).to_contain_text("Draw one digit")
    expect(draw(draw(visitor, "1"), "0").metric("Read as")).not_to_have_text("1")
    expect(visitor.click("Undo").metric("Read as")).to_have_text("1")


def test_drawing_by_touch_on_a_phone(visit):
    visitor = visit("digits", has_touch=True, viewport={"width": 390, "height": 844})
    canvas = visitor.page.get_by_role("img", name="Drawing pad")
    canvas.scroll_into_view_if_needed()
    pad, touch = canvas.bounding_box(), visitor.page.context.new_cdp_session(visitor.page)
    for step, (x, y) in enumerate(on_pad("2")[0]):
        point = {"x": pad["x"] + x * pad["width"], "y": pad["y"] + y * pad["height"]}
        touch.send(
            "Input.dispatchTouchEvent",
            {"type": "touchMove" if step else "touchStart", "touchPoints": [point]},
        )
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(visitor.metric("Read as")).to_have_text("2")


def test_a_correction_is_immediate_private_and_uploads_again(visit):
    visitor = correct(visit("digits"), "B")
    expect(visitor.metric("Read as")).to_have_text("B")
    saved_examples = visitor.download("Download my corrections")
    assert zipfile.ZipFile(io.BytesIO(saved_examples)).namelist() == ["corrections/B_0 (correction).txt"]

    other = visit("digits")
    expect(other.metric("Read as")).to_have_text("3")
    expect(other.upload("digit_files", ("my_digits.zip", saved_examples)).metric("Read as")).to_have_text("B")
    expect(other.main).to_contain_text("from the built-in set and 1 correction of yours")
    other.click("Your corrections").page.get_by_title("Remove this correction").click()
    expect(other.metric("Read as")).to_have_text("3")
    expect(other.click("Undo that").metric("Read as")).to_have_text("B")


def test_a_saved_model_opens_for_another_visitor(visit):
    model = correct(visit("digits?neighbours=40"), "B").download("Save model")
    other = visit("digits").click("Open model").upload("digit_model", ("digits.knn", model))
    expect(other.metric("Read as")).to_have_text("B")
    expect(other.main).to_contain_text(re.compile(r"Neighbours \(k\)\s*40"))


def test_every_box_of_a_hundred_digits_takes_a_click_at_its_centre(visit):
    lines = ["".join(str((row + 3 * column) % 10) for column in range(10)) for row in range(10)]
    visitor = visit("digits", viewport={"width": 1280, "height": 720})
    visitor.upload("digit_files", ("page.png", saved(page(lines, height=40, pen=4))))
    expect(reading(visitor)).to_have_text("\n".join(lines))
    boxes, chosen = visitor.page.locator(".boxes button"), reading(visitor).locator("[aria-pressed=true]")
    places = boxes.evaluate_all("boxes => boxes.map(box => box.getBoundingClientRect().toJSON())")
    assert len(places) == 100 and places[0]["top"] < 220 and places[-1]["bottom"] < 720
    for row, box in enumerate(places):
        visitor.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        assert chosen.get_attribute("data-row") == str(row)
        if row % 33 == 0:
            expect(visitor.metric("Read as")).to_have_text("".join(lines)[row])
    expect(reading(correct(visitor.settle(), "x"))).to_have_text("\n".join(lines)[:-1] + "x")


def test_proofreading(visit):
    sheet = page(["42", "708"]).resize((600, 600))
    ImageDraw.Draw(sheet).line(
        [(400, 130), (480, 250), (390, 230), (490, 140), (430, 260), (440, 125)], "black", 10
    )
    visitor = visit("digits").upload("digit_files", ("a.png", saved(sheet.rotate(90, expand=True))))
    characters, chosen = reading(visitor).locator("span"), visitor.page.locator(".boxes [aria-pressed=true]")
    expect(reading(visitor.click("Rotate"))).to_contain_text("708")
    visitor.page.get_by_role("button", name="Next doubtful").click()
    expect(chosen).to_have_attribute("data-row", "2")
    expect(reading(visitor.settle().click("Remove this mark"))).to_have_text("42\n708")

    width = chosen.bounding_box()["width"]
    visitor.page.get_by_role("button", name="Zoom in").click()
    assert chosen.bounding_box()["width"] == pytest.approx(2 * width, abs=1)
    characters.nth(3).click()
    expect(visitor.metric("Read as")).to_have_text("0")
    for key in ("ArrowLeft", "1", "ArrowRight", "ArrowRight", "6", "ArrowLeft"):  # faster than the server
        visitor.page.keyboard.press(key)
    expect(reading(visitor)).to_have_text("42\n106")
    expect(visitor.settle().metric("Read as")).to_have_text("0")
    expect(chosen).to_have_attribute("data-row", "3")
    assert visitor.download("Download text") == b"42\n106\n"
    expect(visitor.click("This is one character").page.locator(".boxes button")).to_have_count(1)


def test_the_phone_photo(visit, reference):
    visitor = visit("digits").upload("digit_files", reference / "pictures" / "phone_photo.jpg")
    expect(reading(visitor)).to_have_text("05221859")
    visitor.page.locator(".boxes button").nth(5).click()
    expect(visitor.metric("Read as")).to_have_text("8")


def test_the_books_zip(visit, reference):
    visitor = visit("digits?compare=Pixels").upload("digit_files", reference / "digits.zip")
    expect(visitor.metric("Errors")).to_have_text("10 of 946")
    expect(visitor.nudge("Neighbours (k)", 2).metric("Errors")).to_have_text("18 of 946")
    visitor.nudge("Neighbours (k)", -2).click("Shapes")
    expect(visitor.metric("Error rate with pixels")).to_have_text("1.06% (10)")
    assert int(visitor.metric("Errors").inner_text().split()[0]) <= 3
    assert visitor.download("Download results").count(b"\n") == 947


def test_the_confusion_matrix_filters_the_gallery(visit):
    visitor = visit("digits?input=Files").click("Try an example zip")
    expect(visitor.metric("Errors")).to_contain_text("of 178")
    cells = visitor.chart("digit_confusion").locator(".nsewdrag").bounding_box()
    visitor.page.mouse.click(cells["x"] + 0.25 * cells["width"], cells["y"] + 0.25 * cells["height"])
    expect(visitor.settle().main).to_contain_text("In this cell")
    answers = visitor.page.locator(".st-key-mistakes .card figure:first-child b")
    expect(answers).to_contain_text(["2"] * 8)
    visitor.click("Where it lies among the examples, in 3D")
    expect(visitor.chart("digit_map")).to_contain_text("This digit")


def test_uploads_outlive_a_bad_file_and_a_change_of_page(visit):
    visitor = visit("digits").upload("digit_files", ("number.png", saved(page(["42", "708"]))))
    expect(reading(visitor)).to_have_text("42\n708")
    visitor.upload("digit_files", ("3_1.txt", b"0101\n"))
    expect(visitor.page.get_by_test_id("stAlert")).to_contain_text("3_1.txt, line 1: a bitmap's line has 32")
    expect(reading(visitor)).to_have_text("42\n708")
    expect(reading(visitor.go("Home").go("Digits"))).to_have_text("42\n708")
    expect(reading(correct(visitor, "9"))).to_have_text("92\n708")
    visitor.go("Home").page.go_back()
    visitor.settle().upload("digit_files", ("second.png", saved(page(["5"]))))
    expect(reading(visitor)).to_have_text(["92\n708", "5"])
    reading(visitor).locator("span").first.click()
    expect(visitor.page.locator(".boxes button")).to_have_count(5)
    expect(visitor.page.locator(".knn-unsaved")).to_be_visible()


def test_bitmaps_added_one_by_one_are_scored_together(visit):
    visitor = visit("digits").upload("digit_files", ("0_1.txt", bitmap(0)))
    visitor.upload("digit_files", ("5_1.txt", bitmap(600)))
    expect(visitor.metric("Errors")).to_have_text("1 of 2")


def test_a_training_set_of_ones_own(visit):
    own = zipped({"waves/a.png": saved(page(["3"])), "ring/a.png": saved(page(["0"]))})
    visitor = visit("digits").click("Training set").upload("training_examples", ("own.zip", own))
    expect(visitor.metric("Read as")).to_have_text("waves")
    visitor.page.keyboard.press("Escape")
    expect(visitor.click("Use the built-in set").metric("Read as")).to_have_text("3")


def test_a_link_carries_the_settings(visit):
    visitor = visit("digits").nudge("Neighbours (k)", 2).click("Pixels")
    other = visit(visitor.page.url)
    expect(other.main).to_contain_text(re.compile(r"Neighbours \(k\)\s*5"))
    expect(other.page.get_by_role("radio", name="Pixels")).to_be_checked()
    expect(visit("digits?neighbours=0&compare=x&input=y").metric("Read as")).to_have_text("3")


def test_names_that_look_like_markup_stay_text(visit):
    entries = {
        f"{folder}/{file_name(label, number)}": bitmap(600 * code + number + 50 * (folder == "test"))
        for folder in ("train", "test")
        for code, label in enumerate(MARKUP)
        for number in range(10)
    }
    entries[f"test/{MARKUP[0]}.txt"] = b"01" * 40
    visitor = visit("digits").upload("digit_files", ("![z](x) <b>.zip", zipped(entries)))
    expect(visitor.metric("Errors")).to_have_text("0 of 20")
    correct(visitor.click("All digits"), MARKUP[1]).click("Where it lies among the examples, in 3D")
    expect(visitor.metric("Read as")).to_contain_text("<img src=")
    expect(visitor.main.locator("img")).to_have_count(0)
