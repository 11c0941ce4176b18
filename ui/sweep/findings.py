"""What the study found, in words and bars."""

import streamlit as st

from knn_core.evaluation import Study
from knn_core.evaluation.verdict import Verdict
from knn_core.evaluation.wording import describe
from ui.bars import Bar, show_bars
from ui.colours import COLOURS, GREY
from ui.text import plain, show_notes, show_warnings

MOST_WEIGHTS = 12


def show_headline(study: Study) -> None:
    st.markdown(f"**{plain(study.sentences[0])}**")


def show_method(study: Study) -> None:
    settings = describe(study.job.settings, study.sweep.dataset)
    model = f"tuning starts from {settings}" if study.verdict else settings
    st.caption(plain(f"Tested by {study.tested_by}; {model}."))


def _show_tuning(study: Study, verdict: Verdict) -> None:
    with st.container(horizontal=True):
        st.metric("Before tuning", verdict.scorer.text(verdict.before))
        st.metric("After tuning", verdict.scorer.text(verdict.after))
    st.caption(
        f"{verdict.scorer.title} on test rows. Each split ran its own search, k included, "
        "and saw none of the rows that it was tested on."
    )
    if heaviest := study.heaviest_features(MOST_WEIGHTS):
        with st.expander("Feature weights", type="compact"):
            show_bars(Bar(name, w, f"{w:.2f}" if w else "dropped", COLOURS[0]) for name, w in heaviest)
            if (width := len(verdict.feature_weights)) > MOST_WEIGHTS:
                dropped = (verdict.feature_weights == 0).sum()
                st.caption(f"The {MOST_WEIGHTS} heaviest of {width:,} features. Dropped: {dropped:,}.")


def _show_standings(study: Study) -> None:
    scorer, standings = study.curve.scorer, study.standings
    st.markdown(f"**{scorer.title} on the same splits**, the best first")
    longest = max(score for _, score in standings) or 1
    show_bars(
        Bar(name, score / longest, scorer.text(score), COLOURS[0] if name == "kNN" else GREY)
        for name, score in standings
    )


def show_findings(study: Study) -> None:
    show_warnings(study.warnings)
    st.markdown(" ".join(map(plain, study.sentences[1:])))
    show_notes(study.notes)
    if not study.verdict and not study.baselines:
        return
    with st.container(horizontal=True):
        if study.verdict:
            with st.container(border=True):
                _show_tuning(study, study.verdict)
        if study.baselines:
            with st.container(border=True):
                _show_standings(study)
