"""How well a set of rows was answered."""

from math import isfinite

import numpy as np
import pandas as pd
import streamlit as st

from knn_core.evaluation.metrics import Results
from knn_core.model.frames import number_text
from ui.colours import COLOURS, GREY
from ui.plot import Figure
from ui.rows import row_list

MOST_CLASSES_IN_VIEW = 5


def show_headline(results: Results, on_training_rows: bool = False) -> None:
    if results.classes:
        blind = "The error rate of giving every row the same answer."
        metrics = [
            ("Training error rate" if on_training_rows else "Error rate", f"{results.error_rate:.1%}", None),
            ("Errors", f"{results.errors:,} of {results.tested:,}", None),
            ("Guessing", f"{results.value('error', blind=True):.1%}", blind),
        ]
    else:
        r2, blind = (
            f"{results.r2:.3f}" if isfinite(results.r2) else "–",
            "The RMSE of always answering the mean.",
        )
        metrics = [
            (
                "Training RMSE" if on_training_rows else "RMSE",
                number_text(results.value("rmse")),
                "The root of the mean squared miss.",
            ),
            ("MAE", number_text(results.value("mae")), "The mean size of a miss."),
            ("R²", r2, "1 is perfect; 0 is no better than the mean."),
            ("Guessing", number_text(results.value("rmse", blind=True)), blind),
        ]
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        for label, value, hint in metrics:
            st.metric(label, value, help=hint, width="content")


def show_per_class(results: Results) -> None:
    per_class = {
        "class": results.classes,
        "rows": results.support,
        "precision": results.precision,
        "recall": results.recall,
    }
    with st.expander("Precision and recall", type="compact"):
        row_list(
            pd.DataFrame(per_class),
            "Precision and recall for each class",
            ("precision", "recall"),
            height=210 if len(results.classes) > MOST_CLASSES_IN_VIEW else "auto",
            placeholder="–",
        )
        st.caption(
            "Precision: of the rows given this answer, the share that was right. "
            "Recall: of this class's rows, the share that was found."
        )


def predicted_against_true(true: np.ndarray, predicted: np.ndarray, rows: np.ndarray) -> Figure:
    ends = [float(min(true.min(), predicted.min())), float(max(true.max(), predicted.max()))]
    perfect = {
        "x": ends,
        "y": ends,
        "mode": "lines",
        "line": {"color": GREY, "dash": "dot"},
        "hoverinfo": "skip",
    }
    answers = {
        "x": true,
        "y": predicted,
        "customdata": rows,
        "mode": "markers",
        "marker": {"color": COLOURS[0], "opacity": 0.6},
        "hovertemplate": "True %{x:,.5~g}, predicted %{y:,.5~g}<extra></extra>",
    }
    titles = {"xaxis": {"title": {"text": "True"}}, "yaxis": {"title": {"text": "Predicted"}}}
    return {"data": [perfect, answers], "layout": {**titles, "showlegend": False}}
