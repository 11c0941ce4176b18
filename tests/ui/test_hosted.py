"""The tables and models in a host's folder."""

import pytest

from tests.ui.samples import plants
from tests.ui.tab import Tab
from ui.tables import catalogue, source


def test_a_hosted_table_is_listed_linked_by_name_and_read_once_for_all(folder, monkeypatch):
    (folder / "Week 1.csv").write_bytes(plants())
    (folder / "README.md").write_text("Tables for the course")
    first = Tab("explore")
    assert first.control("Table").options[:2] == ["Week 1.csv", "Dating"]
    assert first.set("Table", "Week 1.csv").link == "explore?data=Week+1.csv"
    monkeypatch.delattr(source, "parse")
    second = Tab(first.link)
    assert second.screen() == first.screen()
    assert "a number to predict" in second.set("Column to predict", "height").text
    assert "2 classes" in first.run().text


def test_a_replaced_file_is_read_again(folder):
    (folder / "t.csv").write_bytes(plants(30))
    tab = Tab("explore?data=t.csv&tab=values")
    (folder / "t.csv").write_bytes(plants(40))
    assert "t.csv: 40 rows" in tab.run().text


def test_a_hosted_model_opens_with_its_own_settings(folder):
    made = Tab("explore?data=wine&k=4&metric=manhattan&positive=class_1&threshold=0.25")
    (folder / "wine.knn").write_bytes(made.download("Save model"))
    tab = Tab("explore?data=wine.knn")
    assert [tab.control(label).value for label in ("Neighbours (k)", "Distance", "Threshold")] == [
        4,
        "manhattan",
        25,
    ]
    assert Tab(tab.set("Neighbours (k)", 10).set("Distance", "euclidean").link).screen() == tab.screen()


@pytest.mark.parametrize("name", ["../secret.csv", "sub/inner.csv", "{folder}/../secret.csv", ".hidden.csv"])
def test_a_link_names_only_what_is_listed(tmp_path, monkeypatch, name):
    (tmp_path / "tables" / "sub").mkdir(parents=True)
    monkeypatch.setenv("KNN_TABLES", str(tmp_path / "tables"))
    for path in ("secret.csv", "tables/sub/inner.csv", "tables/.hidden.csv"):
        (tmp_path / path).write_bytes(plants())
    tab = Tab(f"explore?tab=values&data={name.format(folder=tmp_path / 'tables')}")
    assert "that is not here" in tab.text
    assert "datingTestSet2.txt: 1,000 rows" in tab.text


def test_a_bad_file_is_reported_and_stops_nothing(folder, caplog, monkeypatch):
    monkeypatch.setenv("KNN_MAX_UPLOAD_MB", "1")
    (folder / "bad.csv").write_bytes(b"\x00\x01\x02")
    (folder / "huge.csv").write_bytes(b"1,2\n" * 300_000)
    (folder / "good.csv").write_bytes(plants())
    catalogue.read_hosted()
    assert "bad.csv" in caplog.text
    assert "huge.csv is over the limit" in caplog.text
    tab = Tab("explore?tab=values")
    for name in ("bad.csv", "huge.csv"):
        assert name in tab.set("Table", name).app.error[0].value
        assert str(folder) not in tab.text
    assert "good.csv: 120 rows" in tab.set("Table", "good.csv").text
