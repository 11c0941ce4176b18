"""Digits in the files, folders and zips that a command or a program names."""

import os
from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from knn_core.dataset import Dataset
from knn_core.digits.files.loading import Loaded, load_labelled, load_training
from knn_core.digits.files.sources import (
    CORRECTIONS,
    File,
    chosen_files,
    decoded_paths,
    found_file,
    gather,
    in_natural_order,
    role_of,
    split_roles,
)
from knn_core.digits.sets import (
    BUILT_IN_NAME,
    built_in_digits,
    coded_like,
    compared_by,
    joined,
    no_digits,
    updated,
    without,
)
from knn_core.errors import InputError
from knn_core.limits import ARCHIVE_ENTRIES
from knn_core.runtime.files import read_file
from knn_core.runtime.parallel import Progress, no_progress, part_of
from knn_core.wording import count_of

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


class DigitSets(NamedTuple):
    name: str
    examples: Dataset
    corrections: Dataset
    test: Dataset | None
    notes: tuple[str, ...]

    @property
    def training(self) -> Dataset:
        return joined(self.examples, self.corrections)


def load_digits(
    paths: Paths, pixels: bool = False, test_folder: bool = False, progress: Progress = no_progress
) -> DigitSets:
    """Labelled digits. With no paths, or with only corrections, the examples are the built-in ones."""
    title, roles = title_of(paths), split_roles(digit_files(paths))
    if test_folder and not roles.training:
        raise InputError(f"--test-folder needs a training and a test folder, not found in {title}.")
    is_built_in = not (roles.training or roles.others) and bool(roles.corrections or not paths)
    learning = part_of(progress, 0, 1 + test_folder)
    loaded = (
        Loaded(built_in_digits())
        if is_built_in
        else load_training(roles.training or roles.others, title, learning)
    )
    corrections = load_corrections(roles.corrections, title)
    name = BUILT_IN_NAME if is_built_in else title
    found = DigitSets(
        name, compared_by(loaded.digits, pixels), corrections.digits, None, loaded.notes + corrections.notes
    )
    if test_folder:
        tested = load_labelled(roles.others, title, part_of(progress, 1, 2))
        test = coded_like(without(tested.digits, found.corrections), found.training)
        found = found._replace(test=test, notes=found.notes + tested.notes)
    elif roles.training:
        found = found._replace(notes=(*found.notes, "Only the training folder is used."))
    if count := len(found.corrections):
        found = found._replace(notes=(*found.notes, f"The examples include {count_of(count, 'correction')}."))
    return found


def load_corrections(files: Sequence[File], title: str) -> Loaded:
    if not files:
        return Loaded(no_digits())
    loaded = load_labelled(files, title)
    return Loaded(updated(no_digits(), loaded.digits), problems=loaded.problems)


def _listed(paths: Paths) -> list[Path]:
    if isinstance(paths, str | os.PathLike):
        return [Path(paths)]
    if not isinstance(paths, Sequence) or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError(
            f"Digits are read from a path or a list of paths, not from a {type(paths).__name__}."
        )
    return list(map(Path, paths))


def title_of(paths: Paths) -> str:
    return ", ".join(map(str, _listed(paths)[:3])) or BUILT_IN_NAME


def digit_files(paths: Paths) -> list[File]:
    """The files, named from the deepest folder that holds all the paths."""
    listed = _listed(paths)
    listed += [labels for path in listed if (labels := _labels_beside(path)) and labels not in listed]
    whole = [Path(os.path.normpath(path.absolute())).parts for path in listed]
    shared = len(os.path.commonprefix([parts[:-1] for parts in whole]))  # noqa: RUF071 (of tuples, not text)
    # `corrections/*.txt` names the files of a folder that says what they are.
    names = (
        parts[-2:] if parts[-1].endswith(".txt") and role_of(parts[-2]) == CORRECTIONS else parts[shared:]
        for parts in whole
    )
    texts = decoded_paths([os.fsencode("/".join(parts)) for parts in names])
    return gather(map(_files_at, listed, texts))


def _labels_beside(path: Path) -> Path | None:
    """MNIST's file of labels, which goes without saying when its file of images is named."""
    labels = path.parent / path.name.replace("images", "labels").replace("idx3", "idx1")
    return labels if "idx3" in path.name and os.path.isfile(labels) else None  # noqa: PTH113 (Path's may raise)


def _files_at(path: Path, name: str) -> list[File]:
    if path.suffix == ".knn" and path.is_file():
        raise InputError(f"{path} is a saved model, not digits: give it with -m, or to knn_core.load.")
    if not path.is_dir():
        return chosen_files(name, read_file(path))
    inside = list(islice(filter(Path.is_file, path.rglob("*")), ARCHIVE_ENTRIES.value + 1))
    ARCHIVE_ENTRIES.check(len(inside), str(path))
    # A zip from Windows that is unpacked on Linux keeps the bytes of its names.
    names = decoded_paths([os.fsencode(file.relative_to(path).as_posix()) for file in inside])
    files = (found_file(its, partial(read_file, file)) for its, file in zip(names, inside, strict=True))
    # The folder itself was asked for, so it counts even with a hidden name.
    return [file._replace(name=f"{name}/{file.name}") for file in in_natural_order(files)]
