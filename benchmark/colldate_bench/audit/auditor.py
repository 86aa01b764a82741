"""Carries out an audit: the scan, then each arm on a model, in a folder that resumes."""

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from colldate_bench.audit import advice
from colldate_bench.audit.arms import Variant, variants
from colldate_bench.audit.findings import Findings, write_findings
from colldate_bench.audit.keys import LogOptions
from colldate_bench.audit.measure import Measurement, Trial, measure
from colldate_bench.audit.prompt import PromptTemplate
from colldate_bench.audit.readers.json_log import whole_characters
from colldate_bench.audit.records import Log, read_log
from colldate_bench.audit.scan import Case, Scan, scan_log
from colldate_bench.engines.function import FunctionEngine
from colldate_bench.engines.protocol import FORMAT, Engine, PromptTooLong, Reply, new_request
from colldate_bench.engines.registry import open_engine
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.engines.setup import Observed, Sampling, Setup, decoding_for, differences, resolve_setup
from colldate_bench.engines.thinking import final_answer
from colldate_bench.runs.asking import ask
from colldate_bench.runs.reply_log import ReplyLog, finished, locked
from colldate_builder.errors import InputError
from colldate_builder.support.files import pretty_json, read_stored, write_atomically

AUDIT = "audit.json"
DEFAULT_LIMIT = 500

Pipeline = Callable[[str, list[Any]], str]


class _AuditSpec(msgspec.Struct):
    format: int = FORMAT
    setup: Setup | None = None
    observed: Observed = msgspec.field(default_factory=Observed)


class _Subject(NamedTuple):
    """What is audited: how to open it, and how it gets a variant."""

    setup: Setup
    open: Callable[[], Engine]
    prompt: Callable[[Case, Variant], str]


def _subject(
    model: str | EngineSettings | Pipeline, name: str | None, sampling: Sampling, template: PromptTemplate, clock: str
) -> _Subject:
    if isinstance(model, str | EngineSettings):
        settings = EngineSettings(model=model) if isinstance(model, str) else model
        setup = resolve_setup(settings, sampling, clock)
        return _Subject(
            setup,
            partial(open_engine, setup.engine, settings, setup.weights),
            lambda case, variant: template.render(variant.question, case.record.asked, variant.documents),
        )

    def call(_: Case, variant: Variant) -> str:
        arguments = {"question": variant.question, "documents": [document.logged for document in variant.documents]}
        return json.dumps(arguments, indent=1, ensure_ascii=False, default=str)

    return _Subject(
        Setup(name or "your function", "function", None, {}, *decoding_for(sampling, {}), clock),
        lambda: FunctionEngine(lambda prompt: model(*json.loads(prompt).values())),
        call,
    )


def _run_trials(
    cases: Sequence[Case], subject: _Subject, folder: Path, spec: _AuditSpec
) -> tuple[list[Trial], list[Reply]]:
    setup, log = subject.setup, ReplyLog(folder)
    if log.replies and spec.setup and (conflicts := list(differences(spec.setup, setup))):
        raise InputError(f"{folder} holds an audit with {'; '.join(conflicts)}. Give another --out.")
    spec = _AuditSpec(setup=setup, observed=spec.observed if log.replies else Observed())

    def save() -> None:
        write_atomically(folder / AUDIT, pretty_json(spec))

    save()
    # Every arm has the same seed, so that sampling alone flips as few replies as it can.
    planned = [
        {
            arm: new_request(whole_characters(subject.prompt(case, v)), setup.clock, setup.decoding, setup.seeds[0])
            for arm, v in variants(case).items()
        }
        for case in cases
    ]
    requests = {request.key: request for arms in planned for request in arms.values()}
    try:
        ask(requests.values(), log, subject.open, spec.observed, save)
    except PromptTooLong as error:
        line = next(
            c.record.line for c, arms in zip(cases, planned, strict=True) if requests[error.key] in arms.values()
        )
        raise InputError(f"The record on line {line}: {error}") from None
    trials = [
        Trial(
            case,
            {arm: request.prompt for arm, request in arms.items()},
            {arm: final_answer(log.replies[request.key], setup.decoding.thinking) for arm, request in arms.items()},
        )
        for case, arms in zip(cases, planned, strict=True)
        if all(finished(log.replies.get(request.key)) for request in arms.values())
    ]
    return trials, [log.replies[key] for key in requests if key in log.replies]


def _warnings(scan: Scan, cases: int, trials: int, replies: Sequence[Reply]) -> Iterator[str]:
    if cases < scan.with_versions:
        yield f"Measured on a fixed sample of {cases:,} of the {scan.with_versions:,} records with versions (--limit)."
    if trials < cases:
        error = next((reply.error for reply in replies if reply.outcome == "failed"), None)
        yield f"Incomplete: {cases - trials:,} whole records are left out. Run the same command again. ({error})"
    if (cut_off := sum(reply.outcome == "cut_off" for reply in replies)) > 0.05 * len(replies):
        yield f"{cut_off / len(replies):.0%} of replies were cut off; raise --max-tokens if your prompt asks for more."


def _findings(scan: Scan, measured: Measurement | None, warnings: list[str]) -> Findings:
    verdict = advice.measured_verdict(measured) if measured and measured.fixes else advice.scan_verdict(scan)
    if not advice.exposed_fields(scan):
        return Findings(FORMAT, verdict, scan, measured, "", [], warnings)
    sentence, fix = advice.fix_verdict(measured)
    return Findings(FORMAT, verdict, scan, measured, sentence, list(advice.change_to_make(scan, fix)), warnings)


def audit_log(
    log: Log,
    model: str | EngineSettings | Pipeline | None = None,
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
        model: None to scan only; a Hub id or `EngineSettings`; or your own `answer(question, documents) -> str`.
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
    if callable(model) and out is not None and not name:
        raise InputError("Give name= with out=, so that the folder is resumed only by the same pipeline.")
    options, own_template = options or LogOptions(), PromptTemplate(Path(template)) if template else None
    scan, cases = scan_log(read_log(log, options), options, own_template, 0 if model is None else limit)
    with tempfile.TemporaryDirectory() if out is None else nullcontext(out) as place, locked(Path(place), AUDIT):
        folder, trials, measured, warnings = Path(place), list[Trial](), None, list[str]()
        spec = read_stored(folder / AUDIT, _AuditSpec, FORMAT) if (folder / AUDIT).exists() else _AuditSpec()
        if model is not None and cases:
            clock = spec.setup.clock if spec.setup else datetime.now(UTC).date().isoformat()
            subject = _subject(model, name, sampling or Sampling(), own_template or PromptTemplate(), clock)
            trials, replies = _run_trials(cases, subject, folder, spec)
            measured = measure(trials, subject.setup.model, len(trials) == len(cases))
            warnings += _warnings(scan, len(cases), len(trials), replies)
            if not own_template and not callable(model):
                warnings.append(
                    "Measured with a plain default prompt that shows the metadata. Give --template for yours."
                )
        else:
            write_atomically(folder / AUDIT, pretty_json(spec))
        findings = _findings(scan, measured, warnings)
        if out is not None:
            write_findings(folder, findings, trials)
        return findings
