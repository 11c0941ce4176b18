"""`knn-workbench digits`: read handwritten digits, and score them where they have labels."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace

from knn_core.api import load
from knn_core.cli.report import Report, terminal_progress
from knn_core.dataset import PIXELS
from knn_core.digits.files.loading import Loaded, load_training
from knn_core.digits.files.paths import digit_files, title_of
from knn_core.digits.files.sources import Roles, split_roles
from knn_core.digits.sets import BUILT_IN_NAME, built_in_digits, compared_by, label_counts, labels_of
from knn_core.errors import InputError
from knn_core.evaluation.metrics import Results, results_of
from knn_core.model.digits import DIGITS_K, SETTINGS, Reading, open_inputs, read_digits, readings
from knn_core.model.pipeline import Model, lowered_k
from knn_core.wording import aligned, count_of, shorten

# From this many labelled digits on, the report lists only the mistakes.
MOST_LISTED = 50
MOST_LABELS = 100


def run(args: Namespace) -> Report:
    title, roles = title_of(args.inputs), split_roles(digit_files(args.inputs))
    if args.model:
        model, source = _saved_model(args), str(args.model)
    else:
        model, source, roles = _fitted_model(args, roles, title)
    with terminal_progress("Reading") as progress:
        model, loaded = open_inputs(model, roles, title, args.single, progress)
    k, k_notes = lowered_k(args.k or model.k, len(model.training))
    with terminal_progress("Comparing") as progress:
        answers = read_digits(model, loaded.digits, [k], progress)

    true, doubts = labels_of(loaded.digits), answers.doubts(k).tolist()
    found = list(readings(loaded, answers.labels(k)))
    entries = [_entry(reading, true, doubts) for reading in found]
    results, notes = (
        results_of(answers.predictions(k, loaded.split_rows)),
        [*model.notes, *loaded.notes, *k_notes],
    )
    if left_out := int((answers.is_corrected & loaded.digits.answered).sum()):
        notes.append(f"Not counted: {left_out:,} that the corrections hold.")
    distance, counts = "pixels" if PIXELS in model.training.kinds else "shapes", label_counts(model.training)
    fields = {
        "k": k,
        "distance": distance,
        "trained_on": len(model.training),
        "corrections": model.corrections,
    }
    fields |= {"labels": counts, "readings": entries, "notes": notes}
    if results:
        fields |= {"tested": results.tested, "errors": results.errors, "error_rate": results.error_rate}
    learned = f"{count_of(len(model.training) - model.corrections, 'example')} from {source}"
    learned += f" and {count_of(model.corrections, 'correction')}" if model.corrections else ""
    opening = [f"Compared {distance} with {learned}, k = {k}."]
    opening += [] if source == BUILT_IN_NAME and not model.corrections else [_labels_line(counts)]
    return Report(fields, _lines([*opening, *notes], found, entries, results))


def _saved_model(args: Namespace) -> Model:
    if args.pixels:
        raise InputError("--pixels goes with -r or with fit: a saved model has its own distance.")
    model = load(args.model)
    if not model.training.holds_bitmaps:
        raise InputError(f"{args.model} is a model of a table; use it with: knn-workbench predict -m.")
    return model


def _fitted_model(args: Namespace, roles: Roles, title: str) -> tuple[Model, str, Roles]:
    """The model, where its examples are from, and the inputs with any corrections that came with those."""
    source, files = title, roles.training
    if args.train:
        given = split_roles(digit_files(args.train))
        source, files = str(args.train), given.training or given.others or given.corrections
        if files is not given.corrections:
            roles = roles._replace(corrections=given.corrections + roles.corrections)
    with terminal_progress("Learning") as progress:
        if files or args.train:
            loaded = load_training(files, source, progress)
        else:
            source, loaded = BUILT_IN_NAME, Loaded(built_in_digits())
    model = Model.fit(compared_by(loaded.digits, args.pixels), SETTINGS, DIGITS_K)
    return replace(model, notes=loaded.notes), source, roles


def _labels_line(counts: dict[str, int]) -> str:
    listed = [f"{shorten(label)} ({count:,})" for label, count in list(counts.items())[:MOST_LABELS]]
    more = f" and {len(counts) - len(listed):,} more" if len(counts) > len(listed) else ""
    return f"Labels learned: {', '.join(listed)}{more}"


def _entry(reading: Reading, labels: list[str], doubts: list[bool]) -> dict[str, object]:
    doubtful = [place for place, row in enumerate(reading.rows, 1) if doubts[row]]
    return {
        "name": reading.name,
        "text": reading.text,
        "label": labels[reading.rows[0]] or None,
        "doubtful": doubtful,
    }


def _lines(
    opening: list[str], found: list[Reading], entries: list[dict], results: Results | None
) -> Iterator[str]:
    yield from opening
    listed = list(zip(found, entries, strict=True))
    if results and results.tested > MOST_LISTED:
        listed = [(reading, entry) for reading, entry in listed if reading.text != entry["label"]]
        yield "Labelled digits that were read correctly are not listed."
    if listed:
        yield ""
        yield from aligned(("file", "read as", "remark"), (row for each in listed for row in _rows(*each)))
    if results:
        yield ""
        yield f"Errors: {results.errors:,} of {results.tested:,}. Error rate: {results.error_rate:.2%}"


def _rows(reading: Reading, entry: dict) -> Iterator[tuple[str, str, str]]:
    first, *others = reading.text.split("\n")
    remark = ""
    if entry["label"] not in (None, reading.text):
        remark = f"wrong: it is {entry['label']}"
    elif entry["doubtful"]:
        places = ", ".join(map(str, entry["doubtful"]))
        remark = "doubtful" if len(reading.rows) == 1 else f"doubtful: digit {places}"
    yield reading.name, first, remark
    yield from (("", line, "") for line in others)
