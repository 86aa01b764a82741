"""Runs an audit: the scan, then each arm on a model."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from colldate_bench.audit import advice
from colldate_bench.audit.arms import variants
from colldate_bench.audit.asking import AUDIT, Asker, Audited, AuditSpec, Subject, read_spec, write_spec
from colldate_bench.audit.asking import Pipeline as Pipeline
from colldate_bench.audit.findings import FINDINGS_FORMAT, Findings
from colldate_bench.audit.keys import LogOptions, checked_options
from colldate_bench.audit.measure import Measurement, Trial, measure
from colldate_bench.audit.prompt import PromptTemplate
from colldate_bench.audit.records import Log, read_log
from colldate_bench.audit.report import write_findings
from colldate_bench.audit.scan import Scan, scan_log
from colldate_bench.audit.verdict import measured_verdict, scan_verdict
from colldate_bench.engines.protocol import Reply
from colldate_bench.engines.setup import Sampling
from colldate_bench.runs.reply_log import locked
from colldate_builder.errors import InputError
from colldate_builder.support.checks import Positive, checked

DEFAULT_LIMIT = 500


def _warnings(scan: Scan, cases: int, trials: int, replies: Sequence[Reply]) -> Iterator[str]:
    if cases < scan.with_versions:
        yield f"Measured on a fixed sample of {cases:,} of the {scan.with_versions:,} records with versions (--limit)."
    if trials < cases:
        error = next((reply.error for reply in replies if reply.outcome == "failed"), None)
        yield f"Incomplete: {cases - trials:,} whole records are left out. Run the same command again. ({error})"
    if (cut_off := sum(reply.outcome == "cut_off" for reply in replies)) > 0.05 * len(replies):
        yield f"{cut_off / len(replies):.0%} of replies were cut off; raise --max-tokens if your prompt asks for more."


def _findings(scan: Scan, measured: Measurement | None, warnings: list[str]) -> Findings:
    verdict = measured_verdict(measured) if measured and measured.fixes else scan_verdict(scan)
    if not advice.exposed_fields(scan):
        return Findings(FINDINGS_FORMAT, verdict, scan, measured, "", [], warnings)
    sentence, fix = advice.fix_verdict(measured)
    return Findings(
        FINDINGS_FORMAT, verdict, scan, measured, sentence, list(advice.change_to_make(scan, fix)), warnings
    )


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
) -> Findings:
    """Audit a retrieval log, as `colldate-audit` does.

    Args:
        log: A JSON, JSON Lines or CSV file, or the records themselves as dicts.
        model: None to scan only; a Hub id, `EngineSettings` or `Engine`; or your own
            `answer(question, documents) -> str`.
            That function gets each document as the log holds it, as plain JSON, with only its dates changed.
        options: Key names and date roles, where the usual ones are not recognised.
        template: Your prompt template's file.
        limit: The most records to measure.
        out: A folder for the replies and the HTML report. The same call resumes it.
        name: What to call your function. With `out` it is required: change it when the pipeline changes.
        sampling: Decoding, for a model; by default greedy.

    Returns:
        The findings. `excess_flip_rate` is the figure that `--fail-above` judges.

    Raises:
        colldate_builder.errors.ColldateError: With a message that says what to change.
    """
    options = checked_options(options)
    limit = checked(limit, Positive, "limit")
    out = checked(out, str | None, "out")
    template = checked(template, str | None, "template")
    own_template = PromptTemplate(Path(template)) if template else None
    spec = read_spec(Path(out)) if out is not None else AuditSpec()
    subject = None if model is None else Subject(model, sampling, name, own_template, spec)
    if subject and subject.model.is_own and out is not None and not name:
        raise InputError("Give name= with out=, so that the folder is resumed only by the same pipeline.")
    scan, cases = scan_log(read_log(log, options), options, own_template, limit if subject else 0)
    with tempfile.TemporaryDirectory() if out is None else nullcontext(out) as place, locked(Path(place), AUDIT):
        folder, trials, measured, warnings = Path(place), list[Trial](), None, list[str]()
        if subject and cases:
            asker = Asker(subject, folder)
            trials = asker.trials(cases, variants)
            measured = measure(trials, subject.model.setup.model, len(trials) == len(cases))
            warnings += _warnings(scan, len(cases), len(trials), asker.replies)
            if not own_template and not subject.is_pipeline:
                warnings.append(
                    "Measured with a plain default prompt that shows the metadata. Give --template for yours."
                )
        else:
            write_spec(folder, read_spec(folder))
        findings = _findings(scan, measured, warnings)
        if out is not None:
            write_findings(folder, findings, trials)
        return findings
