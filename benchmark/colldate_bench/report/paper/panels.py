"""Lays a table's figures out in panels, one for each set of pages."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from colldate_bench.report.fitting import narrow_parts
from colldate_bench.report.latex import TEXT_WIDTH
from colldate_bench.report.paper.measuring import Measured
from colldate_bench.report.paper.scored_runs import Cohort, ScoredRun
from colldate_bench.report.paper.table_specs import PaperTable
from colldate_bench.report.table import Table, interval, p_value

# A row's text cells, and its figures by their column's heading.
Rows = dict[tuple[str, ...], dict[str, str]]


class _Panel(NamedTuple):
    cohorts: dict[str, Cohort]
    values: list[Measured]


def _by_pages(values: Sequence[Measured]) -> list[_Panel]:
    """A run's figures join the first panel whose pages are theirs, in each split that both have."""
    lines: dict[tuple[ScoredRun, str | None], list[Measured]] = {}
    for value in values:
        # Measures that name their split stand side by side. Otherwise each split has its panels.
        split = None if value.measure.split else value.cohort.split
        lines.setdefault((value.source, split), []).append(value)
    panels: list[_Panel] = []
    for line in lines.values():
        cohorts = {value.cohort.split: value.cohort for value in line}
        panel = next((panel for panel in panels if _fits(cohorts, panel)), None)
        if panel is None:
            panel = _Panel({}, [])
            panels.append(panel)
        panel.cohorts.update(cohorts)
        panel.values.extend(line)
    splits = [value.cohort.split for value in values]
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


def _rows(values: Sequence[Measured], paper_table: PaperTable) -> Rows:
    rows: Rows = {}
    for value in values:
        labels = (value.source.label, value.measure.row) if paper_table.row_header else (value.source.label,)
        cells = rows.setdefault(labels, {})
        column = value.measure.column
        text = _text(value)
        cells[column] = f"{cells[column]} / {text}" if column in cells else text
        if paper_table.adjusted_p and value.adjusted:
            cells[f"{column}, adjusted p"] = p_value(value.adjusted.p)
    return rows


def transposed(rows: Rows) -> Rows:
    turned: Rows = {}
    for (model,), cells in rows.items():
        for column, text in cells.items():
            turned.setdefault((column,), {})[model] = text
    return turned


def as_table(title: str, labels: Sequence[str], rows: Rows) -> Table:
    columns = list(dict.fromkeys(chain.from_iterable(rows.values())))
    lines = []
    for texts, cells in rows.items():
        lines.append([*texts, *(cells.get(column, "") for column in columns)])
    return Table("panel", title, [*labels, *columns], lines, len(labels))


def _side_by_side(exact: Rows, selection: Rows) -> Rows:
    both: Rows = {}
    for labels, cells in exact.items():
        both[labels] = dict(cells)
        for column, text in selection.get(labels, {}).items():
            both[labels][f"{column}, by selection"] = text
    return both


def _scorings(panel: _Panel, paper_table: PaperTable) -> list[Table]:
    """Exact match and selection: side by side where they fit, and else one after the other."""
    pages = "; ".join(map(str, panel.cohorts.values()))
    labels = ["Model", paper_table.row_header] if paper_table.row_header else ["Model"]
    exact = _rows([each for each in panel.values if not each.measure.by_selection], paper_table)
    selection = _rows([each for each in panel.values if each.measure.by_selection], paper_table)
    if not selection:
        return [as_table(f"Likelihood: {pages}", labels, exact)]
    if paper_table.models_across:
        labels = [""]
        exact = transposed(exact)
        selection = transposed(selection)
    else:
        both = as_table(f"Exact match, then selection: {pages}", labels, _side_by_side(exact, selection))
        if len(narrow_parts(both, TEXT_WIDTH)) == 1:
            return [both]
    return [as_table(f"Exact match: {pages}", labels, exact), as_table(f"Selection: {pages}", labels, selection)]


def panels_of(paper_table: PaperTable, values: Sequence[Measured]) -> list[Table]:
    return [table for panel in _by_pages(values) for table in _scorings(panel, paper_table)]
