"""Links, privacy between visitors, and names that look like markup."""

import csv
import io
import time

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Visitor, serving

SECRET = b"salary,rota,grade\n" + b"".join(
    b"%d,%d,%s\n" % (n * 7, n % 5, b"hi" if n > 15 else b"lo") for n in range(30)
)
# The addresses are another origin on this computer, and the driver blocks the requests anyway.
MARKUP = [
    "![x](http://127.0.0.1:9/a.png)",
    "<img src=//127.0.0.1:9/b.png>",
    "<a href='//127.0.0.1:9'>c</a>",
    "**bold** :red[x] $y$ %{x}",
    ":material/home: www.localhost",
    "=1+1",
]


@pytest.mark.parametrize("over_https", [True, False])
def test_copy_link_gives_the_address_even_without_the_clipboard_api(visit, over_https):
    visitor = visit("?voters=7", permissions=["clipboard-read", "clipboard-write"]).click("k = 1")
    hide = "" if over_https else "Object.defineProperty(navigator, 'clipboard', { value: undefined })"
    visitor.page.evaluate(f"window.board = navigator.clipboard; {hide}")
    visitor.page.get_by_role("button", name="Copy link").click()
    expect(visitor.page.get_by_role("button", name="Copied")).to_be_visible()
    assert visitor.page.evaluate("board.readText()") == f"{visitor.base}/?voters=1"


def test_a_hosted_table_opens_in_a_fresh_browser_with_its_typed_row_and_tuned_model(visit):
    teacher = visit("k_sweep?split=holdout&plot=2D").choose("Table", "broken.csv")
    expect(teacher.page.get_by_test_id("stAlertContentError")).to_contain_text("broken.csv")
    teacher.choose("Table", "plants.csv").click("Tune").click("Use this model").go("Explore")
    teacher.type("height", "47.5").click("2 more").choose("soil", "sand")
    assert "data=plants.csv" in teacher.page.url
    pupil = visit(teacher.page.url)
    assert pupil.screen() == teacher.screen()
    expect(pupil.main).to_contain_text("Tuned model")
    expect(pupil.page.get_by_role("textbox", name="height")).to_have_value("47.5")
    expect(pupil.main).not_to_contain_text("The link leaves out")


def test_an_upload_reaches_neither_the_link_nor_another_visitor(visit):
    owner, other = visit("explore?tab=regions"), visit("explore?tab=values")
    owner.upload("table_file", ("payroll.csv", SECRET)).choose("Across", "rota")
    expect(owner.page.get_by_text("The link leaves out your table.")).to_be_in_viewport()
    assert not any(word in owner.page.url for word in ("payroll", "salary", "rota", "grade"))

    invited = visit(owner.page.url)
    expect(invited.main).to_contain_text("made on somebody's own file")
    expect(other.nudge("Neighbours (k)", 1).main).to_contain_text("datingTestSet2.txt")
    for visitor in (other, invited):
        assert not any(word in visitor.page.content() for word in ("payroll", "salary"))
    expect(invited.upload("table_file", ("payroll.csv", SECRET)).chart("regions")).to_be_visible()


def test_names_that_look_like_markup_stay_text(visit):
    text = io.StringIO()
    rows = [[n * 3 % 17, n * 5 % 13, n % 7, MARKUP[n % 4], n % 3, MARKUP[n % 6]] for n in range(60)]
    csv.writer(text).writerows([[f"{name}." for name in MARKUP], *rows])
    file = ("![f](x) <b>.csv", text.getvalue().encode())

    def assert_inert():
        assert (
            visitor.page.locator(".st-key-frame").locator("img, a[href]:not([href^='#']), .katex").count()
            == 0
        )
        assert visitor.main.locator("strong", has_text="bold").filter(has_not_text="**").count() == 0

    visitor = visit("explore").upload("table_file", file)
    for name in MARKUP[:4]:
        assert name in visitor.main.inner_text().replace("\u2060", "")
    assert_inert()
    for tab in ("Regions", "Values", "Test", "Predict a file"):
        visitor.click(tab)
        assert_inert()
    visitor.upload("second_file", file)
    assert_inert()
    cells = [
        cell for row in csv.reader(io.StringIO(visitor.download("Download (CSV)").decode())) for cell in row
    ]
    assert any("=1+1" in cell for cell in cells)
    assert not any(cell.startswith("=") for cell in cells)
    visitor.go("k sweep")
    assert_inert()


def test_an_upload_is_freed_after_its_visitor_leaves(browser):
    large = b"x,y,class\n" + b"".join(b"%d,%d,%d\n" % (n % 991, n % 983, n % 2) for n in range(300_000))
    env = {"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "1", "KNN_MAX_MEMORY_MB": "60"}
    with serving(env=env) as server:
        first, second = (Visitor(browser, server.url).open("explore?tab=values") for _ in range(2))
        expect(first.upload("table_file", ("a.csv", large)).main).to_contain_text("a.csv: 300,000 rows")
        expect(second.upload("table_file", ("b.csv", large)).main).to_contain_text("does not fit just now")
        first.close()
        deadline = time.monotonic() + 60
        while "does not fit" in second.main.inner_text() and time.monotonic() < deadline:
            second.upload("table_file", ("b.csv", large))
        expect(second.main).to_contain_text("b.csv: 300,000 rows", timeout=1)
        second.close()
