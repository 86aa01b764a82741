"""What `colldate-audit` does."""

from argparse import Namespace
from pathlib import Path

from colldate_bench.audit.auditor import audit_log
from colldate_bench.audit.findings import Findings
from colldate_bench.audit.keys import LogOptions
from colldate_bench.audit.report import print_findings
from colldate_bench.model_flags.settings import model_settings
from colldate_bench.runs.folder import REPORT
from colldate_builder.errors import InputError
from colldate_builder.support.command import notify, print_json
from colldate_builder.support.files import file_name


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
        print_json(findings)
    else:
        print_findings(findings)
    for warning in findings.warnings:
        notify(f"warning: {warning}")
    if out:
        notify(f"Report: {out / REPORT}")
    if findings.measured and not findings.measured.complete:
        return 1
    return 0 if arguments.fail_above is None or _gate(findings, arguments.fail_above) else 1
