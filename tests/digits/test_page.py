import pytest
from streamlit.testing.v1 import AppTest

from knn_core.digits.classifier import Classifier
from knn_core.digits.examples import example_zip
from knn_core.digits.files import loading
from knn_core.runtime.paths import DASHBOARD
from tests.digits.writing import page, saved, zipped
from ui.digits.state import Upload


@pytest.fixture
def app():
    app = AppTest.from_file(str(DASHBOARD / "app.py"), default_timeout=120).run()
    return app.switch_page("pages/digits.py").run()


def upload(app, name, data, for_training=False):
    app.session_state["digits"].offer([Upload(name, data)], for_training)
    assert not app.run().exception
    return app.session_state["digits"]


def test_moving_k_neither_searches_nor_reads_again(app, monkeypatch):
    upload(app, "a.png", saved(page(["42"])))
    monkeypatch.delattr(Classifier, "answer")
    monkeypatch.delattr(Classifier, "explain")
    monkeypatch.delattr(loading, "_Loader")
    app.session_state["input"] = "Files"
    assert not app.slider(key="neighbours").set_value(9).run().exception
    assert app.code[0].value == "42"


def test_a_damaged_zip_changes_nothing(app):
    digits = upload(app, "set.zip", example_zip())
    before = (digits.training, digits.inputs)
    upload(app, "cut.zip", example_zip()[:-30])
    assert (digits.training, digits.inputs) == before
    assert "is not a zip file" in app.error[0].value


def test_a_name_becomes_a_label_once_the_training_set_has_that_class(app):
    hook = saved(page(["7"]))
    assert upload(app, "hook_1.png", hook).inputs.loaded.digits.labels == ("",)
    own = zipped({"hook/a.png": hook, "ring/a.png": saved(page(["0"]))})
    assert upload(app, "own.zip", own, for_training=True).inputs.loaded.digits.labels == ("hook",)
