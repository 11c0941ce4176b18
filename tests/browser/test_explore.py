import io

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from knn_core.runtime.paths import DATA

DATING = (DATA / "datingTestSet2.txt").read_bytes()


def camera(chart):
    """Where it comes to rest: it glides on after a drag, for longer on a busy machine."""
    return chart.evaluate("""async chart => {
      const eye = () => chart._fullLayout.scene._scene.getCamera().eye;
      for (let before = eye(); ; before = eye()) {
        await new Promise(done => setTimeout(done, 300));
        await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
        const now = eye();
        if (Math.hypot(now.x - before.x, now.y - before.y, now.z - before.z) < 1e-4) return now;
      }
    }""")


def click_a_point(visitor, chart):
    """Move over the 3D view until a point's label shows, and click there."""
    chart.scroll_into_view_if_needed()
    box = chart.bounding_box()
    for step in range(400):
        x = box["x"] + box["width"] / 2 + (step % 20 - 10) * 12
        y = box["y"] + box["height"] / 2 + (step // 20 + 1) // 2 * (-1) ** (step // 20) * 12
        visitor.page.mouse.move(x, y)
        visitor.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        if chart.locator(".hovertext").count():
            visitor.page.mouse.click(x, y, delay=60)
            return visitor.settle()
    raise AssertionError("no point under the mouse")


def test_an_uploaded_dating_file_gives_the_textbook_figures(visit):
    visitor = visit("explore?plot=2D&k=4")
    expect(visitor.page.get_by_test_id("stFileUploaderDropzone")).to_be_in_viewport()
    visitor.upload("table_file", ("mine.txt", DATING.replace(b"\t", b"  "))).click("Test").click("Textbook")
    expect(visitor.main).to_contain_text("mine.txt: 1,000 rows, 3 features, 3 classes")
    for errors in (31, 30, 30, 33, 32):
        expect(visitor.metric("Errors")).to_have_text(f"{errors} of 500")
        visitor.nudge("Neighbours (k)", 4)


def test_a_typed_person_is_answered_and_an_odd_one_is_doubted(visit):
    visitor = visit("explore?plot=2D")
    visitor.type("flight miles per year", "80000")
    expect(visitor.metric("Answer")).to_have_text("didntLike")
    expect(visitor.main).not_to_contain_text("unlike the training rows")
    visitor.type("flight miles per year", "900,000")
    expect(visitor.main).to_contain_text("unlike the training rows")
    expect(visitor.main).to_contain_text("Outside the training range: flight miles per year")


def test_a_malformed_file_is_named_and_the_earlier_data_stays(visit):
    visitor = visit("explore?plot=2D").upload("table_file", ("good.txt", DATING))
    visitor.upload("table_file", ("bad.csv", b'a,b,class\n1,2,x\n"3,4,y\n\x00\x01\x02'))
    expect(visitor.page.get_by_test_id("stAlertContentError")).to_contain_text("bad.csv")
    expect(visitor.main).to_contain_text("Still using good.txt: 1,000 rows")
    expect(visitor.metric("Answer")).to_have_text("largeDoses")


def test_a_file_refused_for_its_guessed_target_loads_once_another_is_chosen(visit):
    visitor = visit("explore?plot=2D").upload(
        "table_file", ("t.csv", b"kind,size,class\nA,1,x\nA,2,x\nB,8,x\nB,9,x\n")
    )
    expect(visitor.page.get_by_test_id("stAlertContentError")).to_contain_text("t.csv")
    expect(visitor.choose("Column to predict", "kind").main).to_contain_text("t.csv: 4 rows")


def test_the_camera_stays_when_k_or_the_point_changes(visit):
    visitor = visit("explore")
    chart, mouse = visitor.chart("rows"), visitor.page.mouse
    start, box = camera(chart), chart.bounding_box()
    mouse.move(box["x"] + box["width"] / 2, box["y"] + 250)
    mouse.down()
    mouse.move(box["x"] + box["width"] / 2 + 120, box["y"] + 280, steps=6)
    mouse.up()
    visitor.settle()
    turned = camera(chart)
    assert abs(turned["x"] - start["x"]) > 0.2
    expect(visitor.main).not_to_contain_text("of the file")  # a drag is no click

    visitor.nudge("Neighbours (k)", 1)
    click_a_point(visitor, chart)
    expect(visitor.main).to_contain_text("answered without its own vote")
    assert np.allclose(list(camera(chart).values()), list(turned.values()), atol=0.02)


def test_a_confusion_cell_lists_and_lights_its_rows(visit):
    visitor = visit("explore?plot=2D&tab=Test&held_out=Textbook&k=4")
    cell = visitor.chart("test_confusion").locator(".heatmap-label text").nth(1)
    count = int(cell.text_content())
    box = cell.bounding_box()
    visitor.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(visitor.main).to_contain_text(f"{count} rows. Tick one")
    visitor.settle()
    lit = "chart => chart._fullData.find(trace => trace.name === 'in the chosen cell').x.length"
    assert visitor.chart("test_rows").evaluate(lit) == count > 0


def test_titanic_from_upload_to_explanation_and_download(visit, reference):
    titanic = reference / "tables" / "titanic.csv"
    visitor = visit("explore").upload("table_file", titanic)
    expect(visitor.main).to_contain_text("titanic.csv: 891 rows")
    click_a_point(visitor, visitor.chart("rows"))
    for words in (
        "answered without its own vote",
        "voters ·",
        "If a value were typical",
        "The answer at every k",
    ):
        expect(visitor.main).to_contain_text(words)

    passengers = pd.read_csv(titanic).head(50)
    unanswered = passengers.drop(columns="survived").to_csv(index=False).encode()
    visitor.click("Predict a file").upload("second_file", ("new.csv", unanswered))
    answers = pd.read_csv(io.BytesIO(visitor.download("Download (CSV)")))
    probabilities = ["probability of 0", "probability of 1"]
    assert list(answers) == [*passengers.columns[1:], "predicted", "vote share", "flag", *probabilities]
    assert answers["name"].tolist() == passengers["name"].tolist()
    assert (answers["predicted"] == passengers["survived"]).mean() > 0.7


def test_pasted_data_and_settings_follow_the_visitor(visit):
    visitor = visit("explore?plot=2D&metric=Manhattan&k=3").click("Paste")
    rows = "\n".join(f"{size}\t{size % 3}\t{'small' if size < 15 else 'big'}" for size in range(2, 60, 2))
    visitor.page.get_by_role("textbox", name="Rows copied").fill(rows)
    visitor.click("Use this text").page.keyboard.press("Escape")
    expect(visitor.go("k sweep").main).to_contain_text("pasted text: 29 rows")
    expect(visitor.go("Home").go("Explore").main).to_contain_text("pasted text: 29 rows")
    assert "metric=manhattan" in visitor.page.url
    assert "k=3" in visitor.page.url


def test_a_clicked_test_row_is_announced_and_outlasts_a_change_of_settings(visit):
    visitor = visit("explore?tab=Test&plot=2D&k=30&max_k=40")
    point = visitor.chart("test_rows").locator(".scatterlayer .point").first
    point.scroll_into_view_if_needed()
    box = point.bounding_box()
    visitor.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=50)
    heading = visitor.page.locator("#picked")
    line = heading.inner_text()
    visitor.settle().page.get_by_role("link", name="See why").click()
    expect(heading).to_be_in_viewport()
    visitor.nudge("Neighbours (k)", 1).click("Settings").click("Manhattan")
    expect(heading).to_have_text(line)


def test_a_number_has_one_colour_in_every_picture(visit):
    scales = """chart => chart._fullData.filter(trace => trace.type == 'heatmap' || trace.marker?.color?.map)
        .map(trace => chart._fullLayout[trace.coloraxis ?? trace.marker.coloraxis])
        .map(scale => [scale.cmin, scale.cmax])"""
    visitor = visit("explore?data=Diabetes")
    for tab, chart, coloured in (("Ask", "rows", 2), ("Test", "test_rows", 1), ("Regions", "regions", 2)):
        assert visitor.click(tab).chart(chart).evaluate(scales) == [[25, 346]] * coloured


def test_a_chosen_cell_does_not_pass_to_another_table(visit):
    visitor = visit("explore?tab=Test&plot=2D")
    box = visitor.chart("test_confusion").locator(".heatmap-label text").first.bounding_box()
    visitor.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(visitor.main).to_contain_text("Showing true")
    expect(visitor.upload("table_file", ("mine.txt", DATING)).main).not_to_contain_text("Showing true")


def test_the_preview_stays_open_while_its_guesses_are_changed(visit):
    visitor = visit("explore?tab=Values")
    visitor.click("Check how it was read").choose("First row", "column names")
    expect(visitor.main).to_contain_text("999 rows")
    expect(visitor.choose("First row", "data").main).to_contain_text("1,000 rows")


def test_a_close_up_shows_little_more_than_the_voters(visit):
    visitor = visit("explore?plot=2D")
    chart, width = visitor.chart("rows"), "chart => chart._fullLayout.xaxis.range.reduce((a, b) => b - a)"
    whole, close = (
        chart.evaluate(width),
        visitor.click("Close-up of the voters").chart("rows").evaluate(width),
    )
    assert close < whole / 2
    assert visitor.click("Close-up of the voters").chart("rows").evaluate(width) == whole


def test_a_ticked_row_is_explained_and_its_link_ticks_it(visit):
    visitor = visit("explore?data=plants.csv&tab=test&plot=2D")
    rows = visitor.page.get_by_test_id("stDataFrame").last
    rows.scroll_into_view_if_needed()
    rows.click(position={"x": 17, "y": 88})
    expect(visitor.page.locator("#picked")).to_contain_text("(P00")
    assert visit(visitor.settle().page.url).screen() == visitor.screen()


def test_a_columns_role_can_be_changed(visit):
    visitor = visit("explore?data=plants.csv&reading=true&tab=values")
    editor = visitor.page.get_by_test_id("stDataFrame").first
    editor.dblclick(position={"x": 150, "y": 122}, delay=80)
    visitor.page.get_by_role("option", name="group").click()
    expect(visitor.main).to_contain_text("5 features")
    assert "group=soil" in visitor.settle().page.url
