"""An analyst sets a threshold or costs, saves the model and takes it to the command line."""

import io
import json

import pandas as pd
from playwright.sync_api import expect

from knn_core.cli import main


def test_costs_set_on_the_page_give_the_same_decisions_from_the_saved_model(
    visit, reference, tmp_path, capsys
):
    rows = pd.read_csv(reference / "tables" / "titanic.csv")
    rows[:700].to_csv(train := tmp_path / "titanic.csv", index=False)
    rows[700:].to_csv(new := tmp_path / "new.csv", index=False)
    visitor = visit("explore?tab=test").upload("table_file", train).choose("Class to catch", "1")
    page = visitor.page

    def caught():
        return int(visitor.metric("Caught").inner_text().split()[0])

    by_vote = caught()
    page.get_by_role("spinbutton", name="A miss costs").fill("5")
    page.keyboard.press("Enter")
    visitor.settle()
    by_cost, cheapest = caught(), float(visitor.metric("Cost per row").inner_text())
    assert by_cost > by_vote
    for chart in ("roc", "precision", "calibration", "cost"):
        expect(visitor.chart(f"test_{chart}")).to_be_visible()

    page.get_by_role("slider", name="Threshold").press("End")
    visitor.settle()
    assert caught() < by_vote
    assert float(visitor.metric("Cost per row").inner_text()) > cheapest
    visitor.click("Use the cheapest threshold")
    assert caught() == by_cost

    visitor.click("Predict a file").upload("second_file", new)
    on_page = pd.read_csv(io.BytesIO(visitor.download("Download (CSV)")), dtype=str)["predicted"].tolist()
    (model := tmp_path / "titanic.knn").write_bytes(visitor.download("Save model"))
    assert main(["predict", "-m", str(model), "-t", str(new), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["predictions"], report["positive"]) == (on_page, "1")
    assert report["threshold"] < 0.5
