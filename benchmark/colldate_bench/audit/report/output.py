"""An audit's findings, in the terminal and in its folder."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from colldate_bench.audit.measure.asking import AUDIT
from colldate_bench.audit.measure.cases import Trial
from colldate_bench.audit.report.findings import Findings
from colldate_bench.audit.report.flips import flipped_records
from colldate_bench.audit.report.tables import tables_of
from colldate_bench.report.html import environment
from colldate_bench.report.run_page import FLIPS_SHOWN
from colldate_bench.runs.folder import REPORT, RESULTS
from colldate_bench.runs.reply_log import RESPONSES
from colldate_builder.support.files import pretty_json, write_atomically
from colldate_builder.support.folders import FolderKind
from colldate_builder.support.terminal import console, print_table
from colldate_builder.support.text import count_of, printable

_SCAN_RESULTS, _SCAN_REPORT = "scan.json", "scan.html"
# Format 1 holds figures that are no longer worked out, so it is kept beside the new results.
_EARLIER_RESULTS = "results-format-1.json"
_OWN_FILES = (RESPONSES, RESULTS, REPORT, _SCAN_RESULTS, _SCAN_REPORT, _EARLIER_RESULTS)
AUDIT_FOLDER = FolderKind("audit", AUDIT, ("observed",), _OWN_FILES)
_RECORDS_PRINTED = 5


def summary_of(findings: Findings) -> Iterator[str]:
    """What was recognised, and what the log holds."""
    scan, reading = findings.scan, findings.reading
    documents = [f"{framework} documents" for framework in scan.frameworks if framework != "plain"]
    formats = ", ".join([*reading.formats, *documents]) or "records"
    keys = ", ".join(
        part if part == key.replace("_", " ") else f"{part} (from {key})" for part, key in reading.keys.items()
    )
    yield f"Read {formats}, with {keys}." if keys else f"Read {formats}."
    skipped = f" and {reading.skipped:,} skipped" if reading.skipped else ""
    paired = f", paired by {' or '.join(scan.paired_by)}" if scan.paired_by else ""
    records = count_of(scan.records, "record")
    yield f"{records}{skipped}; {scan.with_versions:,} with several versions of one source{paired}."
    if scan.only_collection_date:
        yield f"In {scan.only_collection_date:,} of those, nothing but the collection date says which is newer."
    if probe := findings.probe:
        yield (
            f"The probe tried {count_of(probe.tried, 'record')} and constructed {probe.paired + probe.derived:,}: "
            f"{probe.paired:,} with an older version from another record, {probe.derived:,} with one value changed."
        )


def _stored_results(folder: Path) -> dict[str, Any]:
    try:
        return msgspec.json.decode((folder / RESULTS).read_bytes(), type=dict)
    except (FileNotFoundError, msgspec.DecodeError):
        return {}


def report_path(folder: Path, findings: Findings) -> Path:
    """A scan is written beside a measurement, never over it."""
    stored = _stored_results(folder)
    holds_a_measurement = stored.get("measured") or stored.get("probe")
    return folder / (_SCAN_REPORT if findings.finding is None and holds_a_measurement else REPORT)


def write_findings(folder: Path, findings: Findings, trials: Sequence[Trial]) -> None:
    template = environment().get_template("audit.html.j2")
    page = template.render(
        findings=findings,
        summary=summary_of(findings),
        tables=tables_of(findings),
        flips=flipped_records(trials),
        shown=FLIPS_SHOWN,
    )
    report = report_path(folder, findings)
    if report.name == REPORT and _stored_results(folder).get("format") == 1:
        (folder / RESULTS).replace(folder / _EARLIER_RESULTS)
    write_atomically(folder / (RESULTS if report.name == REPORT else _SCAN_RESULTS), pretty_json(findings))
    write_atomically(report, page)


def print_findings(findings: Findings) -> None:
    for paragraph in filter(None, ("\n".join(summary_of(findings)), findings.verdict, findings.advice)):
        console().print(printable(paragraph), end="\n\n")
    for change in findings.changes:
        print(printable(change), end="\n\n", flush=True)  # Unwrapped, to be copied.
    for table in tables_of(findings, 0 if findings.deciding else _RECORDS_PRINTED):
        print_table(table.title, table.header, table.rows, table.text_columns)
