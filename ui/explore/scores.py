"""How well a set of rows was answered."""

from math import isfinite

import numpy as np
import pandas as pd
import streamlit as st

from knn_core.evaluation.metrics import Results
from knn_core.model.frames import number_text
from ui.colours import COLOURS, GREY
from ui.plot import Figure


def show_headline(scores: Results) -> None:
    with st.container(horizontal=True):
        if scores.classes:
            st.metric("Error rate", f"{scores.error_rate:.1%}")
            st.metric("Errors", f"{scores.errors:,} of {scores.tested:,}")
            blind = "The error rate of always answering with the commonest training class."
            st.metric("Error rate of guessing", f"{scores.value(blind=True):.1%}", help=blind)
        else:
            st.metric("RMSE", number_text(scores.value()), help="The root of the mean squared miss.")
            st.metric("MAE", number_text(scores.value("mae")), help="The mean size of a miss.")
            r2 = f"{scores.r2:.3f}" if isfinite(scores.r2) else "–"
            st.metric("R²", r2, help="1 is perfect; 0 is no better than the mean.")
            blind = "The RMSE of always answering with the training mean."
            st.metric("RMSE of guessing", number_text(scores.value(blind=True)), help=blind)


def show_per_class(scores: Results) -> None:
    per_class = {
        "class": scores.classes,
        "rows": scores.support,
        "precision": scores.precision,
        "recall": scores.recall,
    }
    meanings = {
        "precision": "Of the rows given this answer, the share that was right.",
        "recall": "Of this class's rows, the share that was found.",
    }
    st.dataframe(
        pd.DataFrame(per_class),
        hide_index=True,
        column_config={
            name: st.column_config.NumberColumn(format="percent", help=text)
            for name, text in meanings.items()
        },
        height=210 if len(scores.classes) > 5 else "auto",
        placeholder="–",
        alt="Precision and recall for each class",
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
