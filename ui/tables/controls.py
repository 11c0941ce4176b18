"""The controls for a table's model."""

from collections.abc import Mapping
from pathlib import PurePath

import streamlit as st

from knn_core import limits
from knn_core.dataset import TEXT, Dataset
from knn_core.errors import InputError
from knn_core.evaluation.metrics import SCORE_TITLES
from knn_core.evaluation.wording import describe
from knn_core.settings import SCORES, Decision
from ui import widgets
from ui.downloads import download
from ui.ks import KS_PER_SEARCH
from ui.memo import remember
from ui.tables.in_use import MOST_SEED, InUse
from ui.tables.source import MODEL_SUFFIX
from ui.text import plain
from ui.workspace import workspace

METRIC_NAMES = {"euclidean": "Euclidean", "manhattan": "Manhattan"}
WEIGHT_NAMES = {"uniform": "Equal", "distance": "By distance"}
SCALING_NAMES = {"minmax": "Min-max", "standard": "Standard", "none": "Unscaled"}
HOLD_OUTS = {"holdout": "Shuffled", "first": "First rows", "textbook": "Textbook"}
HOLDS_ROWS = "The file holds every training row, so share it only as you would the table."


def settings_controls(in_use: InUse) -> None:
    """All but k."""
    if in_use.tuned:
        st.caption("Tuning chose the distance, the votes and the scaling.")
        st.button("Set them by hand", on_click=in_use.use, args=(None,))
        return
    default = in_use.defaults.plain
    votes = WEIGHT_NAMES | {default.weights: WEIGHT_NAMES.get(default.weights, "As saved")}
    widgets.buttons("Votes", votes, "weights", default.weights, help="By distance, a vote counts 1/distance.")
    if in_use.contents.dataset.kinds != (TEXT,):  # which is compared by cosine, whatever is set
        hint = "A straight line; the sum of the differences; or the angle, for embeddings."
        widgets.buttons("Distance", METRIC_NAMES | {"cosine": "Cosine"}, "metric", default.metric, help=hint)
        hint = "Min-max: each column spans 0 to 1. Standard: mean 0, deviation 1. Unscaled: as in the file."
        widgets.buttons(
            "Scaling", SCALING_NAMES, "scaling", in_use.defaults.scaling(in_use.plain.metric), help=hint
        )
        widgets.checkbox("Clip new values to the training range", "clip", default.clip)
    if in_use.contents.dataset.classes is not None:
        widgets.checkbox("Give rare classes an equal say", "balanced", default.balanced)


def allowed_splits(names: Mapping[str, str], dataset: Dataset) -> dict[str, str]:
    """The others would part a group's rows, or learn from later rows."""
    is_free = dataset.groups is None and dataset.times is None
    return {kind: name for kind, name in names.items() if is_free or kind in ("folds", "holdout", "file")}


def score_names(dataset: Dataset, decision: Decision | None) -> dict[str, str]:
    """The scores that apply."""
    applies = {"auc": decision or len(dataset.classes or ()) == 2, "cost": decision and decision.costs}
    return {name: SCORE_TITLES[name] for name in SCORES[dataset.task] if applies.get(name, True)}


def share_input() -> float:
    return widgets.number("Share to test (%)", "held_share", 1, 90, 20, step=5) / 100


def seed_input(default: int) -> int:
    return widgets.number("Seed", "held_seed", 0, MOST_SEED, default, help="For shuffling and tuning.")


def slider_end(in_use: InUse) -> int:
    usual = min(KS_PER_SEARCH, limits.K.value)
    return max(2, in_use.k, in_use.k_choice[2], workspace().choices.number("max_k", 2, limits.K.value, usual))


def k_slider(in_use: InUse) -> None:
    choices, key, default = in_use.k_choice
    widgets.slider("Neighbours (k)", key, 1, slider_end(in_use), default, choices)


def slider_end_input() -> None:
    highest = max(limits.K.value, 2)
    widgets.number("The slider goes up to", "max_k", 2, highest, min(KS_PER_SEARCH, highest))


def show_settings(in_use: InUse) -> None:
    """What is folded away still shapes every answer."""
    told = describe(in_use.settings, in_use.contents.dataset)
    st.caption(f"{'**Tuned model:** ' * bool(in_use.tuned)}{plain(told[0].upper() + told[1:])}")


def save_button(in_use: InUse) -> None:
    source, content = in_use.source, in_use.model_file()
    refusals = remember("table.refusals", None, list[str])

    def saved() -> bytes:
        try:
            return content()
        except InputError as error:  # Streamlit says only that the download failed
            refusals[:] = [str(error)]
            raise

    def clicked() -> None:
        source.is_saved = True
        st.toast(HOLDS_ROWS, icon=":material/info:")

    name = PurePath(source.name).stem + MODEL_SUFFIX
    download("Save model", saved, name, on_click=clicked, icon=None, width="stretch", help=HOLDS_ROWS)
    if refusals:
        source.is_saved = False
        st.toast(plain(refusals.pop()), icon=":material/error:")
