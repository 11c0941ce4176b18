"""One visitor's digits: their training set, the files to read, and their corrections."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple
from uuid import uuid4

import streamlit as st

from knn_core.digits.classifier import Classifier, built_in_classifier
from knn_core.digits.files.loading import Loaded, load_inputs, load_training, split_roles
from knn_core.digits.files.sources import CORRECTIONS, TRAINING, File, chosen_files, gather
from knn_core.digits.files.workload import slow_job_warning
from knn_core.digits.sets import DigitSet, built_in_digits
from knn_core.errors import InputError
from knn_core.runtime.parallel import Progress, part_of
from ui.digits.turns import Turns
from ui.memo import forget
from ui.progress import progress_bar

BUILT_IN = "the built-in set"
MOST_CORRECTIONS = 5_000
SMALL_SET = 10_000
_unzipping = Turns()


class Upload(NamedTuple):
    name: str
    data: bytes


@dataclass(eq=False)
class Training:
    title: str
    loaded: Loaded
    is_built_in: bool = False
    _classifiers: dict[bool, Classifier] = field(default_factory=dict)

    def classifier(self, pixels: bool) -> Classifier:
        if self.is_built_in:
            return built_in_classifier(pixels)
        # A small set's pixels and index are ready in a moment, so the session keeps only its shapes.
        is_small = len(self.loaded.digits) <= SMALL_SET
        classifier = self._classifiers.get(pixels) or Classifier.train(self.loaded.digits, pixels)
        if not (is_small and pixels):
            self._classifiers[pixels] = classifier
        return replace(classifier) if is_small else classifier

    def read(self, files: Sequence[File], title: str, progress: Progress) -> Loaded:
        shapes = cache(lambda: self.classifier(pixels=False))
        classes = self.loaded.digits.classes
        return load_inputs(
            files, title, classes, lambda bitmaps: shapes().nearest_distances(bitmaps), progress
        )


def built_in_training() -> Training:
    return Training(BUILT_IN, Loaded(built_in_digits()), is_built_in=True)


class Inputs(NamedTuple):
    uploads: tuple[Upload, ...]  # kept, since which names are labels depends on the training set's classes
    loaded: Loaded


@dataclass(eq=False)
class Digits:
    training: Training = field(default_factory=built_in_training)
    inputs: Inputs | None = None
    corrections: DigitSet = field(default_factory=DigitSet.empty)
    waiting: tuple[tuple[Upload, ...], bool] | None = None  # uploads, and whether they are for training
    problem: str | None = None  # why the latest upload was not taken
    version: str = ""  # changes with the data; blank while it is all built in
    inputs_version: str = ""

    def test_set(self) -> DigitSet:
        """The labelled inputs, less those that a correction has made training examples."""
        return (
            self.inputs.loaded.digits.labelled().without(self.corrections)
            if self.inputs
            else DigitSet.empty()
        )

    def changed(self) -> None:
        self.version = uuid4().hex
        forget("digits.")

    def offer(self, uploads: Sequence[Upload], for_training: bool = False) -> None:
        """Called from a widget's callback. `catch_up` does the reading, where it can show progress."""
        self.waiting = (tuple(uploads), for_training)

    def use_built_in(self) -> None:
        self.offer([])

    def catch_up(self) -> bool:
        """Load what is waiting, or if that fails keep all as it was. True if there are new digits to show."""
        if self.waiting is None:
            return False
        before = self.inputs and self.inputs.uploads
        has_zip = any(upload.name.lower().endswith(".zip") for upload in self.waiting[0])
        with progress_bar("Reading the files…") as progress, _unzipping.take() if has_zip else nullcontext():
            try:
                self.problem = None
                self._load(*self.waiting, progress)
            except InputError as error:
                self.problem = str(error)
            self.waiting = None
        return self.inputs is not None and self.inputs.uploads is not before

    def correct(self, examples: DigitSet) -> None:
        if len(self.corrections) + len(examples) > MOST_CORRECTIONS:
            self.problem = f"That would be over the limit of {MOST_CORRECTIONS:,} corrections."
            return
        self.corrections = self.corrections.updated(examples)
        self.changed()

    def forget_corrections(self) -> None:
        self.corrections = DigitSet.empty()
        self.changed()

    def close_inputs(self) -> None:
        self.inputs = self.problem = None
        self.changed()

    def _load(self, uploads: tuple[Upload, ...], for_training: bool, progress: Progress) -> None:
        """With no uploads, go back to the built-in training set."""
        title = title_of(uploads)
        correction_files, training_files, files = _sort_files(uploads, for_training)
        notice = st.empty()
        if warning := slow_job_warning([*training_files, *files]):
            notice.info(warning)
        try:
            corrections = load_training(correction_files, title).digits if correction_files else None
            training, inputs = self.training if uploads else built_in_training(), self.inputs
            if training_files:
                training = Training(title, load_training(training_files, title, part_of(progress, 0, 2)))
            if not files and inputs and training.loaded.digits.classes != self.training.loaded.digits.classes:
                uploads, files = inputs.uploads, _sort_files(inputs.uploads, False)[2]
            if files:
                reading = part_of(progress, 1, 2) if training_files else progress
                inputs = Inputs(uploads, training.read(files, title_of(uploads), reading))
        finally:
            notice.empty()
        if corrections:
            self.correct(corrections)
        if inputs is not self.inputs:
            self.inputs_version = uuid4().hex
        self.training, self.inputs = training, inputs
        self.changed()


def title_of(uploads: Sequence[Upload]) -> str:
    return uploads[0].name if len(uploads) == 1 else f"{len(uploads):,} files"


def _sort_files(uploads: Sequence[Upload], for_training: bool) -> tuple[list[File], list[File], list[File]]:
    """Saved corrections, training files, and files to read."""
    files = gather(chosen_files(*upload) for upload in uploads)
    if uploads and not files:
        raise InputError(f"{title_of(uploads)} has no files in it.")
    roles = {file.role for file in files if file.kind != "stray"}
    corrections = []
    if CORRECTIONS in roles:
        corrections = [file for file in files if file.role == CORRECTIONS]
        files = [file for file in files if file.role != CORRECTIONS and file.kind != "stray"]
    training, others = split_roles(files)
    if not training and (for_training or roles - {CORRECTIONS} == {TRAINING}):
        return corrections, others, []
    return corrections, training, others


def visitor_digits() -> Digits:
    if "digits" not in st.session_state:
        st.session_state["digits"] = Digits()
    return st.session_state["digits"]
