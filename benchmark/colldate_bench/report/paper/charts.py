"""The figures of a paper. They have its sign, as its tables do: a loss is negative."""

from collections.abc import Iterator, Sequence

from colldate_bench.report.figures import Chart, penalty_by_cue, penalty_by_year
from colldate_bench.report.figures.forest import EXACT_MATCH, Forest, Group, Point, Row
from colldate_bench.report.figures.grid import Grid, grid_panel
from colldate_bench.report.figures.penalties import BARS, penalty_row
from colldate_bench.report.figures.studies import grid_levels, loss_row
from colldate_bench.report.paper.catalogue import VARIANTS
from colldate_bench.report.paper.published import CREDIT, published
from colldate_bench.report.paper.series import series_of
from colldate_bench.report.paper.sources import Cohort, Source, by_split
from colldate_bench.report.paper.views import REAL_PAGES
from colldate_bench.report.wording import UNINFORMATIVE, first_upper
from colldate_bench.scoring.swap_result import SwapResult

_AXIS = "Change under the swap, in points (a loss is negative)"
_MAIN_TABLE = 2


def _published_groups() -> Iterator[Group]:
    for table in published():
        if table.number == _MAIN_TABLE and table.swap:
            rows = []
            for model, change in table.column(table.swap).items():
                rows.append(Row(model, ((EXACT_MATCH, Point(change.value, change.ci)),)))
            yield Group(f"From {CREDIT}: {table.pages}, another prompt", tuple(rows))


def _by_model(sources: Sequence[Source], with_published: bool) -> Forest | None:
    rows: dict[Cohort, list[Row]] = {}
    footnote = ""
    for source in sources:
        for table in source.tables_of("swap"):
            swap = source.results.swap_penalty[table.split]
            rows.setdefault(source.cohort(table), []).append(penalty_row(source.label, swap).negated())
            if not swap.exact_match.informative:
                footnote = UNINFORMATIVE
    if not rows:
        return None
    groups = [Group(str(cohort), tuple(found)) for cohort, found in by_split(rows)]
    if with_published:
        groups += _published_groups()
    caption = f"What giving the older revision the question date does to right answers. {BARS}"
    title = "The swap by model and split"
    return Forest("figure-penalty", title, caption, _AXIS, tuple(groups), footnote=footnote)


def _grid(sources: Sequence[Source]) -> Grid | None:
    panels = []
    for source in sources:
        levels = grid_levels(source.results)
        for table in source.tables_of("grid"):
            panels.append(grid_panel(f"{source.label}: {source.cohort(table)}", levels[table.split]))
    if not panels:
        return None
    return Grid("figure-2", tuple(panels), "Figure 2. Right answers by each revision's collection date")


def _prompts(sources: Sequence[Source]) -> Forest | None:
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


def _breakdowns(sources: Sequence[Source]) -> Iterator[Forest]:
    """By cue and by year, on the real pages of Table 2."""
    penalties: dict[str, dict[str, SwapResult]] = {}
    for source in sources:
        by_cohort = penalties.setdefault(source.label, {})
        for table in source.tables_of("swap"):
            if REAL_PAGES.accepts(source, table):
                by_cohort[str(source.cohort(table))] = source.results.swap_penalty[table.split]
    for chart in filter(None, (penalty_by_cue(penalties), penalty_by_year(penalties))):
        yield chart.negated(_AXIS)


def charts_of(sources: Sequence[Source], with_published: bool) -> list[Chart]:
    charts: list[Chart | None] = [_by_model(sources, with_published), _grid(sources), _prompts(sources)]
    charts += _breakdowns(sources)
    charts += series_of(sources)
    parts: list[Chart] = []
    for chart in filter(None, charts):
        parts += chart.in_parts()
    return parts
