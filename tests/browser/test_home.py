import pytest
from playwright.sync_api import expect

from tests.browser.driver import serving


def test_the_answer_flips_with_k_and_follows_the_star(visit):
    visitor = visit()
    expect(visitor.metric("The star is")).to_have_text("Class B")
    expect(visitor.click("k = 5").metric("The star is")).to_have_text("Class A")

    square = visitor.chart("primer").locator(".nsewdrag").bounding_box()
    visitor.page.mouse.click(square["x"] + 0.8 * square["width"], square["y"] + 0.2 * square["height"])
    expect(visitor.metric("The star is")).to_have_text("Class B")


@pytest.mark.parametrize(
    ("path", "title"), [("explore", "Explore"), ("digits", "Digits"), ("k_sweep", "k sweep")]
)
def test_a_link_opens_its_page_on_a_fresh_server(visit, path, title):
    with serving() as fresh:
        visitor = visit(path, base=fresh.url)
        expect(visitor.page).to_have_title(f"{title} · kNN Workbench")
        expect(visitor.page.locator(".st-key-menu a")).to_have_count(4)
        expect(visitor.page.get_by_test_id("stMetric").first).to_be_visible()
