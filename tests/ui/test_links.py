"""The address mirrors the workspace, and opens it again."""

import random
from urllib.parse import parse_qs

import pytest

from tests.ui.samples import plants
from tests.ui.tab import Tab
from ui.widgets import Screen

# As version 0.1 (commit 2b9f464) wrote them, with the figures and the choices that it showed.
OLD_LINKS = {
    "?voters=k+%3D+5": {"The star is": "Class A", "How many neighbours vote?": 5},
    "explore?data=Iris&k=7&tab=Test&held_share=30&held_seed=4": {"Errors": "3 of 45"},
    "explore?data=Wine&metric=Manhattan&weights=By+distance&scaling=Standard&tab=Test&plot=2D&x=hue": {
        "Errors": "1 of 36",
        "Distance": "manhattan",
        "Votes": "distance",
        "Scaling": "standard",
        "View": "2D",
        "x axis": "hue",
        "y axis": "proline",
    },
    "explore?scaling=Unscaled&tab=Test&held_out=Textbook&k=4": {"Errors": "109 of 500"},
    "explore?data=Breast+cancer&k=45&max_k=60&clip=true&balanced=true&tab=Test"
    "&held_out=First+rows&plot=PCA": {
        "Errors": "9 of 114",
        "View": "PCA",
        "The slider goes up to": 60,
        "Clip new values to the training range": True,
    },
    "explore?data=Diabetes&k=3&tab=Test": {"RMSE": "67.487"},
    "explore?data=Iris&tab=Regions&across=sepal+width+%28cm%29&up=petal+width+%28cm%29": {
        "Across": "sepal width (cm)",
        "Up": "petal width (cm)",
    },
    "explore?tab=Values&values=Scaled": {"Values": "scaled"},
    "explore?tab=Predict+a+file": {"text": "Each row gets an answer"},
    "explore?data=Your+data&k=3": {"text": "somebody's own file"},
    "k_sweep?split=Textbook&look=4&view=All+figures": {"Errors": "31 of 500"},
    "k_sweep?split=Test+file": {"text": "Upload a second table"},
    "k_sweep?data=Wine&folds=5&repeats=2&held_seed=3&ks=2-9&classification_score=Macro+F1&overlay=Scaling"
    "&overlay=Votes&view=Take+away": {
        "Macro F1": "96.1%",
        "Errors": "14 of 356",
        "text": "--compare scaling --compare weights",
    },
    "k_sweep?data=Iris&split=Leave+one+out&classification_score=Balanced+error"
    "&overlay=Distance&ks=4%2C8%2C12": {
        "Balanced error": "4.0%",
        "Compare": ["metric"],
    },
    "k_sweep?data=Diabetes&split=Hold-out&held_share=40&regression_score=MAE&metric=Manhattan": {
        "MAE": "47.06"
    },
    "k_sweep?sweep=Digits&compare=Pixels&digits_split=Hold-out&digits_metric=Manhattan"
    "&digits_weights=By+distance&digits_balanced=true&digits_overlay=Votes&view=Take+away": {
        "text": "--pixels -k 1-20 --holdout 0.2 --metric manhattan "
        "--weights distance --balanced --compare weights"
    },
    "digits?neighbours=5&compare=Pixels&input=Files": {"Neighbours (k)": 5, "tab": "Files"},
}


@pytest.mark.parametrize("link", OLD_LINKS)
def test_a_link_from_the_first_release_opens_its_view(link):
    tab, expected = Tab(link), dict(OLD_LINKS[link])
    assert expected.pop("text", "") in tab.text
    shown = {each.label: each.value for each in (*tab.controls, *tab.app.metric)}
    shown["tab"] = next((each.label for each in tab.app.tabs if each.children), None)
    assert {label: shown[label] for label in expected} == expected


@pytest.mark.parametrize(
    "wrong",
    [
        "k=-4&metric=chebyshev&tab=Gone&x=salary&plot=PCA&max_k=abc&held_seed=1e99&line=0&target=salary",
        "k=nan&line=99999999999999999999999&positive=9&threshold=2&row.salary=1&decimal=x&group=salary",
        "tuned=learns:forest&header=maybe&task=x&drop=salary",
        "tuned=metric:euclidean,weights:gaussian,scaling:minmax,learns:terms",
        "tuned=metric:euclidean,weights:gaussian,scaling:minmax,learns:forest,k:0",
        "tuned=metric:euclidean,weights:gaussian,scaling:minmax,learns:forest,blend:1_nan_0_1_1",
    ],
)
def test_wrong_values_in_a_link_fall_back_to_the_defaults(wrong):
    assert Tab(f"explore?{wrong}").screen() == Tab("explore").screen()


def test_a_link_holds_nothing_of_an_upload():
    tab = Tab("explore?tab=regions").upload("table_file", "secret.csv", plants())
    tab.set("Across", "probe c").set("Class to catch", 0).set("Neighbours (k)", 4).choose(tab="ask")
    leaves_out = "leaves out your table, with its typed row and class to catch."
    assert any(leaves_out in each.proto.body for each in tab.set("height", "33").app.get("html"))
    tab.go("k_sweep").set("Column to predict", "soil").go("explore")
    assert parse_qs(tab.link.partition("?")[2]) == {"data": ["upload"], "k": ["4"], "tab": ["ask"]}

    other = Tab(tab.link)
    assert "Upload that to see the same" in other.text
    assert not other.app.metric
    assert other.upload("table_file", "secret.csv", plants()).control("Neighbours (k)").value == 4


def test_a_link_asks_for_the_second_file_that_it_leaves_out():
    link = Tab("explore?data=iris&tab=file").upload("second_file", "new.csv", b"5,3,1,0.2\n6,3,5,2\n").link
    other = Tab(link)
    assert "somebody's own second file" in other.text
    assert "somebody's" not in other.upload("second_file", "new.csv", b"5,3,1,0.2\n6,3,5,2\n").text
    assert "left_out" not in other.click("new.csv").link


@pytest.mark.parametrize("typed", ["4 8 12", "4–12", "4 to 12"])
def test_values_of_k_as_people_write_them(typed):
    tab = Tab("k_sweep?data=iris").set("Values of k", typed)
    offered = [int(label.split()[0]) for label in tab.control("Look at k").options]
    assert offered == ([4, 8, 12] if typed == "4 8 12" else list(range(4, 13)))


def _change(tab, chance):
    """Any control but those that start long work."""
    control = chance.choice(
        [each for each in tab.controls if each.label not in ("Sweep", "Repeats") and not each.form_id]
    )
    if control.type in ("slider", "number_input"):
        control.set_value(chance.randint(int(control.min), int(min(control.max, 40))))
    elif control.type == "checkbox":
        control.set_value(not control.value)
    elif control.type == "text_input":
        control.set_value(chance.choice(["3", "2-6", "", "1,5", "word"]))
    else:
        _, names = tab.workspace.part(Screen).mounted[control.key.rpartition("-")[0]].shape
        value = chance.choice(list(names))
        control.set_value([value] if isinstance(control.value, list) else value)
    tab.run()


@pytest.mark.parametrize("seed", range(2))
def test_after_any_walk_the_screen_is_what_its_link_opens(folder, seed):
    (folder / "plants.csv").write_bytes(plants())
    chance, tab = random.Random(seed), Tab("explore?data=plants.csv")
    for step in range(24):
        move = chance.random()
        if move < 0.15:
            tab.go(chance.choice(["explore", "k_sweep"]))
        elif move < 0.3:
            tab.choose(tab=chance.choice(["ask", "test", "regions", "values"]))
        else:
            _change(tab, chance)
        if step % 6 == 5:
            assert Tab(tab.link).screen() == tab.screen(), tab.link
