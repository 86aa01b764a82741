"""Asks a model or a user's function about each arm of a record, in a folder that resumes."""

import json
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import Any

import msgspec

from colldate_bench.audit.measure.answered import Trial
from colldate_bench.audit.measure.swaps import DROP, Variant
from colldate_bench.audit.prompts.template import PromptTemplate
from colldate_bench.audit.scan.scanner import Case
from colldate_bench.engines.address import check_same_server
from colldate_bench.engines.custom import is_engine
from colldate_bench.engines.protocol import PROTOCOL_1_CAP, Engine, PromptTooLong, Reply, Request, new_request
from colldate_bench.engines.registry import open_model
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.engines.setup import Observed, Sampling, Setup, differences
from colldate_bench.engines.thinking import final_answer
from colldate_bench.runs.asking import ask
from colldate_bench.runs.reply_log import ReplyLog, finished, has_paid_work
from colldate_builder.errors import InputError, option
from colldate_builder.support.files import pretty_json, read_stored, write_atomically
from colldate_builder.support.folders import FolderKind
from colldate_builder.support.text import mend

AUDIT = "audit.json"
AUDIT_FORMAT = 1
_OWN_FILES = ("responses.jsonl", "results.json", "report.html", "scan.json", "scan.html")
AUDIT_FOLDER = FolderKind("audit", AUDIT, ("observed",), own_files=_OWN_FILES)

Pipeline = Callable[[str, list[Any]], str]
Audited = str | EngineSettings | Engine | Pipeline


class AuditSpec(msgspec.Struct):
    """audit.json. A folder that holds only a scan has no setup."""

    format: int = AUDIT_FORMAT
    setup: Setup | None = None
    observed: Observed = msgspec.field(default_factory=Observed)


def read_spec(folder: Path) -> AuditSpec:
    if (folder / AUDIT).exists():
        return read_stored(folder / AUDIT, AuditSpec, AUDIT_FORMAT)
    return AuditSpec()


def write_spec(folder: Path, spec: AuditSpec) -> None:
    write_atomically(folder / AUDIT, pretty_json(spec))


class Subject:
    """What is audited, and how it is shown a variant. Building one checks it, and loads nothing."""

    def __init__(
        self,
        audited: Any,
        sampling: Sampling | None,
        name: str | None,
        template: PromptTemplate | None,
        spec: AuditSpec,
    ) -> None:
        self.template = template or PromptTemplate()
        self.without_the_field: set[str] = set()
        self.needs_the_field = False
        self.used_the_default_prompt = False
        self.is_pipeline = callable(audited) and not is_engine(audited) and not isinstance(audited, type)
        clock = spec.setup.clock if spec.setup else datetime.now(UTC).date().isoformat()
        if self.is_pipeline:
            # A pipeline's "prompt" is its arguments as JSON, so that its replies are stored like any model's.
            self.model = open_model(partial(self._call, audited), sampling, clock, name or "your function")
        else:
            self.model = open_model(audited, sampling, clock, name)
        # The cap is in every key, so a folder that began under the earlier default goes on under it.
        earlier = msgspec.structs.replace(self.model.setup.decoding, max_tokens=PROTOCOL_1_CAP)
        if spec.setup and spec.setup.decoding == earlier:
            self.model = self.model._replace(setup=msgspec.structs.replace(self.model.setup, decoding=earlier))

    def _call(self, pipeline: Pipeline, prompt: str) -> str:
        try:
            return pipeline(*json.loads(prompt).values())
        except KeyError:
            if prompt not in self.without_the_field:
                raise
            self.needs_the_field = True  # That fix fails, which is no reason to lose the finding.
            return ""

    def prompt(self, case: Case, variant: Variant) -> str:
        if self.is_pipeline:
            arguments = {"question": variant.question, "documents": [shown.logged for shown in variant.documents]}
            return json.dumps(arguments, indent=1, ensure_ascii=False, default=str)
        if case.replay:
            return case.replay.render(variant.question, variant.documents)
        self.used_the_default_prompt |= self.template.path is None
        return self.template.render(variant.question, case.record.asked, variant.documents)


class Asker:
    """Opens the model at most once, however many rounds an audit takes."""

    def __init__(self, subject: Subject, folder: Path) -> None:
        self._subject, self._folder = subject, folder
        self._setup = subject.model.setup
        self._open = cache(subject.model.open)
        self._log = ReplyLog(folder)
        self._keys: dict[str, None] = {}
        stored = read_spec(folder) if has_paid_work(folder) else AuditSpec()
        if stored.setup:
            at_this_address = msgspec.structs.replace(stored.setup, server=self._setup.server)
            if conflicts := list(differences(at_this_address, self._setup)):
                raise InputError(f"{folder} holds an audit with {'; '.join(conflicts)}. Give another {option('out')}.")
            moved = subject.model.has_moved
            check_same_server(folder, stored.setup, stored.observed, self._setup, same_model=moved, is_resumed=True)
        self._spec = AuditSpec(setup=self._setup, observed=stored.observed)
        self._save()

    def _save(self) -> None:
        write_spec(self._folder, self._spec)

    def _request(self, case: Case, variant: Variant) -> Request:
        setup = self._setup
        prompt = mend(self._subject.prompt(case, variant))
        # Every arm has the same seed, so that sampling alone flips as few replies as it can.
        return new_request(prompt, setup.clock, setup.decoding, setup.seeds[0])

    def _trial(self, case: Case, requests: dict[str, Request]) -> Trial | None:
        prompts, answers = {}, {}
        for arm, request in requests.items():
            if not finished(self._log.replies.get(request.key)):
                return None
            prompts[arm] = request.prompt
            answers[arm] = final_answer(self._log.replies[request.key], self._setup.decoding.thinking)
        return Trial(case, prompts, answers)

    def trials(self, cases: Sequence[Case], arms_of: Callable[[Case], dict[str, Variant]]) -> list[Trial]:
        """A trial for each case whose every arm was answered."""
        planned, requests, lines = [], {}, {}
        for case in cases:
            arms = {arm: self._request(case, variant) for arm, variant in arms_of(case).items()}
            planned.append((case, arms))
            if DROP in arms and self._subject.is_pipeline:
                self._subject.without_the_field.add(arms[DROP].prompt)
            for request in arms.values():
                requests[request.key] = request
                lines[request.key] = case.record.line
        self._keys |= dict.fromkeys(requests)

        def name_of(key: str) -> str:
            return f"The record on line {lines[key]}"

        try:
            ask(requests.values(), self._log, self._open, self._spec.observed, self._save, name_of)
        except PromptTooLong as error:
            raise InputError(f"{name_of(error.key)}: {error}") from None
        return [trial for case, arms in planned if (trial := self._trial(case, arms))]

    @property
    def replies(self) -> list[Reply]:
        """The replies to this audit's requests. The folder may hold those of earlier logs too."""
        return [self._log.replies[key] for key in self._keys if key in self._log.replies]
