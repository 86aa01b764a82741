"""Measures a table's figures in each run. Holm's family spans the runs."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from colldate_bench.report.paper.scored_runs import ScoredRun, ScoredTask, tasks_of
from colldate_bench.report.paper.table_specs import Measure, PaperTable
from colldate_bench.report.run_tables import is_uninformative
from colldate_bench.scoring.results import BY_SELECTION
from colldate_bench.scoring.scores import page_effect
from colldate_bench.scoring.statistics import Effect, holm


class Adjusted(NamedTuple):
    p: float
    p_cluster: float


class Test(NamedTuple):
    """One member of a Holm family."""

    source: ScoredRun
    split: str
    contrast: str


# By study, and by whether the scoring is selection.
Families = dict[tuple[str, bool], dict[Test, Adjusted]]


class Measured(NamedTuple):
    """One figure of a table. `effect` is None for a level or a count."""

    task: ScoredTask
    measure: Measure
    estimate: float
    effect: Effect | None = None
    adjusted: Adjusted | None = None
    uninformative: bool = False
    paired_with: ScoredRun | None = None


def holm_families(sources: Sequence[ScoredRun]) -> Families:
    """A family is every contrast of one study under one scoring, in all the runs and splits given."""
    members: dict[tuple[str, bool], dict[Test, Effect]] = {}
    for source in sources:
        for contrast in source.results.contrasts:
            test = Test(source, contrast.split, contrast.name)
            members.setdefault((contrast.study, False), {})[test] = contrast
            if contrast.selection:
                members.setdefault((contrast.study, True), {})[test] = contrast.selection
    families: Families = {}
    for family, effects in members.items():
        by_page = holm([effect.p for effect in effects.values()])
        by_cluster = holm([effect.p_cluster for effect in effects.values()])
        families[family] = dict(zip(effects, map(Adjusted, by_page, by_cluster), strict=True))
    return families


def _with_selection(measures: Sequence[Measure]) -> list[Measure]:
    """Each measure of exactly right answers gains a twin that is scored by selection."""
    exact = [each for each in measures if each.metric == "em" and each.kind != "pages"]
    # A table of earlier answers alone has twins of those.
    twinned = exact or [each for each in measures if each.metric in BY_SELECTION]
    return [*measures, *(each._replace(metric=BY_SELECTION[each.metric]) for each in twinned)]


def _measured(task: ScoredTask, measure: Measure) -> Measured | None:
    """None where the run has no page for the measure."""
    table = task.table
    if measure.kind == "level":
        return Measured(task, measure, table.level(measure.name, measure.metric))
    items, differences = table.differences(table.study.contrasts[measure.name], measure.metric)
    if measure.kind == "pages":
        return Measured(task, measure, len(items))
    if not items:
        return None
    effect = page_effect(items, differences, measure.metric)
    rests_on_wording = measure.metric == "em" and table.study.name != "choice"  # A choice has none to miss.
    uninformative = rests_on_wording and is_uninformative(task.source.results, table.split, measure.metric)
    return Measured(task, measure, effect.estimate, effect, uninformative=uninformative)


def _adjusted(value: Measured, families: Families) -> Measured:
    task, measure = value.task, value.measure
    if value.effect is None or measure.metric not in ("em", "selected", "margin"):
        return value
    family = families[task.table.study.name, measure.by_selection]
    return value._replace(adjusted=family[Test(task.source, task.table.split, measure.name)])


def values_of(paper_table: PaperTable, sources: Sequence[ScoredRun], families: Families) -> Iterator[Measured]:
    view = paper_table.view
    measures = _with_selection(paper_table.measures)
    for task in filter(view.accepts, tasks_of(sources, paper_table.study)):
        wanted = [measure for measure in measures if measure.split in (None, task.table.split)]
        parts = view.parts(task) if view.parts else {"": task.table}
        for row, part in parts.items():
            shown = ScoredTask(task.source, part)
            for measure in wanted:
                if value := _measured(shown, measure._replace(row=row or measure.row)):
                    # A part of the pages or of the seeds describes, and is no test of the family.
                    yield value if view.parts else _adjusted(value, families)


def _are_matched(sampled: ScoredTask, thinking: ScoredTask) -> bool:
    """Whether these are a sampled and a thinking run of one model, on the same pages."""
    first, second = sampled.source.setup, thinking.source.setup
    same_model = (first.model, first.weights, first.mitigation) == (second.model, second.weights, second.mitigation)
    only_samples = bool(first.decoding.temperature) and not first.decoding.thinking
    return same_model and only_samples and second.decoding.thinking and sampled.cohort == thinking.cohort


def thinking_against_sampled(paper_table: PaperTable, sources: Sequence[ScoredRun]) -> Iterator[Measured]:
    """Each contrast when a model samples and when it thinks, and their paired difference."""
    tasks = tasks_of(sources, paper_table.study)
    for sampled, thinking, measure in product(tasks, tasks, _with_selection(paper_table.measures)):
        if not _are_matched(sampled, thinking):
            continue
        contrast = thinking.table.study.contrasts[measure.name]
        items, when_sampling = sampled.table.differences(contrast, measure.metric)
        _, when_thinking = thinking.table.differences(contrast, measure.metric)
        rows = {
            "sampled": when_sampling,
            "thinking": when_thinking,
            "thinking minus sampled": when_thinking - when_sampling,
        }
        for row, differences in rows.items():
            effect = page_effect(items, differences)
            yield Measured(thinking, measure._replace(row=row), effect.estimate, effect, paired_with=sampled.source)
