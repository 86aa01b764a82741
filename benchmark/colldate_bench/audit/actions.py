"""What `colldate-audit` does."""

from argparse import Namespace
from pathlib import Path

from colldate_bench.audit.auditor import audit_log
from colldate_bench.audit.findings import Findings, tables_of
from colldate_bench.audit.keys import LogOptions
from colldate_bench.model_flags.settings import model_settings
from colldate_bench.report.formats import file_name
from colldate_bench.runs.folder import REPORT
from colldate_builder.errors import InputError
from colldate_builder.support.command import notify
from colldate_builder.support.files import pretty_json
from colldate_builder.support.terminal import console, print_table

_RISKS_SHOWN = 5


def _show(findings: Findings) -> None:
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


def _gate(findings: Findings, most: float) -> bool:
    rate = findings.excess_flip_rate
    if rate is None:
        notify("warning: no record was fit for the gate, so --fail-above judged nothing.")
        return True
    outcome = "failed" if rate > most else "passed"
    notify(f"Gate {outcome}: the excess flip rate is {rate:.1f} points; the most allowed is {most:g}.")
    return rate <= most


def audit(arguments: Namespace) -> int:
    given = (getattr(arguments, name) for name in LogOptions._fields)
    options = LogOptions._make(tuple(value) if isinstance(value, list) else value for value in given)
    settings, sampling, out = None, None, arguments.out
    if arguments.model or arguments.preset or arguments.base_url:
        settings, sampling = model_settings(arguments)
        out = out or Path("runs", file_name(f"audit-{arguments.file.stem}-{Path(settings.model).name}"))
    elif arguments.fail_above is not None:
        raise InputError("--fail-above judges a measurement, so it needs --model.")
    findings = audit_log(
        arguments.file,
        settings,
        options=options,
        template=arguments.template,
        limit=arguments.limit,
        out=out,
        sampling=sampling,
    )
    if arguments.json:
        print(pretty_json(findings).decode(), end="", flush=True)
    else:
        _show(findings)
    for warning in findings.warnings:
        notify(f"warning: {warning}")
    if out:
        notify(f"Report: {out / REPORT}")
    if findings.measured and not findings.measured.complete:
        return 1
    return 0 if arguments.fail_above is None or _gate(findings, arguments.fail_above) else 1
