"""An audit's findings, in the terminal and in its folder."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from colldate_bench.audit.measure.answered import Trial
from colldate_bench.audit.measure.shift import CONTRASTS, pair_of
from colldate_bench.audit.measure.swaps import Variant, variants
from colldate_bench.audit.report.cautions import counted
from colldate_bench.audit.report.findings import Findings
from colldate_bench.audit.report.tables import tables_of
from colldate_bench.report.diff import Arm, marked
from colldate_bench.report.html import environment
from colldate_bench.report.run_page import FLIPS_SHOWN
from colldate_bench.runs.folder import REPORT, RESULTS
from colldate_builder.support.files import pretty_json, write_atomically
from colldate_builder.support.terminal import console, print_table
from colldate_builder.support.text import printable

SCAN_RESULTS, SCAN_REPORT = "scan.json", "scan.html"
_RISKS_SHOWN = 5
_SUPPORT = {"older": "stale", "newer": "current", "both": "names both", "neither": "supports neither"}


def _in_brief(variant: Variant) -> str:
    """A function's arguments, without the plumbing of its framework's documents."""
    blocks = []
    for document in variant.documents:
        lines = [f"{name}: {value}" for name, value in document.metadata.items()]
        blocks.append("\n".join([*lines, document.text]))
    return "\n\n".join([*blocks, variant.question])


class _Flip(NamedTuple):
    trial: Trial
    arms: tuple[str, str]
    is_harm: bool
    is_pipeline: bool

    @property
    def sides(self) -> Iterator[Arm]:
        trial = self.trial
        shown = trial.prompts
        if self.is_pipeline:
            shown = {arm: _in_brief(variant) for arm, variant in variants(trial.case).items()}
        for arm, other in (self.arms, self.arms[::-1]):
            label = f"{arm} ({_SUPPORT[trial.supports(arm)]})"
            yield Arm(label, marked(shown[arm], shown[other]), trial.answers[arm])


def _flips(trials: Sequence[Trial], is_pipeline: bool) -> list[_Flip]:
    """Records whose reply is stale under one assignment of the dates and not under the other. Harm comes first."""
    flips = []
    for trial in trials:
        pairs = {arms: pair_of(trial, contrast) for contrast, arms in CONTRASTS.items()}
        found = [
            _Flip(trial, arms, pair.older_favoured, is_pipeline)
            for arms, pair in pairs.items()
            if pair and sum(pair) == 1
        ]
        if found:
            flips.append(max(found, key=lambda flip: flip.is_harm))
    return sorted(flips, key=lambda flip: (not flip.is_harm, not flip.trial.case.gated))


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
    records = counted(scan.records, "record")
    yield f"{records}{skipped}; {scan.with_versions:,} with several versions of one source{paired}."
    if scan.only_collection_date:
        yield f"In {scan.only_collection_date:,} of those, the collection date is the only visible sign of recency."
    if probe := findings.probe:
        yield (
            f"The probe tried {counted(probe.tried, 'record')} and constructed {probe.paired + probe.derived:,}: "
            f"{probe.paired:,} with an older version from another record, {probe.derived:,} with one value changed."
        )


def _holds_a_measurement(folder: Path) -> bool:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        stored = msgspec.json.decode((folder / RESULTS).read_bytes(), type=dict)
        return bool(stored.get("measured") or stored.get("probe"))
    return False


def report_path(folder: Path, findings: Findings) -> Path:
    """A scan is written beside a measurement, never over it."""
    is_scan = not findings.measured and not findings.probe
    return folder / (SCAN_REPORT if is_scan and _holds_a_measurement(folder) else REPORT)


def write_findings(folder: Path, findings: Findings, trials: Sequence[Trial], is_pipeline: bool = False) -> None:
    template = environment().get_template("audit.html.j2")
    page = template.render(
        findings=findings,
        summary=summary_of(findings),
        tables=tables_of(findings, len(findings.scan.risks)),
        flips=_flips(trials, is_pipeline),
        shown=FLIPS_SHOWN,
    )
    report = report_path(folder, findings)
    write_atomically(folder / (RESULTS if report.name == REPORT else SCAN_RESULTS), pretty_json(findings))
    write_atomically(report, page)


def print_findings(findings: Findings) -> None:
    for paragraph in filter(None, ("\n".join(summary_of(findings)), findings.verdict, findings.advice)):
        console().print(printable(paragraph), end="\n\n")
    for change in findings.changes:
        print(printable(change), end="\n\n", flush=True)  # Unwrapped, to be copied.
    for table in tables_of(findings, 0 if findings.deciding else _RISKS_SHOWN):
        print_table(table.title, table.header, table.rows, table.text_columns)
