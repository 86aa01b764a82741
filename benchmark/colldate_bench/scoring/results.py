"""results.json: every figure of a run, computed from its folder alone."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import msgspec
from msgspec.structs import asdict, replace

from colldate_bench.engines.mode import mode_of
from colldate_bench.runs.folder import Run
from colldate_bench.runs.plan import Task
from colldate_bench.runs.reply_log import finished
from colldate_bench.runs.spec import DatasetId
from colldate_bench.scoring.cautions import warnings_of
from colldate_bench.scoring.grouping import grouped
from colldate_bench.scoring.scores import METRICS, ScoreTable, answer_to, page_effect
from colldate_bench.scoring.statistics import Effect, holm
from colldate_bench.scoring.swap import summarise_swap
from colldate_bench.scoring.swap_result import SwapResult
from colldate_bench.studies.records import Metric
from colldate_builder.matching import normalise

RESULTS_FORMAT = 2

BY_SELECTION: dict[Metric, Metric] = {"em": "selected", "later_em": "later_selected", "earlier_em": "earlier_selected"}
_SHIFTS: tuple[Metric, ...] = ("earlier_em", "earlier_only", "earlier_selected")


class ContrastResult(Effect, frozen=True):
    """In points, or in nats for the metric `margin`. Holm's family is one study's contrasts in one run.

    Where the metric is an exact match, `selection` is the same contrast by selection, corrected as a family apart.
    """

    study: str
    split: str
    name: str
    metric: str
    shifts: dict[str, Effect] = msgspec.field(default_factory=dict)
    p_holm: float = 1.0
    p_cluster_holm: float = 1.0
    selection: Effect | None = None
    selection_p_cluster_holm: float | None = None


class Level(msgspec.Struct, frozen=True):
    """A condition's, or a group's, mean of each metric: in percent, or in nats for `margin`."""

    study: str
    split: str
    condition: str
    pages: int
    metrics: dict[str, float]
    outcomes: dict[str, int]


class Repeats(msgspec.Struct, frozen=True):
    asked: int
    changed: int


def _flat(contrast: ContrastResult) -> dict[str, Any]:
    row = asdict(contrast)
    row["ci_low"], row["ci_high"] = row.pop("ci")
    del row["shifts"]
    if selection := row.pop("selection"):
        row["selection"] = selection.estimate
        row["selection_ci_low"], row["selection_ci_high"] = selection.ci
        row["selection_p_cluster"] = selection.p_cluster
    return row


class Results(msgspec.Struct, frozen=True):
    format: int
    protocol: int
    complete: bool
    model: str
    mode: str
    dataset: DatasetId
    outcomes: dict[str, int]
    swap_penalty: dict[str, SwapResult]
    contrasts: list[ContrastResult]
    levels: list[Level]
    repeats: Repeats | None
    warnings: list[str]

    @property
    def unanswered(self) -> int:
        return self.outcomes.get("failed", 0) + self.outcomes.get("not_asked", 0)

    def records(self) -> list[dict[str, Any]]:
        """One flat dict for each contrast, ready for `pandas.DataFrame`."""
        return [_flat(contrast) for contrast in self.contrasts]


def _mean_metrics(table: ScoreTable, name: str) -> dict[str, float]:
    if not table.items:
        return {}
    first, *_ = table.study.groups.get(name, (name,))
    is_likelihood = table.study.conditions[first].task == "likelihood"
    return {metric: table.level(name, metric) for metric in METRICS if (metric == "margin") == is_likelihood}


def _levels(table: ScoreTable) -> Iterator[Level]:
    study = table.study
    for name in study.conditions | study.groups:
        outcomes = dict(sorted(table.outcomes.get(name, {}).items()))
        yield Level(study.name, table.split, name, len(table.items), _mean_metrics(table, name), outcomes)


def _contrasts(table: ScoreTable) -> Iterator[ContrastResult]:
    for name, contrast in table.study.contrasts.items():
        items, differences = table.differences(contrast)
        if not items:
            continue
        shifts: dict[str, Effect] = {}
        if contrast.metric != "margin":
            shifts = {metric: page_effect(*table.differences(contrast, metric)) for metric in _SHIFTS}
        selection = None
        if contrast.metric in BY_SELECTION:
            selection = page_effect(*table.differences(contrast, BY_SELECTION[contrast.metric]))
        yield ContrastResult(
            **asdict(page_effect(items, differences, contrast.metric)),
            study=table.study.name,
            split=table.split,
            name=name,
            metric=contrast.metric,
            shifts=shifts,
            selection=selection,
        )


Tested = TypeVar("Tested", bound=ContrastResult)


def _corrected(family: Sequence[Tested]) -> Iterator[Tested]:
    by_page = holm([contrast.p for contrast in family])
    by_cluster = holm([contrast.p_cluster for contrast in family])
    by_selection = iter(holm([contrast.selection.p_cluster for contrast in family if contrast.selection]))
    for contrast, p, p_cluster in zip(family, by_page, by_cluster, strict=True):
        p_selection = next(by_selection) if contrast.selection else None
        yield replace(contrast, p_holm=p, p_cluster_holm=p_cluster, selection_p_cluster_holm=p_selection)


def with_holm(contrasts: Sequence[Tested]) -> list[Tested]:
    families = grouped(contrasts, lambda contrast: contrast.study)
    return [contrast for family in families.values() for contrast in _corrected(family)]


def _repeats(run: Run) -> Repeats | None:
    pairs = [(entry.repeat_of, entry.key) for entry in run.entries if entry.repeat_of]
    if not pairs:
        return None
    answered = [keys for keys in pairs if all(finished(run.replies.get(key)) for key in keys)]
    changed = sum(normalise(answer_to(run, first)) != normalise(answer_to(run, again)) for first, again in answered)
    return Repeats(len(answered), changed)


def _sample(task: Task, pages: int) -> str | None:
    """Which of the split's pages a task asks, in words. None if it asks them all."""
    is_limited = task.limit == pages and pages != task.split_pages
    if not is_limited and not task.filters:
        return None
    counted = f"{pages:,} of the split's {task.split_pages:,} pages" if task.split_pages else f"{pages:,} pages"
    if task.filters:
        return f"{counted}: {'a sample of ' if is_limited else ''}those {task.filters}"
    if task.split_pages:
        return f"a sample of {counted}"
    return f"the first {counted} of the split, one of each kind of fact in turn, so not in the split's own mix"


def _swap_results(run: Run, tables: Sequence[ScoreTable]) -> dict[str, SwapResult]:
    tasks = {task.split: task for task in run.spec.tasks if task.study == "swap"}
    results = {}
    for table in tables:
        if table.study.name == "swap" and table.items:
            task = tasks[table.split]
            asked = len(table.items) + table.pages_dropped
            sample = _sample(task, asked)
            is_limited = sample is not None and task.limit == asked
            pages_left = (task.split_pages or math.inf) - asked if is_limited else 0
            results[table.split] = summarise_swap(table, run.spec.setup.seeds, sample, pages_left)
    return results


def summarise(run: Run, tables: Sequence[ScoreTable]) -> Results:
    spec = run.spec
    replies = [run.replies.get(key) for key in {entry.key for entry in run.entries}]
    outcomes: Counter[str] = Counter(reply.outcome if reply else "not_asked" for reply in replies)
    return Results(
        format=RESULTS_FORMAT,
        protocol=spec.protocol,
        complete=not (outcomes["failed"] or outcomes["not_asked"] or spec.shard),
        model=spec.setup.model,
        mode=mode_of(spec.setup, spec.observed, filter(None, replies)),
        dataset=spec.dataset,
        outcomes=dict(sorted(outcomes.items())),
        swap_penalty=_swap_results(run, tables),
        contrasts=with_holm([contrast for table in tables for contrast in _contrasts(table)]),
        levels=[level for table in tables for level in _levels(table)],
        repeats=_repeats(run),
        warnings=list(warnings_of(run, tables, replies)),
    )
