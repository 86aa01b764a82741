"""The checkpoints of one training run, as a figure against the step."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from colldate_bench.report.figures.training_curve import CurvePoint, TrainingCurve
from colldate_bench.report.paper.scored_runs import ScoredRun, tasks_of

_CHECKPOINT = re.compile(r"checkpoint-([0-9]+)")


def step_of(path: str) -> int | None:
    """The step in the name that trainers give a checkpoint's folder."""
    found = _CHECKPOINT.fullmatch(PurePath(path).name)
    return int(found[1]) if found else None


def series_of(sources: Sequence[ScoredRun]) -> Iterator[TrainingCurve]:
    """Runs make a series when they are checkpoints of one folder, asked in the same way about the same pages."""
    found: dict[tuple[object, ...], dict[int, CurvePoint]] = {}
    for task in tasks_of(sources, "swap"):
        setup, swap = task.source.setup, task.swap
        trained = setup.adapter or setup.model
        step = step_of(trained)
        if step is None:
            continue
        base_model = setup.model if setup.adapter else None
        asked = (base_model, setup.engine, setup.decoding, setup.system, setup.prompt, str(setup.options))
        steps = found.setdefault((PurePath(trained).parent, task.cohort, asked), {})
        steps[step] = CurvePoint(step, swap.selection.estimate, swap.selection.ci, swap.robust_score, swap.robust_ci)

    drawn = [(str(folder), cohort, steps) for (folder, cohort, _), steps in found.items() if len(steps) > 1]
    for number, (folder, cohort, steps) in enumerate(drawn, 1):
        subject = f"{PurePath(folder).name or 'Checkpoints'}: {cohort}"
        yield TrainingCurve(f"figure-series-{number}", subject, tuple(sorted(steps.values())))
