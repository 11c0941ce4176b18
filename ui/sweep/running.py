"""Running the study: each part once, and a long one only when the visitor has agreed to wait."""

from knn_core.evaluation import Job, Study, run_study
from ui.memo import remember
from ui.progress import progress_bar
from ui.sweep.subject import Subject


def current_study(subject: Subject, job: Job) -> Study:
    test = subject.test if job.plan.kind == "file" else None
    with progress_bar("Tuning in each split…" if job.tune else "Trying each k…") as progress:
        return run_study(
            subject.training,
            job,
            test,
            progress,
            lambda slot, key, compute: remember(f"table.sweep.{slot}", key, compute),
        )
