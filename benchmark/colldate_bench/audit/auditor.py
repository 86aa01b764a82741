"""Runs an audit: the scan, and then with a model or a target the measurement."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from msgspec.structs import replace

from colldate_bench.audit.logs.plain import Log, read_log
from colldate_bench.audit.logs.reading import Reading
from colldate_bench.audit.measure.asking import AUDIT, Asker, AuditSpec, read_spec, write_spec
from colldate_bench.audit.measure.cases import Case, Trial
from colldate_bench.audit.measure.measuring import Measurer
from colldate_bench.audit.measure.probe import probe as run_probe
from colldate_bench.audit.measure.subject import Audited, Subject
from colldate_bench.audit.measure.targets import Pipeline, Target
from colldate_bench.audit.prompts.template import PromptTemplate
from colldate_bench.audit.records.options import LogOptions, checked_options
from colldate_bench.audit.report import cautions
from colldate_bench.audit.report.advice import advice_on, change_for
from colldate_bench.audit.report.findings import Findings
from colldate_bench.audit.report.output import AUDIT_FOLDER, write_findings
from colldate_bench.audit.report.verdict import measured_verdict, probe_verdict, scan_verdict
from colldate_bench.audit.scan.scanner import Scanner
from colldate_bench.engines.setup import Sampling
from colldate_builder.errors import InputError, option
from colldate_builder.support.checks import Positive, checked
from colldate_builder.support.folders import check_folder, claimed

DEFAULT_LIMIT = 500


def _concluded(findings: Findings, subject: Subject, trials: Sequence[Trial]) -> Findings:
    """With the finding, verdict and advice of whichever records decide."""
    deciding, probe = findings.deciding, findings.probe
    if probe and (deciding is None or deciding is probe.measured):
        findings = replace(findings, verdict=probe_verdict(probe, findings.scan), constructed=deciding is not None)
    elif deciding:
        findings = replace(findings, verdict=measured_verdict(deciding, findings.scan))
    if deciding is None:
        return findings
    findings.warnings.extend(cautions.about_the_measurement(deciding, findings.scan))
    cases = [trial.case for trial in trials if trial.case.constructed == findings.constructed]
    changes = {fix.name: change_for(fix.name, cases, subject) for fix in deciding.fixes}
    return replace(
        findings,
        finding=deciding.finding,
        stale_shift=deciding.staleness.decisive.effect.estimate if deciding.staleness else None,
        advice=advice_on(deciding),
        changes=[changes[deciding.best_fix]] if deciding.best_fix else [],
        changes_by_fix=changes,
    )


def _sends_only_the_newest(cases: Sequence[Case]) -> bool:
    """Whether the logged prompts show that older versions are dropped, also where they have the better date."""
    for case in cases:
        older = {at for conflict in case.conflicts for at in conflict.older}
        if any(each.origin in older for each in case.shown):
            return False
    return any(case.may_be_at_risk and case.is_ordered for case in cases)


def _measured(
    findings: Findings, scanner: Scanner, subject: Subject, folder: Path, log: Log
) -> tuple[Findings, list[Trial]]:
    scan = findings.scan
    records = scanner.with_versions.drawn()
    if scan.doubtful_answers:
        records = [record._replace(answers=()) for record in records]
    cases = [subject.case_of(record) for record in records]
    if scanner.with_versions.size == len(cases) < scan.with_versions:
        share = f"{len(cases):,} of the {scan.with_versions:,}"
        findings.warnings.append(f"Measured on a fixed sample of {share} records with versions ({option('limit')}).")
    unpaired = scanner.unpaired.drawn()
    if unpaired and _sends_only_the_newest(cases):
        findings.warnings.append("Nothing was probed, since your pipeline sends only the newest version of a page.")
        unpaired = []
    if not cases and not unpaired:
        return findings, []

    asker = Asker(subject, folder)
    measurer = Measurer(subject, asker, scan)
    if cases:
        findings = replace(findings, measured=measurer.measure(cases))
    if unpaired:
        again = read_log(log, subject.options, Reading())
        findings = replace(findings, probe=run_probe(subject, measurer, unpaired, again))
    findings.warnings.extend(cautions.about_the_replies(asker.replies, measurer.left_out))
    findings = replace(findings, requests=len(asker.replies), complete=not measurer.left_out)
    return _concluded(findings, subject, measurer.trials), measurer.trials


def _audited(model: Audited | None, target: str | Pipeline | Target | None) -> Audited | None:
    if target is None:
        return model
    if model is not None:
        raise InputError(f"Give {option('model')} or {option('target')}, not both: a target asks its own model.")
    if not isinstance(target, str | Target) and not callable(target):
        raise InputError(f"target must be an address, MODULE:FUNCTION or a function, not {type(target).__name__}.")
    return Target(target) if isinstance(target, str) else target


def audit_log(
    log: Log,
    model: Audited | None = None,
    *,
    target: str | Pipeline | Target | None = None,
    options: LogOptions | None = None,
    template: str | Path | None = None,
    system: str | None = None,
    limit: int = DEFAULT_LIMIT,
    out: str | Path | None = None,
    name: str | None = None,
    sampling: Sampling | None = None,
    probe: bool = False,
    strict: bool = False,
) -> Findings:
    """Audit a retrieval log, as `colldate-audit` does. With neither a model nor a target, only scan it.

    Args:
        log: A log's file, or the records themselves as dicts.
        model: A Hub id, `EngineSettings` or `Engine`, which is asked each logged prompt again. A function is a target.
        target: Your whole pipeline: an address, `MODULE:FUNCTION`, or a plain or async
            `answer(question, documents) -> str`, which may also take `question_date`.
            It gets each document as the log holds it, as plain JSON, with only its dates changed.
        options: Key names and date roles, where the usual ones are not recognised.
        template: Your prompt template's file, for a log that holds no prompts.
        system: A system message, sent before any that the log holds.
        limit: The most records to measure.
        out: A folder for the replies and the HTML report. The same call resumes it.
        name: What to call your function or engine. With `out` it is required: change it when the pipeline changes.
        sampling: Decoding, for a model; by default greedy.
        probe: Also construct records with two versions of a source, from those that hold one.
        strict: Stop at a bad record, which is otherwise skipped and counted.

    Returns:
        The findings. `finding` and `stale_shift` are what `--fail-above` judges.

    Raises:
        colldate_builder.errors.ColldateError: With a message that says what to change.
    """
    options = checked_options(options)
    limit = checked(limit, Positive, "limit")
    out = checked(out, str | None, "out")
    template = checked(template, str | None, "template")
    own_template = PromptTemplate(options, Path(template)) if template else None
    spec = read_spec(Path(out)) if out is not None and check_folder(Path(out), AUDIT_FOLDER) else AuditSpec()
    subject = None
    if (audited := _audited(model, target)) is not None:
        subject = Subject(
            audited, options, own_template, sampling=sampling, name=name, system=system, stored=spec.setup
        )
        if subject.model.is_own and subject.keeps_its_replies and out is not None and not name:
            raise InputError("Give name= with out=, so that the folder is resumed only by the same pipeline.")
    elif probe or system is not None:
        setting = option("probe" if probe else "system")
        raise InputError(f"{setting} is for a measurement, so it needs {option('model')} or {option('target')}.")
    if probe and isinstance(log, Iterator):
        log = list(log)  # The probe reads it twice.

    reading = Reading(strict=bool(strict))
    scanner = Scanner(options, own_template, limit if subject else 0, probe)
    scan = scanner.read(read_log(log, options, reading))
    warnings = list(cautions.about_the_log(scan, reading))
    findings = Findings(verdict=scan_verdict(scan), warnings=warnings, reading=reading, scan=scan)
    if subject is None and scan.with_versions:
        findings = replace(
            findings, advice=f"To measure this and its fixes, add {option('target')} or {option('model')}."
        )
    with (
        tempfile.TemporaryDirectory() if out is None else nullcontext(out) as place,
        claimed(Path(place), AUDIT_FOLDER),
    ):
        folder, trials = Path(place), list[Trial]()
        if not (folder / AUDIT).exists():
            write_spec(folder, spec)
        if subject:
            findings = replace(findings, finding="inconclusive")
            findings, trials = _measured(findings, scanner, subject, folder, log)
        if out is not None:
            write_findings(folder, findings, trials)
        return findings
