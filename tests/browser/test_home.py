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
    assert visit(visitor.settle().page.url).screen() == visitor.screen()


@pytest.mark.parametrize("path", ["", "explore", "digits", "k_sweep"])
def test_the_result_comes_first_on_a_laptop_and_on_a_phone(visit, path):
    visitor = visit(path, viewport={"width": 1280, "height": 720})
    picture = visitor.page.locator(".knn-plot").or_(visitor.page.get_by_role("img", name="Drawing pad")).first
    box = picture.bounding_box()
    assert box["y"] <= 220
    assert box["y"] + box["height"] <= 720
    expect(visitor.page.get_by_role("heading", level=1)).to_be_in_viewport()
    expect(visitor.page.get_by_role("button", name="Copy link")).to_be_in_viewport()
    if path:
        expect(visitor.page.get_by_test_id("stFileUploaderDropzone").first).to_be_in_viewport(ratio=1)

    visitor.page.set_viewport_size({"width": 375, "height": 667})
    expect(picture).to_be_in_viewport(ratio=0.3)
    for link in visitor.page.locator(".st-key-menu a").all():
        expect(link).to_be_in_viewport(ratio=1)
    assert visitor.settle().main.evaluate("main => main.scrollWidth <= main.clientWidth")


def test_a_link_opens_its_page_on_a_fresh_server(visit):
    with serving(env={"STREAMLIT_SERVER_FILE_WATCHER_TYPE": "auto"}) as fresh:  # as on Community Cloud
        visitor = visit("k_sweep?data=iris", base=fresh.url)
        expect(visitor.page).to_have_title("k sweep · kNN Workbench")
        expect(visitor.page.locator(".st-key-menu a")).to_have_count(4)
        expect(visitor.main).to_contain_text("iris.csv: 150 rows")
