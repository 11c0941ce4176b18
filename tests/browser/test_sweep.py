import runpy

from playwright.sync_api import expect

from knn_core.runtime.paths import DATA

DATING = DATA / "datingTestSet2.txt"


def figures(visitor):
    """The table of figures, as a list of cells for each heading."""
    visitor.click("All figures")
    rows = visitor.page.get_by_test_id("stTable").locator("tr")
    cells = rows.evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))")
    return {heading: column for heading, *column in zip(*cells, strict=True)}


def run_exported_script(visitor, folder):
    (folder / "again.py").write_bytes(visitor.click("Take away").download("Script"))
    return runpy.run_path(folder / "again.py")["study"].text_columns()


def test_the_textbook_split_gives_the_textbook_figures(visit):
    visitor = visit("k_sweep")
    expect(visitor.main).to_contain_text("Recommended: k = ")
    visitor.upload("table_file", ("mine.txt", DATING.read_bytes()))
    expect(visitor.main).to_contain_text("mine.txt: 1,000 rows")
    assert figures(visitor.choose("Test by", "Textbook"))["errors"][3::4] == ["31", "30", "30", "33", "32"]


def test_a_link_restores_the_sweep_and_the_exported_script_repeats_it(visit, tmp_path, monkeypatch):
    first = visit("k_sweep?ks=2-6&held_share=50").choose("Test by", "First rows").click("Scaling")
    visitor = visit(first.page.url)
    shown = figures(visitor)
    assert (shown["errors"][2], shown["no scaling"][2]) == ("32", "21.8%")

    monkeypatch.chdir(tmp_path)
    assert run_exported_script(visitor, tmp_path) == shown
    expect(visitor.main).to_contain_text("-k 2-6 --first-rows 0.5 --compare scaling")
    assert visitor.download("Data") == DATING.read_bytes()
    assert b"largeDoses" in visitor.download("Report")


def test_a_click_on_the_chart_picks_a_k_for_the_explore_page(visit):
    visitor = visit("k_sweep?split=Textbook&plot=2D")
    point = visitor.chart("curve").locator(".scatterlayer .point").nth(3).bounding_box()
    visitor.page.mouse.click(point["x"] + point["width"] / 2, point["y"] + point["height"] / 2, delay=50)
    expect(visitor.metric("Errors")).to_have_text("31 of 500")
    expect(visitor.main).to_contain_text("What changes from k = 7 to k = 4")
    visitor.click("Use this model").go("Explore")
    expect(visitor.page.get_by_role("slider", name="Neighbours (k)")).to_have_value("4")


def test_the_tuned_model_goes_to_the_explore_page_and_back(visit):
    visitor = visit("k_sweep?split=Hold-out&scaling=Unscaled&plot=2D").click("Tune")
    before, after = (visitor.metric(f"{when} tuning").inner_text() for when in ("Before", "After"))
    assert float(after[:-1]) < float(before[:-1]) / 2
    visitor.click("Use this model").go("Explore")
    expect(visitor.main).to_contain_text("Tuned model")
    expect(visitor.go("k sweep").metric("Before tuning")).to_have_text(before)
    expect(visitor.click("Back to plain").main).to_contain_text("Recommended: k = ")


def test_names_stay_text_and_a_sorted_file_is_called_out(visit):
    name = "![x](/x.png) <b>bold</b>"
    rows = [f"{row + 0.5 + 50 * (row < 20)},{row % 7},{name if row < 20 else '**b**'}" for row in range(40)]
    data = "\n".join([f"{name},other,class", *rows])
    visitor = visit("k_sweep?split=First+rows").upload("table_file", ("odd.csv", data.encode()))
    expect(visitor.main).to_contain_text("sorted by class")
    expect(visitor.main).to_contain_text(f"The column '{name}' gives the target away")
    expect(visitor.main.locator("img[src*='x.png'], b")).to_have_count(0)


def test_a_separate_test_file(visit):
    lines = DATING.read_bytes().splitlines(keepends=True)
    visitor = visit("k_sweep?split=Test+file&look=4").upload(
        "table_file", ("rest.txt", b"".join(lines[500:]))
    )
    visitor.upload("second_file", ("top.txt", b"".join(lines[:500])))
    expect(visitor.metric("Errors")).to_have_text("32 of 500")


def test_the_books_digits_follow_from_the_digits_page(visit, reference, tmp_path, monkeypatch):
    visitor = visit("digits?compare=Pixels").upload("digit_files", reference / "digits.zip").go("k sweep")
    visitor.page.locator(".st-key-side").get_by_text("Digits", exact=True).click()
    shown = figures(visitor.settle())
    assert shown["errors"][0:5:2] == ["11", "10", "18"]

    monkeypatch.chdir(tmp_path)
    (tmp_path / "swept_digits.zip").write_bytes(visitor.click("Take away").download("Data"))
    assert run_exported_script(visitor, tmp_path) == shown


def test_pasted_test_rows_can_be_taken_away_with_the_script(visit, tmp_path, monkeypatch):
    visitor = visit("k_sweep?split=Test+file")
    visitor.page.locator(".st-key-result").get_by_role("button", name="Paste").click()
    visitor.page.get_by_role("textbox", name="Rows copied").fill(
        "".join(DATING.read_text().splitlines(keepends=True)[:40])
    )
    visitor.click("Use this text").page.keyboard.press("Escape")
    shown = figures(visitor)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pasted_test.txt").write_bytes(visitor.click("Take away").download("Data (pasted"))
    assert run_exported_script(visitor, tmp_path) == shown
