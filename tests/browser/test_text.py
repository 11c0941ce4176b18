import io

import pandas as pd
from playwright.sync_api import expect

CUSTOMERS = "customer_id,age,spend,city\n" + "".join(
    f"C{number:03},{20 + number},{number * 37 % 11},{('Rome', 'Oslo')[number % 2]}\n" for number in range(40)
)
BASKETS = (
    b"bread,milk\nbread,nappies,beer,eggs\nmilk,nappies,beer,cola\nbread,milk,nappies,beer\nmilk,cola,bread\n"
)


def enter(visitor, label, text):
    box = visitor.page.get_by_role("textbox", name=label)
    box.fill(text)
    box.press("Enter")
    visitor.settle()


def test_a_typed_chinese_sentence_is_classified_and_its_shared_words_are_marked(visit):
    visitor = visit("explore?data=messages&k=3")
    enter(visitor, "message", "我的快递还没有收到")
    expect(visitor.metric("Answer")).to_have_text("delivery")
    nearest = visitor.page.get_by_role("list", name="The nearest texts")
    expect(nearest.get_by_role("listitem")).to_have_count(3)
    expect(nearest.locator("mark").first).to_contain_text("快递")
    expect(nearest).to_be_in_viewport()
    expect(visitor.chart("rows")).to_be_visible()

    hostile = "<img src=x onerror=alert(1)> ![](http://example.invalid/a.png) **my parcel**"
    texts = f'text,kind\n"{hostile}",a\n' + "".join(f"This is note number {n} of many.,b\n" for n in range(5))
    visitor.upload("table_file", ("notes.csv", texts.encode()))
    enter(visitor, "text", "<img src=x> my parcel")
    expect(nearest.get_by_role("listitem").first).to_contain_text(hostile)
    expect(nearest.locator("img")).to_have_count(0)

    visitor.click("Predict a file").upload("second_file", ("new.csv", b"text\nAnother note of many.\n"))
    assert pd.read_csv(io.BytesIO(visitor.download("Download (CSV)")))["predicted"].tolist() == ["b"]


def test_a_customer_is_looked_up_by_id_and_her_neighbours_are_downloaded(visit):
    visitor = visit("explore?k=3").upload("table_file", ("customers.csv", CUSTOMERS.encode()))
    visitor.choose("Column to predict", "nothing: find similar rows")
    enter(visitor, "Look up by", "C999")
    expect(visitor.main).to_contain_text("No row has the customer_id 'C999'")
    enter(visitor, "Look up by", "c007")
    expect(visitor.main).to_contain_text("Line 9 (C007) of the file")
    enter(visitor, "Look up by", "C000")
    expect(visitor.main).to_contain_text("Line 2 (C000) of the file")
    found = pd.read_csv(io.BytesIO(visitor.download("Download (CSV)")))
    assert found["id"].tolist() == ["C000"] * 3
    assert found["neighbour"].tolist() == ["C006", "C014", "C012"]
    assert found["differences"][0] == "spend +2 and age +6"

    everyone = pd.read_csv(io.BytesIO(visitor.click("Every row").download("Download (CSV)")))
    assert len(everyone) == 120
    assert (everyone["id"] != everyone["neighbour"]).all()


def test_baskets_open_on_what_is_chosen_together(visit):
    visitor = visit("explore").upload("table_file", ("baskets.csv", BASKETS))
    expect(visitor.main).to_contain_text("Chosen together with bread")
    expect(visitor.main).to_contain_text("cosine 0.75 · 3 chose both")
    visitor.choose("Pick an item", "beer").page.keyboard.press("Escape")
    expect(visitor.main).to_contain_text("Suggestions for this basket")
    assert pd.read_csv(io.BytesIO(visitor.download("This list (CSV)")))["neighbour"][0] == "nappies"
