"""A sheet is one numbered table, ready to be written in any format."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from colldate_bench.report.paper.measuring import Families, Measured, thinking_against_sampled, values_of
from colldate_bench.report.paper.panels import panels_of
from colldate_bench.report.paper.published import CITATION, CREDIT, Published, published
from colldate_bench.report.paper.scored_runs import ScoredRun, tasks_of
from colldate_bench.report.paper.table_specs import PaperTable
from colldate_bench.report.paper.views import BOTH_MODES
from colldate_bench.report.table import Table, shown_ci, table_of
from colldate_bench.report.table_files import csv_text
from colldate_bench.report.wording import UNINFORMATIVE

CHANGES = "Changes are in points, with nominal 95% intervals."
SWAP_SIGN = "A swap is older matches minus newer matches, so a loss is negative."
SELECTION = "Selection, which is not in the paper, accepts the right answer in any wording."
INCOMPLETE = "An incomplete run counts only its finished pages."
_EARLIER_SIGN = "The earlier answer is the wrong one, so there a rise is the harm."
_LEVELS = "Levels are percentages of replies."
_NO_SWAP = ("observed", "roles", "baselines", "choice")


class Sheet(NamedTuple):
    """`number` is None for a table that is not the paper's. `published` are the paper's own panels.

    A partial sheet lacks a column, since no run has that column's split. `left_out` names the runs of its
    study that it does not show, and says why.
    """

    number: int | None
    name: str
    title: str
    notes: Sequence[str]
    panels: Sequence[Table]
    csv: str
    published: Sequence[Table] = ()
    is_partial: bool = False
    left_out: str = ""

    @property
    def heading(self) -> str:
        return self.title if self.number is None else f"Table {self.number}. {self.title}"


class _CsvLine(Struct, kw_only=True):
    """A row of a table's CSV: one figure."""

    source: str
    model: str
    row: str = ""
    column: str
    metric: str = ""
    split: str = ""
    edition: str = ""
    pages: int | None = None
    estimate: float
    ci_low: float | None = None
    ci_high: float | None = None
    p: float | None = None
    p_cluster: float | None = None
    p_holm: float | None = None
    p_cluster_holm: float | None = None
    uninformative: bool | None = None
    complete: bool | None = None


def _record(value: Measured) -> _CsvLine:
    source, cohort, measure = value.task.source, value.task.cohort, value.measure
    record = _CsvLine(
        source="run",
        model=source.label,
        row=measure.row,
        column=measure.column,
        metric="pages" if measure.kind == "pages" else measure.metric,
        split=cohort.split,
        edition=cohort.edition,
        pages=len(cohort.ids),
        estimate=value.estimate,
        uninformative=value.uninformative,
        complete=source.results.complete,
    )
    if effect := value.effect:
        record.pages = effect.pages
        record.ci_low, record.ci_high = shown_ci(effect) or (None, None)
        record.p, record.p_cluster = effect.p, effect.p_cluster
    if value.adjusted:
        record.p_holm, record.p_cluster_holm = value.adjusted
    return record


def _published_records(table: Published) -> Iterator[_CsvLine]:
    for model, figures in table.figures().items():
        for column, number in figures.items():
            record = _CsvLine(source=CREDIT, model=model, column=column, split=table.pages, estimate=number.value)
            if number.ci:
                record.ci_low, record.ci_high = number.ci
            yield record


def _published_panel(table: Published, paper_table: PaperTable) -> Table:
    records: list[dict[str, str]] = [{"Model": model, **figures} for model, figures in table.figures().items()]
    panel = table_of("panel", f"From {CREDIT}, exact match: {table.pages}", records)
    return panel.transposed() if paper_table.models_across else panel


def _notes(paper_table: PaperTable, values: Sequence[Measured], families: Families) -> list[str]:
    kinds = {value.measure.kind for value in values}
    in_points = all(value.measure.metric != "margin" for value in values)
    tests = len(families[paper_table.study, False])
    adjusted = (
        f"Adjusted p is the exact sign-flip test over pages, with Holm's correction for all {tests} "
        f"tests of the {paper_table.study} study in these runs, under each scoring."
    )
    wanted = {
        CHANGES: "change" in kinds and in_points,
        SWAP_SIGN: "change" in kinds and paper_table.study not in _NO_SWAP,
        _EARLIER_SIGN: any(value.measure.metric.startswith("earlier") for value in values if value.effect),
        _LEVELS: "level" in kinds and not paper_table.note.startswith("Levels"),
        paper_table.note: bool(paper_table.note),
        adjusted: paper_table.adjusted_p,
        SELECTION: in_points,
        UNINFORMATIVE: any(value.uninformative for value in values),
        INCOMPLETE: not all(value.task.source.results.complete for value in values),
    }
    return [note for note, applies in wanted.items() if applies]


def _left_out(paper_table: PaperTable, sources: Sequence[ScoredRun], values: Sequence[Measured]) -> str:
    shown = {value.task.source for value in values} | {value.paired_with for value in values}
    absent = [task.source.place for task in tasks_of(sources, paper_table.study) if task.source not in shown]
    if not absent:
        return ""
    places = ", ".join(dict.fromkeys(absent))
    name = f"Table {paper_table.number}" if paper_table.number else f"The table {paper_table.name}"
    return f"{name} takes only {paper_table.view.takes}, so it leaves out {places}."


def sheet_of(
    paper_table: PaperTable, sources: Sequence[ScoredRun], families: Families, with_published: bool
) -> Sheet | None:
    """None where no run has a figure for the table."""
    if paper_table.view is BOTH_MODES:
        values = list(thinking_against_sampled(paper_table, sources))
    else:
        values = list(values_of(paper_table, sources, families))
    if not values:
        return None
    notes = _notes(paper_table, values, families)
    records = [_record(value) for value in values]
    published_panels: list[Table] = []
    for table in published() if with_published else ():
        if table.number == paper_table.number:
            published_panels.append(_published_panel(table, paper_table))
            records += _published_records(table)
    if published_panels:
        notes.append(f"The figures from {CITATION}, are of other pages and another prompt.")
    filled = {value.measure.split for value in values}
    return Sheet(
        paper_table.number,
        paper_table.name,
        paper_table.title,
        notes,
        panels_of(paper_table, values),
        csv_text([_CsvLine.__struct_fields__, *map(astuple, records)]),
        published_panels,
        is_partial=any(measure.split not in filled for measure in paper_table.measures),
        left_out=_left_out(paper_table, sources, values),
    )
