"""`knn-workbench digits`: read handwritten digits, and score them where they have labels."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import islice
from pathlib import Path

from knn_core.cli.report import Report, terminal_progress
from knn_core.digits.classifier import Classifier, built_in_classifier
from knn_core.digits.files.loading import Loaded, load_inputs, load_training, split_roles
from knn_core.digits.files.sources import File, chosen_files, found_file, gather, in_natural_order
from knn_core.digits.files.workload import slow_job_warning
from knn_core.digits.readings import Reading, readings
from knn_core.digits.sets import built_in_digits
from knn_core.evaluation.metrics import Results
from knn_core.limits import ARCHIVE_ENTRIES
from knn_core.model.pipeline import lowered_k
from knn_core.runtime.files import read_file
from knn_core.wording import aligned

# From this many labelled digits on, the report lists only the mistakes.
MOST_LISTED = 50


def run(args: Namespace) -> Report:
    title = ", ".join(map(str, args.inputs[:3]))
    training_files, files = split_roles(digit_files(args.inputs))
    if args.train:
        given = digit_files([args.train])
        training_files = split_roles(given)[0] or given
    if warning := slow_job_warning([*training_files, *files]):
        print(warning, file=sys.stderr)

    with terminal_progress("Reading") as progress:
        is_own = bool(args.train or training_files)
        source = str(args.train or title) if is_own else "the built-in set"
        training = load_training(training_files, source, progress) if is_own else Loaded(built_in_digits())
        examples = training.digits
        classifier = cache(partial(Classifier.train, examples) if is_own else built_in_classifier)
        loaded = load_inputs(
            files,
            title,
            examples.classes,
            lambda bitmaps: classifier(False).nearest_distances(bitmaps),
            progress,
        )
        k, k_notes = lowered_k(args.k or 3, len(examples))
        answers = classifier(args.pixels).answer(loaded.digits.bitmaps, [k], progress)

    found, doubts = list(readings(loaded, answers.labels(k))), answers.doubts(k).tolist()
    entries = [_entry(reading, loaded, doubts) for reading in found]
    scores, notes = answers.scores(loaded.digits, k), [*training.notes, *loaded.notes, *k_notes]
    distance = "pixels" if args.pixels else "shapes"
    fields = {"k": k, "distance": distance, "trained_on": len(examples), "readings": entries, "notes": notes}
    if scores:
        fields |= {"tested": scores.tested, "errors": scores.errors, "error_rate": scores.error_rate}
    heading = f"Compared {distance} with {len(examples):,} examples from {source}, k = {k}."
    return Report(fields, _lines([heading, *notes], entries, scores))


def digit_files(paths: Sequence[Path]) -> list[File]:
    """The files, named from the deepest folder that holds all the paths."""
    whole = [Path(os.path.normpath(path.absolute())).parts for path in paths]
    shared = len(os.path.commonprefix([parts[:-1] for parts in whole]))  # noqa: RUF071 (of tuples, not text)
    return gather(_files_at(path, "/".join(parts[shared:])) for path, parts in zip(paths, whole, strict=True))


def _files_at(path: Path, name: str) -> list[File]:
    if not path.is_dir():
        return chosen_files(name, read_file(path))
    inside = list(islice(filter(Path.is_file, path.rglob("*")), ARCHIVE_ENTRIES.value + 1))
    ARCHIVE_ENTRIES.check(len(inside), str(path))
    # The folder itself was asked for, so it counts even with a hidden name.
    files = (found_file(file.relative_to(path).as_posix(), partial(read_file, file)) for file in inside)
    return [file._replace(name=f"{name}/{file.name}") for file in in_natural_order(files)]


def _entry(reading: Reading, loaded: Loaded, doubts: list[bool]) -> dict[str, object]:
    doubtful = [place for place, row in enumerate(reading.rows, 1) if doubts[row]]
    label = loaded.digits.labels[reading.rows[0]]
    return {"name": reading.name, "text": reading.text, "label": label or None, "doubtful": doubtful}


def _lines(opening: list[str], entries: list[dict], scores: Results | None) -> Iterator[str]:
    yield from opening
    if scores and scores.tested > MOST_LISTED:
        entries = [entry for entry in entries if entry["text"] != entry["label"]]
        yield "Labelled digits that were read correctly are not listed."
    if entries:
        yield ""
        yield from aligned(("file", "read as", "remark"), (row for entry in entries for row in _rows(entry)))
    if scores:
        yield ""
        yield f"Errors: {scores.errors:,} of {scores.tested:,}. Error rate: {scores.error_rate:.2%}"


def _rows(entry: dict) -> Iterator[tuple[str, str, str]]:
    first, *others = entry["text"].split("\n")
    remark = ""
    if entry["label"] not in (None, entry["text"]):
        remark = f"wrong: it is {entry['label']}"
    elif entry["doubtful"]:
        places = ", ".join(map(str, entry["doubtful"]))
        remark = "doubtful" if entry["label"] or len(entry["text"]) == 1 else f"doubtful: digit {places}"
    yield entry["name"], first, remark
    yield from (("", line, "") for line in others)
