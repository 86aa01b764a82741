"""Lays a table's figures out in panels, one for each set of pages."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from colldate_bench.report.fitting import runs_that_fit
from colldate_bench.report.latex import HEADER_LETTERS
from colldate_bench.report.paper.records import PaperTable
from colldate_bench.report.paper.sources import Cohort, Source
from colldate_bench.report.paper.values import Value
from colldate_bench.report.table import Table, interval, p_value

_PAGE_LETTERS = 125  # What a page holds across, in the tables' small type.
_LONGEST_LABEL = 44
_GAP_LETTERS = 3


class Column(NamedTuple):
    """The column of a figure, or the one beside it that holds its adjusted p."""

    figure: str
    is_p: bool = False

    @property
    def heading(self) -> str:
        return "Adjusted p" if self.is_p else self.figure


# A row's text cells, and its figures by their column.
Rows = dict[tuple[str, ...], dict[Column, str]]


class _Panel(NamedTuple):
    cohorts: dict[str, Cohort]
    values: list[Value]


def _by_pages(values: Sequence[Value]) -> list[_Panel]:
    """A run's figures join the first panel whose pages are theirs, in each split that both have."""
    lines: dict[tuple[Source, str | None], list[Value]] = {}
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


def _text(value: Value) -> str:
    if value.measure.kind == "pages":
        return f"{value.estimate:.0f}"
    if value.effect is None:
        return f"{value.estimate:.1f}"
    if not value.measure.interval:
        return f"{value.estimate:+z.1f}"
    digits = 2 if value.measure.metric == "margin" else 1
    return interval(value.effect, digits) + ("†" if value.uninformative else "")


def _rows(values: Sequence[Value], paper_table: PaperTable) -> Rows:
    rows: Rows = {}
    for value in values:
        labels = (value.source.label, value.measure.row) if paper_table.row_header else (value.source.label,)
        cells = rows.setdefault(labels, {})
        column = Column(value.measure.column)
        text = _text(value)
        cells[column] = f"{cells[column]} / {text}" if column in cells else text
        if paper_table.adjusted_p and value.adjusted:
            cells[column._replace(is_p=True)] = p_value(value.adjusted.p)
    return rows


def _columns(rows: Rows) -> list[Column]:
    return list(dict.fromkeys(chain.from_iterable(rows.values())))


def transposed(rows: Rows) -> Rows:
    turned: Rows = {}
    for (model,), cells in rows.items():
        for column, text in cells.items():
            turned.setdefault((column.heading,), {})[Column(model)] = text
    return turned


def _width(columns: Sequence[Column], rows: Rows) -> int:
    letters = 0
    for column in columns:
        cells = [row.get(column, "") for row in rows.values()]
        letters += max(min(len(column.heading), HEADER_LETTERS), *map(len, cells)) + _GAP_LETTERS
    return letters


def _runs_of_columns(rows: Rows) -> list[list[Column]]:
    """The columns, in runs that fit a page. An adjusted p stays with its figure."""
    by_figure: dict[str, list[Column]] = {}
    for column in _columns(rows):
        by_figure.setdefault(column.figure, []).append(column)
    label_width = max(len("  ".join(labels)) for labels in rows)
    room = _PAGE_LETTERS - min(label_width, _LONGEST_LABEL)
    runs = runs_that_fit(by_figure.values(), lambda columns: _width(columns, rows), room)
    return [list(chain.from_iterable(run)) for run in runs]


def as_tables(name: str, title: str, labels: Sequence[str], rows: Rows) -> Iterator[Table]:
    """One table, or several where the columns would not fit a page."""
    for part, columns in enumerate(_runs_of_columns(rows)):
        header = [*labels, *(column.heading for column in columns)]
        lines = []
        for texts, cells in rows.items():
            lines.append([*texts, *(cells.get(column, "") for column in columns)])
        yield Table(name, f"{title} (continued)" if part else title, header, lines, len(labels))


def _side_by_side(exact: Rows, selection: Rows) -> Rows:
    both: Rows = {}
    for labels, cells in exact.items():
        both[labels] = dict(cells)
        for column, text in selection.get(labels, {}).items():
            both[labels][column._replace(figure=f"{column.figure}, by selection")] = text
    return both


def _scorings(panel: _Panel, paper_table: PaperTable) -> dict[str, Rows]:
    """Exact match and selection: side by side where they fit, and else one after the other."""
    exact = _rows([each for each in panel.values if not each.measure.by_selection], paper_table)
    selection = _rows([each for each in panel.values if each.measure.by_selection], paper_table)
    if not selection:
        return {"Likelihood": exact}
    if paper_table.models_across:
        exact, selection = transposed(exact), transposed(selection)
    both = _side_by_side(exact, selection)
    if not paper_table.models_across and len(_runs_of_columns(both)) == 1:
        return {"Exact match, then selection": both}
    return {"Exact match": exact, "Selection": selection}


def panels_of(paper_table: PaperTable, values: Sequence[Value]) -> list[Table]:
    labels = ["Model", paper_table.row_header] if paper_table.row_header else ["Model"]
    if paper_table.models_across:
        labels = [""]
    tables: list[Table] = []
    for panel in _by_pages(values):
        pages = "; ".join(map(str, panel.cohorts.values()))
        for scoring, rows in _scorings(panel, paper_table).items():
            tables += as_tables(paper_table.name, f"{scoring}: {pages}", labels, rows)
    return tables
