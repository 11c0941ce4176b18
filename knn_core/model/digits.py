"""What is particular to a model of handwriting: doubt, corrections, and answers as text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from knn_core.dataset import BITMAP, UNKNOWN_CLASS, Dataset
from knn_core.digits.bitmaps import Strangeness
from knn_core.digits.files.loading import Cut, Edit, Loaded, Picture, load_inputs
from knn_core.digits.files.paths import Paths, digit_files, load_corrections, title_of
from knn_core.digits.files.sources import File, Roles, split_roles
from knn_core.digits.sets import (
    coded_like,
    joined,
    labels_of,
    names_of,
    places_in,
    updated,
)
from knn_core.errors import InputError
from knn_core.features.shapes import FAMILIAR_DISTANCE, strangeness_of
from knn_core.model.explanations import Explanation
from knn_core.model.fitted import Fitted
from knn_core.model.knn import KNN
from knn_core.model.predictions import Predictions
from knn_core.model.state import State
from knn_core.model.voting import Answers
from knn_core.runtime.caching import lazy
from knn_core.runtime.parallel import Progress, no_progress
from knn_core.settings import Settings
from knn_core.wording import count_of

if TYPE_CHECKING:
    from knn_core.digits.photo.profile import Profile
    from knn_core.digits.photo.reading import Page

SETTINGS = Settings(scaling="none")
DIGITS_K = 3
# An answer is doubtful with less than this share of the vote, or when it is like no example.
SURE_SHARE = 0.8 - 1e-6  # shares are float32
SEVERAL = "(several)"  # what a test counts as the answer for one character that was cut into more


Model = TypeVar("Model", bound=Fitted)


# Corrections: the last rows of the training set


def examples_of(model: Fitted) -> Dataset:
    return joined(model.training.take(slice(len(model.training) - model.corrections)))


def corrections_of(model: Fitted) -> Dataset:
    return joined(model.training.take(slice(len(model.training) - model.corrections, None)))


def corrected(model: Model, corrections: Dataset) -> Model:
    """With these added. The features stay as the examples alone made them."""
    if not len(corrections):
        return model
    corrections = updated(corrections_of(model), corrections)
    training = joined(examples_of(model), corrections)
    knn = KNN(model.features.index(training, model.settings), training, model.settings)
    return replace(model, training=training, knn=knn, corrections=len(corrections), _usual_reaches={})


# Answers


@dataclass(frozen=True, eq=False)
class DigitAnswers:
    training: Dataset
    digits: Dataset  # coded like the training rows
    ks: Sequence[int]
    votes: Answers  # (digits, ks) as decided, with the corrections in force
    is_strange: np.ndarray  # (digits,) not much like any example
    is_corrected: np.ndarray  # (digits,) the user gave the answer

    def at(self, k: int) -> Answers:
        return self.votes.column(self.ks.index(k))

    def labels(self, k: int) -> list[str]:
        return labels_of(replace(self.digits, target=self.at(k).predicted[:, 0]))

    def doubts(self, k: int) -> np.ndarray:
        return (self.at(k).share[:, 0] < SURE_SHARE) | self.is_strange

    def predictions(self, k: int, split_rows: Sequence[int] = ()) -> Predictions:
        """For scoring. A corrected digit is a training example now, so it is no test."""
        classes, answers = self.digits.classes or (), self.at(k)
        target = np.where(self.is_corrected, UNKNOWN_CLASS, self.digits.target)
        is_split = np.isin(np.arange(len(target)), split_rows) & (target != UNKNOWN_CLASS)
        rows = replace(self.digits, target=target, classes=(*classes, SEVERAL) if is_split.any() else classes)
        answers = answers._replace(predicted=np.where(is_split[:, None], len(classes), answers.predicted))
        no_shares, no_flags = np.zeros((len(rows), 0)), np.zeros(len(rows), np.uint8)
        return Predictions(
            State(training=self.training, settings=SETTINGS, k=k),
            rows,
            answers,
            no_shares.__getitem__,
            no_flags,
        )


def read_digits(
    model: Fitted, digits: Dataset, ks: Sequence[int] = (), progress: Progress = no_progress
) -> DigitAnswers:
    """One search serves all of `ks`, or the model's own k."""
    ks, digits = sorted({1, *(ks or [model.k])}), coded_like(digits, model.training)
    return _judged(model, digits, ks, model.vote(digits, progress, ks=ks)[0])


def _judged(model: Fitted, digits: Dataset, ks: Sequence[int], votes: Answers) -> DigitAnswers:
    """`ks` starts with 1."""
    predicted, share, nearest = model.decided(votes).copy(), votes.share.copy(), votes.reach[:, 0]
    # One example would be outvoted, so the very bitmap that was corrected takes its label outright.
    given = model.training.take(slice(len(model.training) - model.corrections, None))
    places = places_in(digits, given) if model.corrections else np.full(len(digits), -1)
    is_corrected = places >= 0
    predicted[is_corrected], share[is_corrected] = given.target[places[is_corrected], None], 1
    if BITMAP not in model.training.kinds:
        familiar = np.inf
    else:
        familiar = FAMILIAR_DISTANCE if model.settings.metric == SETTINGS.metric else model.usual_reach
    votes = votes._replace(predicted=predicted, share=share)
    return DigitAnswers(model.training, digits, ks, votes, nearest > familiar, is_corrected)


@dataclass(frozen=True, eq=False, repr=False)
class DigitExplanation(Explanation):
    judged: DigitAnswers

    @lazy
    def predicted_by_k(self) -> np.ndarray:
        return self.judged.votes.predicted[0]

    @property
    def doubts(self) -> Iterator[str]:
        if not self.judged.doubts(self.k)[0]:
            return
        if self.answers.tied[0, self.k - 1]:
            yield "The vote was tied, so the nearest example decided."
        elif self.judged.is_strange[0]:
            yield "It is not much like any example."
        else:
            yield "The neighbours disagree."

    @property
    def remarks(self) -> Iterator[str]:
        if self.judged.is_corrected[0]:
            yield "You corrected this one, so your label stands. It now votes on others like it."
        yield from super().remarks


def explain_digit(model: Fitted, digit: Dataset) -> DigitExplanation:
    why = model.why(digit := coded_like(digit, model.training))
    return DigitExplanation(**vars(why), judged=_judged(model, digit, why.ks, why.answers))


# Pictures


def cutter(examples: Dataset) -> Cut:
    """Finds a picture's characters by their likeness in shape to the examples.

    Neither a setting nor a correction counts: if it moved a cut, the corrected bitmap would be gone.
    """

    @cache
    def judges() -> tuple["Profile", Strangeness]:
        from knn_core.digits.photo.profile import Profile  # scipy comes with it, and is slow to import

        return Profile.of(examples), strangeness_of(examples)

    def cut(file: File, edit: Edit) -> "Page":
        from knn_core.digits.photo.reading import read_picture

        return read_picture(
            file.read(), file.name, *judges(), single=edit.single, quarter_turns=edit.quarter_turns
        )

    return cut


class Reading(NamedTuple):
    """Of one bitmap, one row of a table or one picture."""

    name: str
    text: str  # lines are joined by "\n"
    rows: range  # of the loaded digits


def readings(loaded: Loaded, labels: Sequence[str]) -> Iterator[Reading]:
    pictures, names = {picture.rows[0]: picture for picture in loaded.pictures}, names_of(loaded.digits)
    row = 0
    while row < len(labels):
        if picture := pictures.get(row):
            text = "".join(map("".join, spaced(picture, labels)))
            reading = Reading(picture.file.name, text, picture.rows)
        else:
            reading = Reading(names[row], labels[row], range(row, row + 1))
        yield reading
        row = reading.rows.stop


def spaced(picture: Picture, labels: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each character's label, after what sets it apart from the last: nothing, a space or a new line."""
    own = labels[picture.rows.start : picture.rows.stop]
    yield "", own[0]
    for place in range(1, len(own)):
        is_apart = picture.spaces[place] or len(own[place]) > 1 or len(own[place - 1]) > 1
        yield "\n" if picture.lines[place] > picture.lines[place - 1] else " " * bool(is_apart), own[place]


# Files, for the command and for `Model.predict`, `predict_proba` and `explain`


def open_inputs(
    model: Model, roles: Roles, title: str, single: bool = False, progress: Progress = no_progress
) -> tuple[Model, Loaded]:
    """The model with the corrections that are among the files, and the digits in the others."""
    if roles.corrections and not roles.others:
        raise InputError(f"{title} holds only corrections: give it together with something to read.")
    cut, corrections = cutter(examples_of(model)), load_corrections(roles.corrections, title)
    model = corrected(model, corrections.digits)
    edits = dict.fromkeys(roles.others, Edit(single=single))
    loaded = load_inputs(roles.others, title, model.training.classes or (), cut, edits, progress)
    return model, replace(loaded, problems=corrections.problems + loaded.problems)


def _open_paths(model: Fitted, paths: Paths, single: bool) -> tuple[Fitted, Loaded]:
    """An array of answers has no place for a note, so a file that cannot be read stops it."""
    model, loaded = open_inputs(model, split_roles(digit_files(paths)), title_of(paths), single)
    if loaded.problems:
        raise InputError(loaded.problems[0])
    return model, loaded


def predict_paths(model: Fitted, paths: Paths, single: bool = False) -> np.ndarray:
    """The text of each bitmap, row or picture."""
    model, loaded = _open_paths(model, paths, single)
    labels = read_digits(model, loaded.digits).labels(model.k)
    return np.array([reading.text for reading in readings(loaded, labels)], object)


def probabilities_of_paths(model: Fitted, paths: Paths, single: bool = False) -> pd.DataFrame:
    """A row for each character, under its name."""
    model, loaded = _open_paths(model, paths, single)
    answers, shares = read_digits(model, loaded.digits), model.probabilities(loaded.digits)
    given = answers.at(model.k).predicted[answers.is_corrected]
    shares[answers.is_corrected] = given == np.arange(shares.shape[1])
    return pd.DataFrame(shares, names_of(loaded.digits), model.training.classes)


def explain_path(model: Fitted, path: Paths, single: bool = False) -> DigitExplanation:
    model, loaded = _open_paths(model, path, single)
    if len(loaded.digits) != 1:
        raise InputError(f"explain takes one character, not {count_of(len(loaded.digits), 'character')}.")
    return explain_digit(model, loaded.digits)
