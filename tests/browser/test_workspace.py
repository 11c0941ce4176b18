"""The pages keep a visitor's work, and the address always opens what the screen shows."""

import random
import re

import pytest
from playwright.sync_api import expect

from tests.ui.samples import plants


def assert_is_its_link(visit, visitor):
    other = visit(visitor.settle().page.url)
    assert other.screen() == visitor.screen(), visitor.page.url


@pytest.mark.parametrize("uploaded", [False, True])
def test_back_returns_to_the_same_view_in_one_press(visit, uploaded):
    visitor = visit("?plot=2D").go("Explore")
    if uploaded:
        visitor.upload("table_file", ("mine.csv", plants()))
    else:
        visitor.choose("Table", "Iris")
    screen, link = visitor.nudge("Neighbours (k)", -3).screen(), visitor.page.url
    assert "k=7" in link
    assert (visitor.go("k sweep").back().screen(), visitor.page.url) == (screen, link)
    expect(visitor.back().page).to_have_title("Home · kNN Workbench")
    visitor.page.go_forward()
    assert visitor.settle().screen() == screen


def test_use_this_model_hands_over_what_is_shown_and_replaces_an_earlier_one(visit):
    visitor = visit("k_sweep?split=holdout&held_share=40&tab=test&plot=2D&look=3")
    visitor.upload("table_file", ("few.csv", plants(90)))
    plain, tuned = visitor.metric("Errors").inner_text(), visitor.click("Tune").metric("Errors").inner_text()
    assert tuned != plain
    expect(visitor.click("Use this model").go("Explore").metric("Errors")).to_have_text(tuned)

    # On a handful of training rows no search can be ahead of the plain settings.
    visitor.go("k sweep").click("Settings")
    share = visitor.page.get_by_role("spinbutton", name="Share to test")
    share.fill("90")
    share.press("Enter")
    expect(visitor.settle().escape().main).to_contain_text("kept the plain settings")
    expect(visitor.click("Use this model").go("Explore").main).not_to_contain_text("Tuned model")


def test_tuning_names_one_k(visit):
    visitor = visit("k_sweep?data=plants.csv&split=holdout&ks=4-6&tune=true")
    k = int(re.search(r"Tuning chose k = (\d+)", visitor.main.inner_text())[1])
    star = "chart => [chart.data.at(-1).x[0], chart.layout.xaxis.range]"
    starred, (first, last) = visitor.chart("curve").evaluate(star)
    assert first < starred == k < last
    expect(visitor.page.get_by_role("combobox", name="Look at k")).to_have_value(f"{k} ★")


def test_an_axis_outlasts_another_table(visit):
    visitor = visit("explore?data=wine&plot=2D").click("Axes").choose("x axis", "hue").escape()
    visitor.choose("Table", "Iris").choose("Table", "Wine")
    expect(visitor.chart("rows").locator(".xtitle")).to_have_text("hue")
    assert_is_its_link(visit, visitor)


def test_the_k_looked_at_outlasts_narrower_ks(visit):
    visitor = visit("k_sweep?data=iris&look=15").type("Values of k", "1 to 5").type("Values of k", "1–25")
    expect(visitor.page.get_by_role("combobox", name="Look at k")).to_have_value("15")
    assert_is_its_link(visit, visitor)


def test_a_large_k_reaches_the_digits_page_and_its_link(visit):
    visitor = visit("k_sweep?sweep=digits&compare=pixels&digits_split=holdout&ks=40").click("Use this model")
    for each in (visitor.go("Digits"), visit(visitor.page.url)):
        expect(each.page.get_by_role("slider", name="Neighbours (k)")).to_have_value("40")


def test_a_removed_upload_is_no_longer_used_even_after_a_change_of_page(visit):
    visitor = visit("explore?tab=values").upload("table_file", ("mine.csv", plants())).go("k sweep")
    visitor.page.get_by_role("button", name="mine.csv").click()
    expect(visitor.main).to_contain_text("datingTestSet2.txt")
    expect(visitor.settle().go("Explore").main).not_to_contain_text(
        re.compile("mine.csv|Your data|leaves out")
    )


def test_the_settings_in_force_are_in_view(visit):
    visitor = visit("explore?tab=test&plot=2D&k=4", viewport={"width": 1280, "height": 720})
    visitor.click("Settings").click("Unscaled").escape().click("Textbook")
    expect(visitor.metric("Errors")).to_have_text("109 of 500")
    expect(visitor.page.get_by_text(re.compile("Tested by.*no scaling"))).to_be_in_viewport()
    expect(visitor.main).not_to_contain_text("scale on all rows")


def test_leaving_asks_first_until_the_work_is_saved(visit):
    visitor, asked = visit("explore?tab=values"), []
    visitor.page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    visitor.upload("table_file", ("mine.csv", plants())).go("Home")
    with visitor.page.expect_event("dialog"):
        visitor.page.evaluate("setTimeout(() => location.reload())")
    expect(visitor.go("Explore").main).to_contain_text("mine.csv: 120 rows")

    saved = visitor.nudge("Neighbours (k)", -3).download("Save model")
    expect(visitor.page.get_by_text("holds every training row").first).to_be_visible()
    visitor.settle().page.reload()
    assert asked == ["beforeunload"]
    expect(visitor.settle().upload("table_file", ("mine.knn", saved)).main).to_contain_text(
        "mine.knn: 120 rows"
    )
    expect(visitor.page.get_by_role("slider", name="Neighbours (k)")).to_have_value("7")


def _moves(visitor, chance):
    """What a visitor can do from here."""
    title, page = visitor.page.title().partition(" · ")[0], visitor.page
    moves = [lambda: visitor.go(chance.choice(["Home", "Explore", "k sweep"]))] * 2
    if page.evaluate("navigation.canGoBack"):
        moves += [visitor.back] * 2
    if title == "Home":
        return [*moves, lambda: visitor.click(chance.choice(["k = 1", "k = 5"]))]
    options = page.locator(
        "[role=tab], [data-testid=stButtonGroup] button[aria-checked], [data-testid=stCheckbox] label"
    )
    options = options.locator("visible=true").filter(has_not_text=re.compile("Digits|3D|PCA"))
    setting = chance.choice(["Manhattan", "Euclidean", "By distance", "Standard"])
    moves += [lambda: options.nth(chance.randrange(options.count())).click()] * 4
    moves += [
        lambda: visitor.choose("Table", chance.choice(["Iris", "Wine", "plants.csv"])),
        lambda: visitor.click("Settings").click(setting).escape(),
    ]
    if title == "Explore":
        return [*moves, lambda: visitor.nudge("Neighbours (k)", chance.choice([-2, 3]))]
    return [
        *moves,
        lambda: visitor.type("Values of k", chance.choice(["3-9", "1 to 40"])),
        lambda: visitor.choose("Test by", chance.choice(["Hold-out", "Textbook"])),
        lambda: visitor.click("Use this model"),
    ]


def test_after_a_random_walk_the_screen_is_what_its_link_opens(visit):
    chance, visitor = random.Random(0), visit("?data=iris&plot=2D").go("Explore")
    for _ in range(2):
        for _ in range(7):
            chance.choice(_moves(visitor, chance))()
            visitor.settle()
        visitor.go("Explore" if "k_sweep" in visitor.page.url else "k sweep")
        chance.choice(_moves(visitor, chance))()
        if visitor.settle().page.evaluate("navigation.canGoBack"):
            visitor.back()
        assert_is_its_link(visit, visitor)
