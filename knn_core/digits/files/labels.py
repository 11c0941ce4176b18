"""The label that a file's name or folder gives it: `3_7.txt` and `3/a.png` are both a 3."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from urllib.parse import unquote

from knn_core.digits.files.sources import File, role_of

# One character before `_`, or a word before `_` and a number. `3_7 (1).txt` is a copy of a 3.
_IN_NAME = re.compile(r"([^_])_.*|(.{1,200})_\d+(?: .*|\(\d+\))?")
_CAMERA_PREFIX = re.compile(r"(img|image|dscn?|pxl|photo|scan|screenshot|\d{8})($|_)", re.IGNORECASE)
_UNSAFE_IN_NAME = re.compile(r'[\x00-\x1f/\\:*?"<>|%_.]')


def labels_of_files(files: Sequence[File]) -> list[str]:
    """Each zip may be labelled in its own way. Zips of one class each are labelled together."""
    labels = dict.fromkeys(files, "")

    def label(group: list[File]) -> set[str]:
        labels.update(zip(group, found := file_labels([file.name for file in group]), strict=True))
        return set(found) - {""}

    groups = defaultdict(list)
    for file in files:
        if file.kind in ("bitmap", "picture"):
            groups[file.archive, "/" in file.name].append(file)
    unsettled = [group for group in groups.values() if len(label(group)) < 2 and "/" in group[0].name]
    label([file for group in unsettled for file in group])
    return [labels[file] for file in files]


def file_labels(names: Sequence[str]) -> list[str]:
    """A label for each file of one set, or "" where there is none."""
    by_name, by_folder = [_name_label(name) for name in names], [_folder_label(name) for name in names]
    folders = set(by_folder) - {""}
    if not _are_characters(by_folder) and (
        len(folders) < 2 or _are_characters(by_name) or _mixed(by_name, by_folder)
    ):
        return by_name
    return [
        folder or (name if len(name) == 1 else "") for name, folder in zip(by_name, by_folder, strict=True)
    ]


def believable(labels: Sequence[str], classes: Collection[str]) -> list[str]:
    """The labels of files to be read, less those that are only part of a name, like `small` in `small_4.png`.

    A label that the training set lacks stays if it looks like its classes and most others are among them.
    """
    known = set(classes)
    mostly_known = 2 * sum(label in known for label in labels) >= sum(map(bool, labels))
    has_words = any(len(label) > 1 for label in known)
    return [
        label if label in known or (mostly_known and (has_words or len(label) == 1)) else ""
        for label in labels
    ]


def with_new_labels(files: Sequence[File], classes: Collection[str]) -> list[File]:
    """The labelled files, if they look like examples of signs that the training set lacks.

    A word counts only in a folder: by itself, `small_4.png` is no example of "small".
    """
    labels = {
        file: label
        for file, label in zip(files, labels_of_files(files), strict=True)
        if len(label) == 1 or (label and "/" in file.name)
    }
    new = [label for label in labels.values() if label not in classes]
    return list(labels) if len(set(new)) > 1 and 2 * len(new) > len(labels) else []


def file_name(label: str, number: int, mark: str = "") -> str:
    """The name of a bitmap file that `file_labels` reads this label back from, on any system."""
    return _UNSAFE_IN_NAME.sub(lambda match: f"%{ord(match[0]):02X}", label) + f"_{number}{mark}.txt"


def _name_label(name: str) -> str:
    stem = name.rpartition("/")[2].rsplit(".", 1)[0]
    match = _IN_NAME.fullmatch(stem)
    if not match or (_CAMERA_PREFIX.match(stem) and not name.endswith(".txt")):
        return ""
    return unquote(match[1] or match[2]).strip()


def _folder_label(name: str) -> str:
    folder = name.rpartition("/")[0].rpartition("/")[2].strip()
    return "" if role_of(folder) or folder in (".", "..") else folder


def _are_characters(labels: Sequence[str]) -> bool:
    return sum(len(label) == 1 for label in labels) > 0.8 * len(labels)


def _mixed(by_name: Sequence[str], by_folder: Sequence[str]) -> bool:
    """Whether the names are numbers that vary within a folder, as with one folder for each writer."""
    pairs = set(zip(by_name, by_folder, strict=True))
    return all(name.isdecimal() and len(name) < 3 for name in by_name) and len(pairs) > len(set(by_folder))
