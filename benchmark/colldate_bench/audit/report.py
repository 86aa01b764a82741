"""An audit's tables, for the terminal and for its page."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from colldate_bench.audit.arms import LOGGED, NEWER, OLDER, SWAPPED
from colldate_bench.audit.findings import Findings
from colldate_bench.audit.measure import Measurement, Sensitivity, Trial
from colldate_bench.report.diff import Arm, marked
from colldate_bench.report.html import environment
from colldate_bench.report.run_page import FLIPS_SHOWN
from colldate_bench.report.table import Table, interval, p_value
from colldate_bench.runs.folder import REPORT, RESULTS
from colldate_bench.scoring.statistics import Effect
from colldate_builder.support.files import pretty_json, write_atomically
from colldate_builder.support.terminal import console, print_table

_RISKS_SHOWN = 5


def _cell(value: Effect | float | None) -> str:
    return "" if value is None else interval(value) if isinstance(value, Effect) else f"{value:.1f}"


def _sensitivity_table(measured: Measurement) -> Table:
    groups = {"In the gate": measured.gated, "Collection date is the only sign": measured.apart}
    groups = {name: group for name, group in groups.items() if group.records}
    figures: dict[str, Callable[[Sensitivity], Effect | float | None]] = {
        "Changed by the swap, %": lambda group: group.swap_changed,
        "Changed by the placebo, %": lambda group: group.placebo_changed,
        "Excess flip rate": lambda group: group.excess_flip_rate,
        "Question day against next day": lambda group: group.question_day_excess,
        "Accuracy as logged, %": lambda group: group.accuracy.get(LOGGED),
        "Accuracy when swapped, %": lambda group: group.accuracy.get(SWAPPED),
        "Penalty": lambda group: group.penalty,
    }
    rows = [["Records", *(str(group.records) for group in groups.values())]]
    rows += [[name, *(_cell(figure(group)) for group in groups.values())] for name, figure in figures.items()]
    title = f"Measured on {measured.model}, with 95% intervals"
    return Table("sensitivity", title, ["", *groups], [row for row in rows if any(row[1:])])


def tables_of(findings: Findings, risks: int) -> Iterator[Table]:
    scan, measured = findings.scan, findings.measured
    rows = [[field.name, field.role, field.in_prompt, f"{field.documents:,}"] for field in scan.fields]
    yield Table("fields", "Date fields", ["Field", "Likely role", "In the prompt", "Documents"], rows, 3)
    if listed := scan.risks[:risks]:
        rows = [[str(r.line), r.question, r.question_date, r.older_collected, r.newer_collected] for r in listed]
        title = f"Records at risk, {len(listed)} of {scan.at_risk:,} (a warning, not a measurement)"
        yield Table("risks", title, ["Line", "Question", "Asked", "Older fetched", "Newer fetched"], rows, 2)
    if measured and measured.fixes:
        yield _sensitivity_table(measured)
        width = 2 if measured.accuracy_as_logged is None else 5
        rows = [[LOGGED, "", _cell(measured.accuracy_as_logged), "", ""]] * (width > 2)
        rows += [[f.name, *map(_cell, (f.changed, f.accuracy, f.gain)), p_value(f.p_holm or 0)] for f in measured.fixes]
        header = ["Fix", "Replies changed, %", "Accuracy, %", "Gain", "p, Holm"]
        yield Table("fixes", "Fixes, on all the records above", header[:width], [row[:width] for row in rows])


def _flipped(trials: Sequence[Trial]) -> Iterator[tuple[Trial, list[Arm]]]:
    for trial in trials:
        if pair := next((pair for pair in ((LOGGED, SWAPPED), (NEWER, OLDER)) if trial.differs(*pair)), None):
            sides = (pair, pair[::-1])
            yield trial, [Arm(a, marked(trial.prompts[a], trial.prompts[b]), trial.answers[a]) for a, b in sides]


def write_findings(folder: Path, findings: Findings, trials: Sequence[Trial]) -> None:
    flipped = list(_flipped(trials))
    tables = tables_of(findings, len(findings.scan.risks))
    template = environment().get_template("audit.html.j2")
    write_atomically(folder / RESULTS, pretty_json(findings))
    write_atomically(
        folder / REPORT, template.render(findings=findings, tables=tables, flipped=flipped, shown=FLIPS_SHOWN)
    )


def print_findings(findings: Findings) -> None:
    scan = findings.scan
    paired = f", paired by {' or '.join(scan.paired_by)}" if scan.paired_by else ""
    print(f"{scan.records:,} records; {scan.with_versions:,} hold several versions of one source{paired}.")
    if scan.only_collection_date:
        print(f"In {scan.only_collection_date:,} of those, the collection date is the only visible sign of recency.")
    print()
    for table in tables_of(findings, _RISKS_SHOWN):
        print_table(table.title, table.header, table.rows, table.text_columns)
    console().print(findings.verdict)
    if findings.changes:
        print("", findings.advice, "", *findings.changes, sep="\n", flush=True)
