"""What `colldate-audit` does."""

from argparse import Namespace
from pathlib import Path

from colldate_bench.audit.auditor import audit_log
from colldate_bench.audit.measure.targets import Target
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.report.gate import gate
from colldate_bench.audit.report.output import print_findings, report_path
from colldate_bench.model_flags.settings import model_settings
from colldate_builder.errors import InputError
from colldate_builder.support.command import print_json
from colldate_builder.support.diagnostics import notify
from colldate_builder.support.files import file_name


def audit(arguments: Namespace) -> int:
    given = (getattr(arguments, name) for name in LogOptions._fields)
    options = LogOptions._make(tuple(value) if isinstance(value, list) else value for value in given)
    settings, sampling, target, out = None, None, None, arguments.out
    if arguments.model or arguments.preset or arguments.base_url:
        settings, sampling = model_settings(arguments)
        out = out or Path("runs", file_name(f"audit-{arguments.file.stem}-{Path(settings.model).name}"))
    if arguments.target is not None:
        target = Target(arguments.target, *(getattr(arguments, name) for name in Target._fields[1:]))
        # An address may hold a key, so it names no folder.
        out = out or Path(
            "runs", file_name(f"audit-{arguments.file.stem}-{'service' if target.is_service else target.place}")
        )
    if arguments.fail_above is not None and not settings and not target:
        raise InputError("--fail-above judges a measurement, so it needs --model or --target.")
    findings = audit_log(
        arguments.file,
        settings,
        target=target,
        options=options,
        system=arguments.system,
        template=arguments.template,
        limit=arguments.limit,
        out=out,
        sampling=sampling,
        probe=arguments.probe,
        strict=arguments.strict,
    )
    if arguments.json:
        print_json(findings)
    else:
        print_findings(findings)
    for warning in findings.warnings:
        notify(f"warning: {warning}")
    if out:
        notify(f"Report: {report_path(out, findings)}")
    if not findings.complete:
        return 1
    if arguments.fail_above is None:
        return 0
    outcome = gate(findings, arguments.fail_above, findings.reading.strict)
    notify(outcome.message)
    return 0 if outcome.passed else 1
