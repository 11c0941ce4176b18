"""A sweep as one HTML file, with no script in it and nothing loaded from elsewhere."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from jinja2 import Environment, StrictUndefined

from knn_core.dataset import NUMBER
from knn_core.evaluation import Study
from knn_core.evaluation.wording import describe
from knn_core.export.chart import AS_GOOD_COLOUR, Chart
from knn_core.export.command import command_line
from knn_core.export.origin import Origin, TableOrigin

LEFT, RIGHT, TOP, BOTTOM = 80, 750, 10, 320  # the plotting area, in the drawing's own units
SVG_DASHES = {"solid": "none", "dot": "2 4", "dash": "7 5", "longdash": "14 5", "dashdot": "8 4 2 4"}
MOST_LISTED = 40


class Drawing(Chart):
    """The chart in SVG coordinates."""

    def x(self, k: float) -> float:
        ks = self.study.curve.ks
        return round(float(np.interp(k, (ks[0] - 0.5, ks[-1] + 0.5), (LEFT, RIGHT))), 1)

    def y(self, value: float) -> float:
        return round(float(np.interp(value, self.score_range, (BOTTOM, TOP))), 1)

    def points(self, values: Iterable[float], backwards: bool = False) -> str:
        pairs = [f"{self.x(k)},{self.y(value)}" for k, value in zip(self.study.curve.ks, values, strict=True)]
        return " ".join(reversed(pairs) if backwards else pairs)

    @property
    def score_ticks(self) -> np.ndarray:
        low, high = self.score_range
        rough = (high - low) / 6
        step = min(
            size for size in np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(rough)) if size >= rough
        )
        return np.arange(np.ceil(max(low, 0) / step), np.floor(high / step) + 1) * step


def _listed(names: Sequence[str]) -> str:
    listed, more = ", ".join(names[:MOST_LISTED]), len(names) - MOST_LISTED
    return f"{listed} and {more:,} more" if more > 0 else listed


def _facts(origin: Origin, study: Study) -> dict[str, str]:
    dataset, plan = study.sweep.dataset, study.plan
    training = dataset.take(slice(len(dataset) - plan.file_rows))
    facts = {"Data": origin.name, "Rows": f"{len(training):,}"}
    if isinstance(origin, TableOrigin):
        kinds = zip(dataset.columns, dataset.kinds, strict=True)
        facts["Features"] = _listed([name + f" ({kind})" * (kind != NUMBER) for name, kind in kinds])
        facts["Target"] = dataset.target_name
    if dataset.classes is None:
        facts["Target's range"] = f"{training.target.min():g} to {training.target.max():g}"
    else:
        sizes = zip(dataset.classes, np.bincount(training.target), strict=False)
        facts["Classes"] = _listed([f"{name} ({size:,})" for name, size in sizes])
    model = describe(study.job.settings, dataset)
    facts["Model"] = f"tuned anew in each split, starting from {model}" if study.verdict else model
    return facts | {"Tested by": study.tested_by, "Answers tested": f"{study.sweep.tested:,}"}


def html_report(origin: Origin, study: Study, k: int, notes: Sequence[str] = ()) -> str:
    """`k` is the one whose confusion matrix is shown. `notes` are those on how the data was read."""
    dataset = study.sweep.dataset
    classes, confusion = dataset.classes, None
    if classes is not None:
        names, counts = study.confusion(k)
        confusion = {"names": names, "counts": counts, "of": len(classes)}
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals.update(zip=zip, left=LEFT, right=RIGHT, top=TOP, bottom=BOTTOM, green=AS_GOOD_COLOUR)
    template = environment.from_string(Path(__file__).with_suffix(".html.jinja").read_text(encoding="utf-8"))
    doing = "Reading" if dataset.holds_bitmaps else f"Predicting {dataset.target_name} from"
    is_model = isinstance(origin, TableOrigin) and origin.is_model
    return template.render(
        title=f"{doing} {origin.name}",
        conclusion=study.conclusion,
        warnings=[*study.curve.doubt, *study.warnings],
        standings=study.standings,
        study=study,
        facts=_facts(origin, study),
        notes=[*notes, *study.notes],
        chart=Drawing(study),
        dashes=SVG_DASHES,
        k=k,
        confusion=confusion,
        weights=study.heaviest_features(MOST_LISTED),
        command=None if is_model else command_line(origin, study.job),
    )
