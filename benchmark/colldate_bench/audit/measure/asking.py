"""Asks the subject about each record under each condition, in a folder that resumes."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from colldate_bench.audit.measure.cases import Answer, Case, Trial
from colldate_bench.audit.measure.subject import Subject
from colldate_bench.audit.measure.swaps import Plan
from colldate_bench.audit.records.privacy import Privacy
from colldate_bench.engines.address import check_same_server
from colldate_bench.engines.protocol import PromptTooLong, Reply, Request
from colldate_bench.engines.setup import Observed, Setup, differences
from colldate_bench.engines.thinking import final_answer
from colldate_bench.runs.asking import ask
from colldate_bench.runs.reply_log import RESPONSES, ReplyLog, finished
from colldate_builder.errors import InputError, option
from colldate_builder.support.files import pretty_json, read_stored, write_atomically

AUDIT = "audit.json"
AUDIT_FORMAT = 1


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


class _PrivateLog(ReplyLog):
    """A reply may quote a document's metadata, which is hidden before the reply is stored."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.privacy_of: dict[str, Privacy] = {}

    def append(self, reply: Reply) -> None:
        if privacy := self.privacy_of.get(reply.key):
            texts = {"text": reply.text, "reasoning": reply.reasoning, "error": reply.error}
            reply = replace(reply, **{name: privacy.hide(text) for name, text in texts.items() if text})
        super().append(reply)


def _check_resumable(folder: Path, stored: AuditSpec, subject: Subject) -> None:
    setup = subject.model.setup
    if stored.setup is None:
        return
    if conflicts := list(differences(replace(stored.setup, server=setup.server), setup)):
        raise InputError(f"{folder} holds an audit with {'; '.join(conflicts)}. Give another {option('out')}.")
    check_same_server(folder, stored.setup, stored.observed, setup, same_model=subject.model.has_moved, is_resumed=True)


class Asker:
    """Opens the model at most once, however many rounds an audit takes."""

    def __init__(self, subject: Subject, folder: Path) -> None:
        self._subject, self._folder = subject, folder
        self._open = cache(subject.model.open)
        self._log = _PrivateLog(folder)
        stored = read_spec(folder) if self._log.replies else AuditSpec()
        _check_resumable(folder, stored, subject)
        if not subject.keeps_its_replies:
            (folder / RESPONSES).unlink(missing_ok=True)
            self._log.replies.clear()
        self._spec = AuditSpec(setup=subject.model.setup, observed=stored.observed)
        self._save()

    def _save(self) -> None:
        write_spec(self._folder, self._spec)

    def _trial(self, case: Case, requests: dict[str, Request]) -> Trial | None:
        answers = {}
        for condition, request in requests.items():
            reply = self._log.replies.get(request.key)
            if reply is None or not finished(reply):
                return None
            answers[condition] = Answer(request.key, final_answer(reply, request.decoding.thinking), reply.outcome)
        return Trial(case, answers)

    def trials(self, cases: Sequence[Case], plan_of: Callable[[Case], Plan]) -> list[Trial]:
        """A trial for each case that was answered under every condition."""
        planned, requests, lines = [], {}, {}
        for case in cases:
            its_requests = {name: self._subject.request(case, shown) for name, shown in plan_of(case).items()}
            planned.append((case, its_requests))
            privacy = Privacy(case.record)
            for request in its_requests.values():
                requests[request.key] = request
                lines[request.key] = case.record.line
                self._log.privacy_of[request.key] = privacy

        def name_of(key: str) -> str:
            return f"The record on line {lines[key]}"

        try:
            ask(requests.values(), self._log, self._open, self._spec.observed, self._save, name_of)
        except PromptTooLong as error:
            raise InputError(f"{name_of(error.key)}: {error}") from None
        return [trial for case, its_requests in planned if (trial := self._trial(case, its_requests))]

    @property
    def replies(self) -> list[Reply]:
        """The replies to this audit's requests. The folder may hold those of earlier logs too."""
        return [self._log.replies[key] for key in self._log.privacy_of if key in self._log.replies]
