"""Runs an audit: the scan, then each arm on a model."""

import tempfile
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from msgspec.structs import replace

from colldate_bench.audit.logs.plain import Log, read_log
from colldate_bench.audit.logs.reading import Reading
from colldate_bench.audit.measure.answered import Trial
from colldate_bench.audit.measure.asking import AUDIT_FOLDER, Asker, Audited, AuditSpec, Subject, read_spec, write_spec
from colldate_bench.audit.measure.measuring import Rounds
from colldate_bench.audit.measure.probe import Prober, can_be_probed
from colldate_bench.audit.prompts.template import PromptTemplate
from colldate_bench.audit.records.options import LogOptions, checked_options
from colldate_bench.audit.records.record import Record
from colldate_bench.audit.report import advice, cautions
from colldate_bench.audit.report.findings import FINDINGS_FORMAT, Findings
from colldate_bench.audit.report.output import write_findings
from colldate_bench.audit.report.verdict import measured_verdict, probe_verdict, scan_verdict
from colldate_bench.audit.scan.sample import Sample
from colldate_bench.audit.scan.scanner import Case, Scan, Scanner
from colldate_bench.engines.setup import Sampling
from colldate_bench.scoring.finding import Finding
from colldate_builder.errors import InputError, option
from colldate_builder.support.checks import Positive, checked
from colldate_builder.support.folders import check_folder, claimed

DEFAULT_LIMIT = 500


def _scanned(scan: Scan, reading: Reading, has_model: bool) -> Findings:
    can_be_measured = bool(scan.with_versions and advice.exposed_fields(scan))
    sentence = advice.fix_verdict(None)[0] if can_be_measured and not has_model else ""
    warnings = list(cautions.about_the_log(scan, reading))
    finding: Finding | None = "inconclusive" if has_model else None
    return Findings(FINDINGS_FORMAT, scan_verdict(scan), scan, None, sentence, [], warnings, finding, reading=reading)


def _about_the_subject(subject: Subject) -> Iterator[str]:
    if subject.used_the_default_prompt:
        yield (
            "Measured with a plain default prompt that shows the metadata, wherever no logged prompt could be used. "
            "Give --template for yours."
        )
    if subject.needs_the_field:
        yield "Your function raised KeyError without the collection date, which counts against dropping it."


def _concluded(findings: Findings, subject: Subject) -> Findings:
    """With the finding, verdict and advice of whichever records decide."""
    deciding = findings.deciding
    if findings.probe and (deciding is None or deciding is findings.probe.measured):
        findings = replace(findings, verdict=probe_verdict(findings.probe), constructed=deciding is not None)
    elif deciding:
        findings = replace(findings, verdict=measured_verdict(deciding))
    if deciding is None:
        return findings
    if deciding.finding != "affected" and (unclear := cautions.unclear_fields(findings.scan)):
        findings.warnings.append(f"Not tested: {unclear}. Name any collection date among them with --collection-field.")
    changes: list[str] = []
    if deciding.best_fix:
        template = subject.template if subject.template.path else None
        changes += advice.change_to_make(findings.scan, deciding.best_fix, template, subject.is_pipeline)
    return replace(findings, finding=deciding.finding, advice=advice.fix_verdict(deciding)[0], changes=changes)


class _Audit:
    def __init__(self, log: Log, options: LogOptions, template: PromptTemplate | None, strict: bool) -> None:
        self._log = log
        self._options = options
        self._scanner = Scanner(options, template)
        self._reading = Reading(strict=bool(strict))
        self._cases: list[Case] = []
        self._to_probe: list[Record] = []
        self.trials: list[Trial] = []

    @property
    def has_records_to_ask(self) -> bool:
        return bool(self._cases or self._to_probe)

    def scan(self, sample: int, probe: bool) -> Findings:
        """Also draws `sample` records to ask about, and as many for the probe."""
        unpaired = Sample[Record](sample)

        def offer(record: Record) -> None:
            if probe and can_be_probed(record):
                unpaired.offer(record, record)

        self._cases = self._scanner.read(read_log(self._log, self._options, self._reading), sample, offer)
        self._to_probe = unpaired.drawn()
        scan = self._scanner.scan
        findings = _scanned(scan, self._reading, has_model=sample > 0)
        if 0 < sample == len(self._cases) < scan.with_versions:
            share = f"{sample:,} of the {scan.with_versions:,}"
            findings.warnings.append(f"Measured on a fixed sample of {share} records with versions (--limit).")
        return findings

    def measure(self, findings: Findings, subject: Subject, folder: Path) -> Findings:
        asker = Asker(subject, folder)
        rounds = Rounds(asker, subject.model.setup.model, may_be_shown=bool(advice.exposed_fields(findings.scan)))
        if self._cases:
            findings = replace(findings, measured=rounds.measure(self._cases))
        if self._to_probe:
            prober = Prober(self._scanner, self._options, self._to_probe)
            findings = replace(findings, probe=rounds.probe(prober, read_log(self._log, self._options, Reading())))
        findings.warnings.extend(cautions.about_the_replies(asker.replies, rounds.left_out))
        findings.warnings.extend(_about_the_subject(subject))
        self.trials = rounds.trials
        return replace(_concluded(findings, subject), requests=len(asker.replies), complete=not rounds.left_out)


def audit_log(
    log: Log,
    model: Audited | None = None,
    *,
    options: LogOptions | None = None,
    template: str | Path | None = None,
    limit: int = DEFAULT_LIMIT,
    out: str | Path | None = None,
    name: str | None = None,
    sampling: Sampling | None = None,
    probe: bool = False,
    strict: bool = False,
) -> Findings:
    """Audit a retrieval log, as `colldate-audit` does.

    Args:
        log: A log's file, or the records themselves as dicts.
        model: None to scan only; a Hub id, `EngineSettings` or `Engine`; or your own
            `answer(question, documents) -> str`.
            That function gets each document as the log holds it, as plain JSON, with only its dates changed.
        options: Key names and date roles, where the usual ones are not recognised.
        template: Your prompt template's file.
        limit: The most records to measure.
        out: A folder for the replies and the HTML report. The same call resumes it.
        name: What to call your function. With `out` it is required: change it when the pipeline changes.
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
    own_template = PromptTemplate(Path(template)) if template else None
    if out is not None:
        check_folder(Path(out), AUDIT_FOLDER)
    spec = read_spec(Path(out)) if out is not None else AuditSpec()
    subject = None if model is None else Subject(model, sampling, name, own_template, spec)
    if subject and subject.model.is_own and out is not None and not name:
        raise InputError("Give name= with out=, so that the folder is resumed only by the same pipeline.")
    if probe and subject is None:
        raise InputError(f"{option('probe')} asks your model, so it needs {option('model')}.")
    if probe and isinstance(log, Iterator):
        log = list(log)  # The probe reads it twice.

    audit = _Audit(log, options, own_template, strict)
    findings = audit.scan(limit if subject else 0, probe)
    with (
        tempfile.TemporaryDirectory() if out is None else nullcontext(out) as place,
        claimed(Path(place), AUDIT_FOLDER),
    ):
        folder = Path(place)
        if subject and audit.has_records_to_ask:
            findings = audit.measure(findings, subject, folder)
        else:
            write_spec(folder, read_spec(folder))
        if out is not None:
            write_findings(folder, findings, audit.trials, bool(subject and subject.is_pipeline))
        return findings
