"""What the address holds: a key and its texts for each choice that is not at its default."""

from collections.abc import Mapping

Link = dict[str, list[str]]

# In place of a table's name: the link was made on somebody's upload, which it cannot carry.
UPLOAD = "upload"
# The key that names what else its maker had uploaded. For the table, `data` says so already.
LEFT_OUT, TABLE = "left_out", "table"

# These choices are about one table's columns, rows or classes. They stay with that table.
_FORMAT = "encoding sheet separator decimal header missing match_case"
_ROLES = "target task drop keep nominal numeric text id group time items by"
_LOOKING = "x y z across up change line picked test_confusion sweep_confusion basket"
_MODELLING = "tune tuned tuned_k positive threshold costs"
_OF_A_TABLE = frozenset(f"{_FORMAT} {_ROLES} {_LOOKING} {_MODELLING}".split())
TYPED = "row."  # and then a column's name

# Links from version 0.1 hold a control's label where today's hold its value.
_METRICS = {"Euclidean": "euclidean", "Manhattan": "manhattan"}
_VOTES = {"Equal": "uniform", "By distance": "distance"}
_SPLITS = {
    "Folds": "folds",
    "Hold-out": "holdout",
    "Shuffled": "holdout",
    "First rows": "first",
    "Leave one out": "loo",
    "Test file": "file",
    "Test folder": "file",
    "Textbook": "textbook",
}
_OVERLAYS = {"Scaling": "scaling", "Distance": "metric", "Votes": "weights"}
_OLD_LABELS: Mapping[str, Mapping[str, str]] = {
    "data": {
        "Dating": "dating",
        "Iris": "iris",
        "Wine": "wine",
        "Breast cancer": "breast-cancer",
        "Diabetes": "diabetes",
        "Your data": UPLOAD,
    },
    "voters": {f"k = {k}": str(k) for k in (1, 3, 5, 7)},
    "tab": {"Ask": "ask", "Test": "test", "Predict a file": "file", "Regions": "regions", "Values": "values"},
    "values": {"Raw": "raw", "Scaled": "scaled"},
    "scaling": {"Min-max": "minmax", "Standard": "standard", "Unscaled": "none"},
    "sweep": {"A table": "table", "Digits": "digits"},
    "view": {"This k": "k", "All figures": "figures", "Take away": "downloads"},
    "classification_score": {"Balanced error": "balanced-error", "Macro F1": "macro-f1"},
    "regression_score": {"MAE": "mae"},
    "compare": {"Shapes": "shapes", "Pixels": "pixels"},
    "input": {"Draw": "draw", "Files": "files", "Camera": "camera"},
    **dict.fromkeys(("metric", "digits_metric"), _METRICS),
    **dict.fromkeys(("weights", "digits_weights"), _VOTES),
    **dict.fromkeys(("held_out", "split", "folder_split", "digits_split"), _SPLITS),
    **dict.fromkeys(("overlay", "digits_overlay"), _OVERLAYS),
}


def read_link(address: Link) -> tuple[Link, Link]:
    """Its choices for the whole workspace, and those for its table."""
    general: Link = {}
    of_table: Link = {}
    for key, texts in address.items():
        scope = of_table if key in _OF_A_TABLE or key.startswith(TYPED) else general
        scope[key] = [_OLD_LABELS.get(key, {}).get(text, text) for text in texts]
    return general, of_table
