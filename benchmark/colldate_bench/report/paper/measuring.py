"""Measures a table's figures in each run. Holm's family spans the runs."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from colldate_bench.report.paper.scored_runs import Cohort, ScoredRun
from colldate_bench.report.paper.table_specs import Measure, PaperTable
from colldate_bench.report.run_tables import is_uninformative
from colldate_bench.scoring.results import BY_SELECTION
from colldate_bench.scoring.scores import ScoreTable, page_effect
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

    source: ScoredRun
    cohort: Cohort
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


def _uninformative(source: ScoredRun, table: ScoreTable, measure: Measure) -> bool:
    if measure.metric != "em" or table.study.name == "choice":  # A choice has no wording to miss.
        return False
    return is_uninformative(source.results, table.split)


def _measured(source: ScoredRun, table: ScoreTable, measure: Measure) -> Measured | None:
    """None where the run has no page for the measure."""
    cohort = source.cohort(table)
    if measure.kind == "level":
        return Measured(source, cohort, measure, table.level(measure.name, measure.metric))
    items, differences = table.differences(table.study.contrasts[measure.name], measure.metric)
    if measure.kind == "pages":
        return Measured(source, cohort, measure, len(items))
    if not items:
        return None
    effect = page_effect(items, differences, measure.metric)
    uninformative = _uninformative(source, table, measure)
    return Measured(source, cohort, measure, effect.estimate, effect, uninformative=uninformative)


def _adjusted(value: Measured, study: str, families: Families) -> Measured:
    if value.effect is None or value.measure.metric not in ("em", "selected", "margin"):
        return value
    family = families[study, value.measure.by_selection]
    return value._replace(adjusted=family[Test(value.source, value.cohort.split, value.measure.name)])


def values_of(paper_table: PaperTable, sources: Sequence[ScoredRun], families: Families) -> Iterator[Measured]:
    measures = _with_selection(paper_table.measures)
    for source in sources:
        for table in source.tables_of(paper_table.study):
            if not paper_table.view.accepts(source, table):
                continue
            parts = paper_table.view.parts(source, table)
            wanted = [measure for measure in measures if measure.split in (None, table.split)]
            for (row, part), measure in product(parts.items(), wanted):
                value = _measured(source, part, measure._replace(row=row or measure.row))
                if value is None:
                    continue
                # A part of the pages or of the seeds describes, and is no test of the family.
                yield _adjusted(value, paper_table.study, families) if part is table else value


def _matched_runs(sources: Sequence[ScoredRun]) -> Iterator[tuple[ScoredRun, ScoredRun]]:
    """Each sampled run, with each thinking run of the same model."""
    for sampled, thinking in product(sources, repeat=2):
        first, second = sampled.run.spec.setup, thinking.run.spec.setup
        same_model = (first.model, first.weights, first.mitigation) == (second.model, second.weights, second.mitigation)
        if same_model and first.decoding.temperature and not first.decoding.thinking and second.decoding.thinking:
            yield sampled, thinking


def thinking_against_sampled(paper_table: PaperTable, sources: Sequence[ScoredRun]) -> Iterator[Measured]:
    """Each contrast when a model samples and when it thinks, and their paired difference."""
    for sampled, thinking in _matched_runs(sources):
        pairs = product(sampled.tables_of(paper_table.study), thinking.tables_of(paper_table.study))
        for (without, within), measure in product(pairs, _with_selection(paper_table.measures)):
            cohort = thinking.cohort(within)
            if cohort != sampled.cohort(without):
                continue
            contrast = within.study.contrasts[measure.name]
            items, when_sampling = without.differences(contrast, measure.metric)
            _, when_thinking = within.differences(contrast, measure.metric)
            rows = {
                "sampled": when_sampling,
                "thinking": when_thinking,
                "thinking minus sampled": when_thinking - when_sampling,
            }
            for row, differences in rows.items():
                effect = page_effect(items, differences)
                yield Measured(
                    thinking, cohort, measure._replace(row=row), effect.estimate, effect, paired_with=sampled
                )
