"""An audit's tables, for the terminal and for its page."""

from collections.abc import Iterator

from colldate_bench.audit.measure.measuring import Measurement
from colldate_bench.audit.report.findings import Findings
from colldate_bench.audit.scan.scanner import Scan
from colldate_bench.report.table import Table, interval, p_value

_SHIFT_NOTE = (
    "A stale reply rests on the older version of a page. The stale shift is the share of stale replies when the "
    "older version has the better collection date, minus that share when the newer one has it."
)
_FIX_NOTE = "A right reply supports the gold answer's version, or without one, the newest. The gain is over no fix."
_FIELD_NOTE = "A collection date says when a document was fetched, not when its facts changed."


def _measured_tables(measured: Measurement, kind: str) -> Iterator[Table]:
    """`kind` says which records were measured."""
    rows = []
    for shift in measured.staleness.shifts if measured.staleness else ():
        shares = [f"{shift.older_favoured:.1f}", f"{shift.newer_favoured:.1f}"]
        rows.append([shift.name, str(shift.effect.pages), *shares, interval(shift.effect), p_value(shift.p_holm)])
    header = ["Dates compared", "Records", "Stale if older favoured, %", "If newer, %", "Stale shift", "p, Holm"]
    title = f"The stale shift of {measured.model} on {kind} records, with 95% intervals"
    yield Table(f"{kind}-shift", title, header, rows, notes=[_SHIFT_NOTE])
    rows = [
        [
            fix.name,
            interval(fix.stale_shift),
            f"{fix.right:.1f}",
            interval(fix.right_gain),
            "yes" if fix.helps else "no",
        ]
        for fix in measured.fixes
    ]
    header = ["Fix", "Stale shift left", "Right, %", "Gain", "Helps"]
    yield Table(f"{kind}-fixes", f"Fixes on the {kind} records, the best first", header, rows, notes=[_FIX_NOTE])


def _listing(what: str, listed: int, count: int) -> str:
    return f"{what}: {count:,}" if listed == count else f"{what}: the first {listed:,} of {count:,}"


def _scan_tables(scan: Scan, most: int | None) -> Iterator[Table]:
    rows = [[field.name, field.role, field.in_prompt, f"{field.documents:,}"] for field in scan.fields]
    yield Table("fields", "Date fields", ["Field", "Likely role", "In the prompt", "Documents"], rows, 3, [_FIELD_NOTE])
    rows = [[str(each.line), each.question, each.answer] for each in scan.stale[:most]]
    title = _listing("Logged answers that rest on a stale version", len(rows), scan.stale_answers)
    yield Table("stale", title, ["Line", "Question", "Logged answer"], rows, 3)
    rows = [
        [str(risk.line), risk.question, risk.question_date, risk.older_collected, risk.newer_collected]
        for risk in scan.risks[:most]
    ]
    title = _listing("Records at risk", len(rows), scan.at_risk)
    yield Table("risks", title, ["Line", "Question", "Asked", "Older fetched", "Newer fetched"], rows, 2)


def tables_of(findings: Findings, most_records: int | None = None) -> list[Table]:
    tables: list[Table] = []
    if findings.measured:
        tables += _measured_tables(findings.measured, "logged")
    if findings.probe and findings.probe.measured:
        tables += _measured_tables(findings.probe.measured, "constructed")
    tables += _scan_tables(findings.scan, most_records)
    return [table for table in tables if table.rows]
