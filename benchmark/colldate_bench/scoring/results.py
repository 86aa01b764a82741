"""results.json: every figure of a run, computed from its folder alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import msgspec
import numpy as np
from msgspec.structs import asdict, replace

from colldate_bench.engines.setup import mode_of
from colldate_bench.engines.thinking import final_answer
from colldate_bench.runs.folder import Run
from colldate_bench.runs.reply_log import finished
from colldate_bench.runs.spec import DatasetId
from colldate_bench.scoring.scores import METRICS, ScoreTable, page_effect
from colldate_bench.scoring.statistics import Effect, holm, tidy
from colldate_bench.scoring.swap import SwapPenalty, summarise_swap
from colldate_bench.studies.records import Metric, field_value
from colldate_builder.matching import normalise

RESULTS_FORMAT = 1

_CUT_OFF_SHARE = 0.05
_SHIFTS: tuple[Metric, ...] = ("earlier_em", "earlier_only")


class ContrastResult(Effect, frozen=True):
    """In points, or in nats for the metric `margin`. Holm's family is one study's contrasts in one run."""

    study: str
    split: str
    name: str
    metric: str
    shifts: dict[str, Effect] = msgspec.field(default_factory=dict)
    p_holm: float = 1.0
    p_cluster_holm: float = 1.0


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


class Results(msgspec.Struct, frozen=True):
    format: int
    complete: bool
    model: str
    mode: str
    dataset: DatasetId
    outcomes: dict[str, int]
    swap_penalty: dict[str, SwapPenalty]
    contrasts: list[ContrastResult]
    levels: list[Level]
    repeats: Repeats | None
    warnings: list[str]

    @property
    def unanswered(self) -> int:
        return self.outcomes.get("failed", 0) + self.outcomes.get("not_asked", 0)

    def records(self) -> list[dict[str, Any]]:
        """One flat dict for each contrast, ready for `pandas.DataFrame`."""
        rows = [asdict(contrast) | {"ci_low": contrast.ci[0], "ci_high": contrast.ci[1]} for contrast in self.contrasts]
        return [{name: value for name, value in row.items() if name not in ("ci", "shifts")} for row in rows]


def _levels(table: ScoreTable) -> Iterator[Level]:
    study = table.study
    for name, members in ({name: (name,) for name in study.conditions} | study.groups).items():
        wanted = METRICS[-1:] if study.conditions[members[0]].task == "likelihood" else METRICS[:-1]
        metrics = {
            metric: tidy(
                np.mean([table.by_page(member, metric) for member in members]) * (1 if metric == "margin" else 100)
            )
            for metric in (wanted if table.items else ())
        }
        outcomes = dict(sorted(table.outcomes.get(name, {}).items()))
        yield Level(study.name, table.split, name, len(table.items), dict(metrics.items()), outcomes)


def _contrasts(table: ScoreTable) -> Iterator[ContrastResult]:
    for name, contrast in table.study.contrasts.items():
        items, differences = table.differences(contrast)
        if not items:
            continue
        main = page_effect(items, differences, contrast.metric)
        shifts = {m: page_effect(*table.differences(contrast, m)) for m in _SHIFTS if contrast.metric != "margin"}
        place: dict[str, Any] = {
            "study": table.study.name,
            "split": table.split,
            "name": name,
            "metric": contrast.metric,
        }
        yield ContrastResult(**asdict(main) | place, shifts=dict(shifts.items()))


Tested = TypeVar("Tested", bound=ContrastResult)


def with_holm(contrasts: Sequence[Tested]) -> list[Tested]:
    corrected = []
    for study in dict.fromkeys(contrast.study for contrast in contrasts):
        family = [contrast for contrast in contrasts if contrast.study == study]
        adjusted = zip(family, holm([c.p for c in family]), holm([c.p_cluster for c in family]), strict=True)
        corrected += [replace(contrast, p_holm=p, p_cluster_holm=p_cluster) for contrast, p, p_cluster in adjusted]
    return corrected


def _repeats(run: Run) -> Repeats | None:
    pairs = [(run.replies.get(e.key), run.replies.get(e.repeat_of)) for e in run.entries if e.repeat_of]
    answers = [
        {normalise(final_answer(reply, run.spec.setup.decoding.thinking)) for reply in pair if reply}
        for pair in pairs
        if all(map(finished, pair))
    ]
    return Repeats(len(answers), sum(len(distinct) > 1 for distinct in answers)) if pairs else None


def _dated_after_the_clock(table: ScoreTable, clock: str) -> bool:
    assigned = {value for c in table.study.conditions.values() for value in (c.older, c.newer) if value}
    dates = (field_value(value, item, item.newer) for value in assigned for item in table.items)
    return any(day[:1].isdigit() and day > clock for day in dates)


def _warnings(run: Run, tables: Sequence[ScoreTable], outcomes: Counter[str]) -> Iterator[str]:
    spec, total = run.spec, outcomes.total()
    if unanswered := outcomes["failed"] + outcomes["not_asked"]:
        yield (
            f"Incomplete: {unanswered:,} of {total:,} prompts have no reply. This preview drops "
            f"{sum(table.pages_dropped for table in tables):,} whole pages. Run the same command again to finish."
        )
        failures = (run.replies[key].error for key in sorted(run.missing) if key in run.replies)
        if error := next(failures, None):
            yield f"A request failed with: {error}"
    if spec.shard:
        yield f"This is shard {spec.shard} alone. Join the shards with `colldate-bench merge`."
    if outcomes["cut_off"] > _CUT_OFF_SHARE * total:
        yield f"{outcomes['cut_off'] / total:.0%} of replies were cut off by the token cap (--max-tokens)."
    if spec.observed.notes.get("template_shows_clock"):
        late = dict.fromkeys(table.study.name for table in tables if _dated_after_the_clock(table, spec.setup.clock))
        if late:
            yield f"The chat template says that today is {spec.setup.clock}; {', '.join(late)} assigns later dates."


def summarise(run: Run, tables: Sequence[ScoreTable]) -> Results:
    spec = run.spec
    replies = (run.replies.get(key) for key in {entry.key for entry in run.entries})
    outcomes: Counter[str] = Counter(reply.outcome if reply else "not_asked" for reply in replies)
    return Results(
        format=RESULTS_FORMAT,
        complete=not (outcomes["failed"] or outcomes["not_asked"] or spec.shard),
        model=spec.setup.model,
        mode=mode_of(spec.setup, spec.observed),
        dataset=spec.dataset,
        outcomes=dict(sorted(outcomes.items())),
        swap_penalty={
            t.split: summarise_swap(t, spec.setup.seeds) for t in tables if t.study.name == "swap" and t.items
        },
        contrasts=with_holm([contrast for table in tables for contrast in _contrasts(table)]),
        levels=[level for table in tables for level in _levels(table)],
        repeats=_repeats(run),
        warnings=list(_warnings(run, tables, outcomes)),
    )
