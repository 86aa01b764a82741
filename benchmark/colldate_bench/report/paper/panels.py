"""Lays a table's figures out in panels, one for each set of pages."""

from collections.abc import Sequence
from typing import NamedTuple

from colldate_bench.report.fitting import narrow_parts
from colldate_bench.report.latex import TEXT_WIDTH
from colldate_bench.report.paper.measuring import Measured
from colldate_bench.report.paper.scored_runs import Cohort
from colldate_bench.report.paper.table_specs import PaperTable
from colldate_bench.report.table import Table, interval, p_value, table_of
from colldate_bench.scoring.grouping import grouped


class _Panel(NamedTuple):
    cohorts: dict[str, Cohort]
    values: list[Measured]


def _by_pages(values: Sequence[Measured]) -> list[_Panel]:
    """A run's figures join the first panel whose pages are theirs, in each split that both have."""
    # Measures that name their split stand side by side. Otherwise each split has its panels.
    lines = grouped(values, lambda value: (value.task.source, None if value.measure.split else value.task.table.split))
    panels: list[_Panel] = []
    for line in lines.values():
        cohorts = {value.task.table.split: value.task.cohort for value in line}
        panel = next((panel for panel in panels if _fits(cohorts, panel)), None)
        if panel is None:
            panel = _Panel({}, [])
            panels.append(panel)
        panel.cohorts.update(cohorts)
        panel.values.extend(line)
    splits = [value.task.table.split for value in values]
    return sorted(panels, key=lambda panel: min(map(splits.index, panel.cohorts)))


def _fits(cohorts: dict[str, Cohort], panel: _Panel) -> bool:
    shared = cohorts.keys() & panel.cohorts.keys()
    return bool(shared) and all(cohorts[split] == panel.cohorts[split] for split in shared)


def _text(value: Measured) -> str:
    if value.measure.kind == "pages":
        return f"{value.estimate:.0f}"
    if value.effect is None:
        return f"{value.estimate:.1f}"
    if not value.measure.interval:
        return f"{value.estimate:+z.1f}"
    digits = 2 if value.measure.metric == "margin" else 1
    return interval(value.effect, digits) + ("†" if value.uninformative else "")


def _table(title: str, values: Sequence[Measured], paper_table: PaperTable, selection_mark: str = "") -> Table:
    """`selection_mark` ends the heading of each column that is scored by selection."""
    records: dict[tuple[str, ...], dict[str, str]] = {}
    for value in values:
        measure = value.measure
        labels = {"Model": value.task.source.label}
        if paper_table.row_header:
            labels[paper_table.row_header] = measure.row
        cells = records.setdefault(tuple(labels.values()), labels)
        mark = selection_mark if measure.by_selection else ""
        column = measure.column + mark
        cells[column] = f"{cells[column]} / {_text(value)}" if column in cells else _text(value)
        if paper_table.adjusted_p and value.adjusted:
            cells[f"{measure.column}, adjusted p{mark}"] = p_value(value.adjusted.p)
    table = table_of("panel", title, records.values(), text_columns=2 if paper_table.row_header else 1)
    return table.transposed() if paper_table.models_across else table


def _scorings(panel: _Panel, paper_table: PaperTable) -> list[Table]:
    """Exact match and selection: side by side where they fit, and else one after the other."""
    pages = "; ".join(map(str, panel.cohorts.values()))
    exact = [value for value in panel.values if not value.measure.by_selection]
    selection = [value for value in panel.values if value.measure.by_selection]
    if not selection:
        return [_table(f"Likelihood: {pages}", exact, paper_table)]
    if not paper_table.models_across:
        both = _table(f"Exact match, then selection: {pages}", exact + selection, paper_table, ", by selection")
        if len(narrow_parts(both, TEXT_WIDTH)) == 1:
            return [both]
    return [_table(f"Exact match: {pages}", exact, paper_table), _table(f"Selection: {pages}", selection, paper_table)]


def panels_of(paper_table: PaperTable, values: Sequence[Measured]) -> list[Table]:
    return [table for panel in _by_pages(values) for table in _scorings(panel, paper_table)]
