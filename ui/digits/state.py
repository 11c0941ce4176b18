"""One visitor's digits: their training sets, the files to read, and what they have said about those."""

import threading
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from knn_core.dataset import Dataset
from knn_core.digits.drawing import Strokes
from knn_core.digits.files.loading import (
    Contents,
    Edit,
    Loaded,
    Picture,
    load_inputs,
    load_labelled,
    load_training,
)
from knn_core.digits.files.paths import load_corrections
from knn_core.digits.files.sources import TRAINING, File
from knn_core.digits.sets import updated, without
from knn_core.errors import InputError
from knn_core.limits import MEGABYTE, UNPACKED_MB
from knn_core.model.digits import corrections_of, examples_of
from knn_core.model.pipeline import Model
from knn_core.runtime.parallel import Progress, no_progress, part_of
from knn_core.wording import count_of
from ui.digits.batches import EXAMPLE, Batch, Source, files_of, title_of
from ui.digits.training import Examples, TrainingSet
from ui.memory import Claim
from ui.uploads import Upload

MOST_CORRECTIONS = 5_000
MOST_SETS = 10
BYTES_PER_EXAMPLE = 3_000  # with its indexes


class Undo(NamedTuple):
    done: str  # a sentence
    revert: Callable[[], object]


@dataclass(eq=False)
class Digits:
    """A zip with a training and a test folder is tested by itself. Its examples are only borrowed: the next
    file is read with the set from before, since the book's digits, say, read a photo badly.
    """

    sets: list[TrainingSet] = field(default_factory=lambda: [TrainingSet()])  # the built-in one first
    uploads: tuple[Source, ...] = ()  # to be read
    tested: TrainingSet | None = None  # the set whose test folder is read too
    next: TrainingSet | None = None  # while a test folder is read by itself, the set for the next file
    edits: dict[File, Edit] = field(default_factory=dict)
    all_single: bool = False
    drawing: Strokes | None = None  # None until the visitor draws
    chosen: int = 0  # the row that is explained
    last_action: int = 0  # in proofreading
    waiting: list[Batch] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # why the latest upload or correction was not taken
    undo: Undo | None = None
    claim: Claim = field(default_factory=Claim)

    def __post_init__(self) -> None:
        self.training = self.sets[0]
        self.lock = threading.Lock()  # an interrupted run may still be reading files
        self._contents: Contents = {}
        self._tidied: object = None
        self._cut_by = self.training.examples
        self._loaded: tuple[object, Loaded] | None = None

    # Uploads

    def offer(self, uploads: Sequence[Upload], purpose: str | None = None) -> None:
        """Called from a widget's callback. The page then calls `take`, where it can show progress."""
        self.problems, self.undo = [], None
        self.waiting.append(Batch(uploads, purpose))

    def take(self, batch: Batch, progress: Progress = no_progress) -> bool:
        """True if it brought digits to show. What cannot be loaded is refused, and changes nothing."""
        self._tidied = None
        if (
            self._held_bytes() + sum(len(upload.data) for upload in batch.uploads)
            > UNPACKED_MB.value * MEGABYTE
        ):
            raise InputError(
                f"The files on this page would be over the limit of {UNPACKED_MB.value:,} MB: remove some."
            )
        self.problems = list(dict.fromkeys(self.problems + batch.opened[1]))
        while batch.models:  # each once, even if the reading is interrupted and starts again
            try:
                self._open_model(batch.models.pop(0))
            except InputError as error:
                self.problems = [*self.problems, str(error)]
        return self._take_files(batch, progress)

    @property
    def _held(self) -> tuple[Source, ...]:
        return (*self.uploads, *(source for each in self.sets for source in (*each.sources, *each.tests)))

    def _held_bytes(self) -> int:
        return sum(source.size for source in self._held)

    def tidy(self) -> bool:
        """Let go of the files that were closed or refused. True if the data has changed since last time."""
        data = (self._held, self.inputs, self.training.examples)
        if data == self._tidied:
            return False
        files = {file for source in self._held for file in source.files}
        self._contents = {file: ways for file, ways in self._contents.items() if file in files}
        self.edits = {file: edit for file, edit in self.edits.items() if file in files}
        for each in self.sets:
            each.contents = {file: ways for file, ways in each.contents.items() if file in files}
            each.removed = {key: marks for key, marks in each.removed.items() if key[0] in files}
        own = 0 if self.training.is_built_in else len(self.training.examples.loaded.digits)
        self.claim.size = self._held_bytes() + BYTES_PER_EXAMPLE * own
        self._tidied, self._loaded = data, None
        return True

    def _open_model(self, upload: Upload) -> None:
        model = Model.from_bytes(upload.data, upload.name)
        if not model.training.holds_bitmaps:
            raise InputError(f"{upload.name} is a model of a table: open it on the Explore page.")
        examples, corrections = Examples(Loaded(examples_of(model)), model), corrections_of(model)
        self.use(
            TrainingSet(
                upload.name, examples, opened=model, corrections=corrections, saved={examples, corrections}
            )
        )

    def _take_files(self, batch: Batch, progress: Progress) -> bool:
        roles = batch.roles()
        taught, read = batch.sources(roles.training), batch.sources(roles.others)
        restored = {
            source: load_corrections(source.files, source.name) for source in batch.sources(roles.corrections)
        }
        if taught and read:
            self._take_pair(title_of(batch.opened[0]), taught, read, progress, batch.purpose == TRAINING)
            if batch.purpose == EXAMPLE:  # nothing is lost with it
                self.training.saved.add(self.training.examples)
        elif taught:
            own = self.training if self.training.sources else TrainingSet()
            self._train(own, (*own.sources, *taught), progress, taught)
        elif read:
            self._take_inputs(read, progress)
        for source, loaded in restored.items():
            self.problems = [*self.problems, *loaded.problems]
            self._restore(source, loaded.digits)
        return bool(read)

    def _take_pair(
        self,
        title: str,
        taught: Sequence[Source],
        tests: tuple[Source, ...],
        progress: Progress,
        is_asked: bool,
    ) -> None:
        pair = TrainingSet(
            title, Examples(load_training(files_of(taught), title, part_of(progress, 0, 2))), tests=tests
        )
        self._read(tests, pair, part_of(progress, 1, 2))
        before = self.next or self.training
        self.use(pair)
        # No other set could read new signs, so theirs stays in use.
        self.next = before if not is_asked and set(pair.classes) <= set(before.classes) else pair
        self.chosen = 0

    def _take_inputs(self, sources: tuple[Source, ...], progress: Progress) -> None:
        training, uploads = self.next or self.training, (*self.uploads, *sources)
        # Alone, to refuse files that hold nothing. But a file of labels may complete one that came before.
        is_alone = not self.uploads or any(file.kind != "array" for file in files_of(sources))
        new = len(self._read(sources, training, progress).digits) if is_alone else 0
        count = len(self._read(uploads, training, progress).digits) if self.uploads else new
        self.use(training)
        self.uploads, self.tested, self.chosen = uploads, None, count - new if new else 0

    def close(self, source: Source) -> None:
        if self.tested and source in self.tested.tests:
            self.discard(self.tested)
        self.uploads = tuple(other for other in self.uploads if other is not source)
        self.problems, self.chosen = [], 0

    def close_all(self) -> None:
        for source in self.inputs:
            self.close(source)

    # Training sets

    def use(self, training: TrainingSet) -> None:
        if training not in self.sets:
            if len(self.sets) > MOST_SETS:
                raise InputError(
                    f"That would be over the limit of {MOST_SETS} training sets: remove one first."
                )
            self.sets.append(training)
        if training is not self.training:
            if not self.training.is_built_in:
                self.training.examples.release()
            self.undo = None
        self.training, self.next = training, None
        if training.tests:
            self.tested = training

    def _train(
        self, own: TrainingSet, sources: tuple[Source, ...], progress: Progress, new: Sequence[Source] = ()
    ) -> None:
        loaded = load_labelled(files_of(sources), title_of(sources), progress, own.contents)
        if new and own.sources and len(loaded.digits) == len(own.examples.loaded.digits):
            load_labelled(files_of(new), title_of(new), progress, own.contents)  # says why they added nothing
        own.title, own.examples, own.sources, own.removed = title_of(sources), Examples(loaded), sources, {}
        self.use(own)

    def learn(self, files: Collection[File], progress: Progress = no_progress) -> None:
        """Make a new training set of the uploads that hold these files, which were there to be read."""
        taught = tuple(source for source in self.uploads if source.among(files).files)
        self._train(TrainingSet(), taught, progress)
        for source in taught:
            self.close(source)

    def untrain(self, source: Source) -> None:
        """Take one upload out of the set in use."""
        own, self.problems = self.training, []
        try:
            self._train(own, tuple(other for other in own.sources if other is not source), no_progress)
        except InputError:  # nothing is left to learn from
            self.discard(own)

    def discard(self, training: TrainingSet) -> None:
        if training is self.training:
            self.use(self.next if self.next and self.next is not training else self.sets[0])
        self.sets = [other for other in self.sets if other is not training]
        self.tested, self.next = (None if each is training else each for each in (self.tested, self.next))
        if len(training.corrections):
            done = f"Removed a training set with {count_of(len(training.corrections), 'correction')}."
            self.undo = Undo(done, lambda: self.use(training))

    # Corrections

    def correct(self, examples: Dataset) -> None:
        corrections = updated(self.training.corrections, examples)
        if len(corrections) > MOST_CORRECTIONS:
            self.problems = [f"That would be over the limit of {MOST_CORRECTIONS:,} corrections."]
        else:
            self.training.corrections, self.undo = corrections, None

    def _restore(self, source: Source, examples: Dataset) -> None:
        training, before = self.training, self.training.corrections
        self.correct(examples)
        if training.corrections is not before:
            training.restored = training.restored | {Source(source.name, 0, ()): examples}
            if not len(before) or before in training.saved:
                training.saved.add(training.corrections)

    def forget(self, unwanted: Dataset) -> None:
        """Remove these corrections, and the uploads that are left with none."""
        training = self.training
        corrections, restored = training.corrections, training.restored
        training.corrections = left = without(corrections, unwanted)
        training.restored = {
            source: its for source, its in restored.items() if len(without(its, left)) < len(its)
        }

        def revert() -> None:
            training.corrections, training.restored = corrections, restored

        self.undo = Undo(f"Forgot {count_of(len(corrections) - len(left), 'correction')}.", revert)

    def revert(self) -> None:
        undo, self.undo = self.undo, None
        if undo:
            undo.revert()

    # The digits to read

    @property
    def inputs(self) -> tuple[Source, ...]:
        return (*(self.tested.tests if self.tested else ()), *(() if self.next else self.uploads))

    def edit_of(self, file: File) -> Edit:
        """But for its stray marks."""
        edit = self.edits.get(file, Edit())
        return edit._replace(single=True) if self.all_single else edit

    def edit(self, picture: Picture, edit: Edit) -> None:
        """If nothing can be read that way, the picture stays as it was."""
        before, self.problems = self.edits, []
        self.edits = before | {picture.file: edit}
        try:
            self._read([Source(picture.file.name, 0, [picture.file])], self.training, no_progress)
            self.chosen = picture.rows[0]
        except InputError as error:
            self.edits, self.problems = before, [str(error)]

    def removed(self, file: File) -> frozenset[int]:
        return self.training.removed.get((file, self.edit_of(file)), frozenset())

    def remove_marks(self, file: File, marks: frozenset[int]) -> None:
        """These and no others."""
        self.training.removed[file, self.edit_of(file)] = marks

    def loaded(self, progress: Progress = no_progress) -> Loaded | None:
        """The inputs as the training set in use reads them."""
        training = self.training
        key = (
            self.inputs,
            training.examples,
            training.classes,
            self.edits,
            self.all_single,
            dict(training.removed),
        )
        if self.inputs and (self._loaded is None or self._loaded[0] != key):
            self._loaded = key, self._read(self.inputs, training, progress)
        return self._loaded[1] if self._loaded and self.inputs else None

    def _read(self, sources: Sequence[Source], training: TrainingSet, progress: Progress) -> Loaded:
        if training.examples is not self._cut_by:
            self._contents = {file: ways for file, ways in self._contents.items() if file.kind != "picture"}
            self._cut_by = training.examples
        files, examples = files_of(sources), training.examples
        edits = {file: self.edit_of(file) for file in files if file.kind == "picture"}
        for file, edit in edits.items():
            edits[file] = edit._replace(removed=training.removed.get((file, edit), frozenset()))
        return load_inputs(
            files,
            title_of(sources),
            training.classes,
            examples.cut,
            edits,
            progress,
            self._contents,
        )
