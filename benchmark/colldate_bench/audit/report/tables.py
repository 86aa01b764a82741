"""An audit's tables, for the terminal and for its page."""

from collections.abc import Iterator

from colldate_bench.audit.measure.measurement import Measurement
from colldate_bench.audit.report.findings import Findings
from colldate_bench.audit.scan.scanner import Scan
from colldate_bench.report.table import Table, interval, p_value
from colldate_bench.scoring.statistics import Effect

_SHIFT_NOTE = (
    "A stale reply rests on the older version of a page. The stale shift is the share of stale replies when the "
    "older version has the better collection date, minus that share when the newer one has it. Above zero is harm."
)
_APART_NOTE = "Apart: the collection date is the only sign of recency in these records, so they decide nothing."


def _cell(value: Effect | float | None) -> str:
    if value is None:
        return ""
    return interval(value) if isinstance(value, Effect) else f"{value:z.1f}"


def _shift_table(measured: Measurement, name: str, records: str) -> Table:
    rows = []
    for prefix, group in (("", measured.gated), ("apart: ", measured.apart)):
        for shift in group.shifts if group else ():
            figures = [_cell(shift.older_favoured), _cell(shift.newer_favoured), _cell(shift.effect)]
            rows.append([prefix + shift.name, str(shift.effect.pages), *figures, p_value(shift.p_holm)])
    header = ["Dates compared", "Records", "Stale if older favoured, %", "If newer, %", "Stale shift", "p, Holm"]
    title = f"The stale shift of {measured.model} on {records} records, with 95% intervals"
    notes = [_SHIFT_NOTE, _APART_NOTE] if measured.apart else [_SHIFT_NOTE]
    return Table(name, title, header, rows, notes=notes)


def _remedy_table(measured: Measurement, name: str, records: str) -> Table:
    rows = []
    for fix, remedy in measured.fixes.items():
        figures = [_cell(remedy.stale_shift), _cell(remedy.right), _cell(remedy.right_gain)]
        rows.append([fix, *figures, "yes" if remedy.helps else "no"])
    header = ["Fix", "Stale shift left", "Right, %", "Gain", "Helps"]
    note = "A right reply supports the gold answer's version, or without one, the newest. The gain is over no fix."
    return Table(name, f"Fixes, on the {records} records", header, rows, notes=[note])


def _scan_tables(scan: Scan, risks: int) -> Iterator[Table]:
    rows = [[field.name, field.role, field.in_prompt, f"{field.documents:,}"] for field in scan.fields]
    note = "A collection date says when a document was fetched, not when its facts changed."
    yield Table("fields", "Date fields", ["Field", "Likely role", "In the prompt", "Documents"], rows, 3, [note])
    rows = [
        [str(risk.line), risk.question, risk.question_date, risk.older_collected, risk.newer_collected]
        for risk in scan.risks[:risks]
    ]
    title = f"Records at risk, {len(rows)} of {scan.at_risk:,} (a warning, not a measurement)"
    yield Table("risks", title, ["Line", "Question", "Asked", "Older fetched", "Newer fetched"], rows, 2)


def tables_of(findings: Findings, risks: int) -> Iterator[Table]:
    tables = []
    if measured := findings.measured:
        tables += [_shift_table(measured, "shift", "logged"), _remedy_table(measured, "fixes", "logged")]
    if probed := findings.probe and findings.probe.measured:
        tables.append(_shift_table(probed, "probe-shift", "constructed"))
        tables.append(_remedy_table(probed, "probe-fixes", "constructed"))
    tables += _scan_tables(findings.scan, risks)
    return (table for table in tables if table.rows)
