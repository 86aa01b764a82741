"""The figures of a paper. They have its sign, as its tables do: a loss is negative."""

from collections.abc import Iterator, Sequence

from colldate_bench.report.figures.canvas import Chart
from colldate_bench.report.figures.forest import EXACT_MATCH, Forest, ForestRow, Group, Point
from colldate_bench.report.figures.grid import Grid, grid_panel
from colldate_bench.report.figures.penalties import BARS, penalty_by_cue, penalty_by_year, penalty_chart
from colldate_bench.report.figures.studies import grid_levels, loss_row
from colldate_bench.report.paper.numbered_tables import VARIANTS
from colldate_bench.report.paper.published import CREDIT, published
from colldate_bench.report.paper.scored_runs import Cohort, ScoredRun, by_split
from colldate_bench.report.paper.series import series_of
from colldate_bench.report.paper.views import REAL_PAGES
from colldate_bench.report.wording import first_upper
from colldate_bench.scoring.swap_result import SwapResult

_AXIS = "Change under the swap, in points (a loss is negative)"
_MAIN_TABLE = 2


def _published_groups() -> Iterator[Group]:
    for table in published():
        if table.number == _MAIN_TABLE and table.swap:
            rows = []
            for model, change in table.column(table.swap).items():
                rows.append(ForestRow(model, ((EXACT_MATCH, Point(change.value, change.ci)),)))
            yield Group(f"From {CREDIT}: {table.pages}, another prompt", tuple(rows))


def _by_model(sources: Sequence[ScoredRun], with_published: bool) -> Forest | None:
    swaps: dict[Cohort, dict[str, SwapResult]] = {}
    for source in sources:
        for table in source.tables_of("swap"):
            swaps.setdefault(source.cohort(table), {})[source.label] = source.results.swap_penalty[table.split]
    chart = penalty_chart({str(cohort): found for cohort, found in by_split(swaps)}, "The swap by model and split")
    if chart is None:
        return None
    chart = chart.negated(_AXIS)
    return chart._replace(groups=(*chart.groups, *_published_groups())) if with_published else chart


def _grid(sources: Sequence[ScoredRun]) -> Grid | None:
    panels = []
    for source in sources:
        levels = grid_levels(source.results)
        for table in source.tables_of("grid"):
            panels.append(grid_panel(f"{source.label}: {source.cohort(table)}", levels[table.split]))
    if not panels:
        return None
    return Grid("figure-2", tuple(panels), "Figure 2. Right answers by each revision's collection date")


def _prompts(sources: Sequence[ScoredRun]) -> Forest | None:
    groups = []
    for source in sources:
        for table in source.tables_of("prompts"):
            rows = []
            for contrast in source.results.contrasts:
                if (contrast.study, contrast.split) == ("prompts", table.split) and contrast.name in VARIANTS:
                    rows.append(loss_row(contrast, first_upper(contrast.name)).negated())
            groups.append(Group(f"{source.label}: {source.cohort(table)}", tuple(rows)))
    if not groups:
        return None
    caption = f"The same pages under each wording of the prompt. {BARS}"
    return Forest("figure-prompts", "The swap under seven prompts", caption, _AXIS, tuple(groups))


def _breakdowns(sources: Sequence[ScoredRun]) -> Iterator[Forest]:
    """By cue and by year, on the real pages of Table 2."""
    swaps = {}
    for source in sources:
        for table in source.tables_of("swap"):
            if REAL_PAGES.accepts(source, table):
                swaps[f"{source.label}: {source.cohort(table)}"] = source.results.swap_penalty[table.split]
    for chart in filter(None, (penalty_by_cue(swaps), penalty_by_year(swaps))):
        yield chart.negated(_AXIS)


def charts_of(sources: Sequence[ScoredRun], with_published: bool) -> list[Chart]:
    charts: list[Chart | None] = [_by_model(sources, with_published), _grid(sources), _prompts(sources)]
    charts += _breakdowns(sources)
    charts += series_of(sources)
    parts: list[Chart] = []
    for chart in filter(None, charts):
        parts += chart.in_parts()
    return parts
