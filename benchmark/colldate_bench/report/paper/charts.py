"""The figures of a paper. They have its sign, as its tables do: a loss is negative."""

from collections.abc import Iterator, Sequence

from colldate_bench.report.figures.canvas import Chart
from colldate_bench.report.figures.forest import EXACT_MATCH, Forest, ForestRow, Group, Point
from colldate_bench.report.figures.grid import Grid, grid_panel
from colldate_bench.report.figures.penalties import BARS, PENALTY_AXIS, penalty_by_cue, penalty_by_year, penalty_chart
from colldate_bench.report.figures.studies import loss_row
from colldate_bench.report.paper.numbered_tables import VARIANTS
from colldate_bench.report.paper.published import CREDIT, published
from colldate_bench.report.paper.scored_runs import ScoredRun, by_cohort, tasks_of
from colldate_bench.report.paper.series import series_of
from colldate_bench.report.paper.views import REAL_PAGES
from colldate_bench.report.wording import first_upper

_AXIS = "Change under the swap, in points (a loss is negative)"
_MAIN_TABLE = 2


def _published_groups() -> Iterator[Group]:
    for table in published():
        if table.number == _MAIN_TABLE and table.swap:
            rows = []
            for model, penalty in table.penalties(table.swap).items():
                rows.append(ForestRow(model, (Point(EXACT_MATCH, penalty.value, penalty.ci),)))
            yield Group(f"From {CREDIT}: {table.pages}, another prompt", tuple(rows))


def _by_model(sources: Sequence[ScoredRun], with_published: bool) -> Forest | None:
    groups = {}
    for cohort, tasks in by_cohort(tasks_of(sources, "swap")).items():
        groups[str(cohort)] = {task.source.label: task.swap for task in tasks}
    chart = penalty_chart(groups, "The swap by model and split")
    if chart and with_published:
        return chart._replace(groups=(*chart.groups, *_published_groups()))
    return chart


def _grid(sources: Sequence[ScoredRun]) -> Grid | None:
    panels = [grid_panel(task.heading, task.source.results, task.table.split) for task in tasks_of(sources, "grid")]
    if not panels:
        return None
    return Grid("figure-2", tuple(panels), "Figure 2. Right answers by each revision's collection date")


def _prompts(sources: Sequence[ScoredRun]) -> Forest | None:
    groups = []
    for task in tasks_of(sources, "prompts"):
        rows = []
        for contrast in task.source.results.contrasts:
            if (contrast.study, contrast.split) == ("prompts", task.table.split) and contrast.name in VARIANTS:
                rows.append(loss_row(contrast, first_upper(contrast.name)))
        groups.append(Group(task.heading, tuple(rows)))
    if not groups:
        return None
    caption = f"The same pages under each wording of the prompt. {BARS}"
    return Forest("figure-prompts", "The swap under seven prompts", caption, PENALTY_AXIS, tuple(groups))


def charts_of(sources: Sequence[ScoredRun], with_published: bool) -> list[Chart]:
    on_real_pages = {task.heading: task.swap for task in tasks_of(sources, "swap") if REAL_PAGES.accepts(task)}
    charts: list[Forest | Grid | None] = [
        _by_model(sources, with_published),
        _grid(sources),
        _prompts(sources),
        penalty_by_cue(on_real_pages),
        penalty_by_year(on_real_pages),
    ]
    parts: list[Chart] = []
    for chart in filter(None, charts):
        if isinstance(chart, Forest):  # It comes with the sign of the penalty.
            chart = chart.negated(_AXIS)
        parts += chart.in_parts()
    return [*parts, *series_of(sources)]
