"""What is audited, a model or a whole pipeline, and how it is shown a record."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal

from msgspec.structs import replace

from colldate_bench.audit.measure.cases import Case, Obstacle
from colldate_bench.audit.measure.targets import FunctionTarget, Pipeline, ServiceTarget, Target, load_function
from colldate_bench.audit.prompts.other_forms import derived_fields, text_names_its_fetch
from colldate_bench.audit.prompts.replay import Replay, replay_of
from colldate_bench.audit.prompts.template import PromptTemplate
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.record import Record, Shown, as_logged
from colldate_bench.audit.scan.versions import Conflict, conflicts, with_copies
from colldate_bench.engines.conversation import Conversation, Turn
from colldate_bench.engines.custom import is_engine
from colldate_bench.engines.protocol import PROTOCOL_1_CAP, Engine, Request, conversation_request
from colldate_bench.engines.registry import open_model
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.engines.setup import Sampling, Setup
from colldate_builder.errors import InputError, option
from colldate_builder.support.text import mend

Audited = str | EngineSettings | Engine | Pipeline | Target
AskedWith = Literal["target", "template", "logged prompt"]

_NEED_OUR_PROMPT = ("no_prompt", "unread_part", "dates_not_in_place")


def _target_of(audited: Audited) -> FunctionTarget | ServiceTarget | None:
    if isinstance(audited, Target):
        if audited.is_service:
            return ServiceTarget(audited)
        return FunctionTarget(load_function(audited.place), audited.place)
    if callable(audited) and not is_engine(audited) and not isinstance(audited, type):
        return FunctionTarget(audited)
    return None


def _lost_its_newest(conflict: Conflict, replay: Replay) -> bool:
    return any(map(replay.was_sent, conflict.older)) and not any(map(replay.was_sent, conflict.newest))


class Subject:
    """Building one checks it, and loads no model. `stored` is the setup of the folder that is resumed."""

    def __init__(
        self,
        audited: Audited,
        options: LogOptions,
        template: PromptTemplate | None = None,
        *,
        sampling: Sampling | None = None,
        name: str | None = None,
        system: str | None = None,
        stored: Setup | None = None,
    ) -> None:
        self.options = options
        self.target = _target_of(audited)
        self.template = None if self.target else template
        self._stand_in = PromptTemplate(options)
        # Nothing tells us when the code behind an address or a module's name has changed.
        self.keeps_its_replies = not isinstance(audited, Target)
        if self.target and system is not None:
            raise InputError(f"A target writes its own prompt, so {option('system')} cannot reach it.")
        if isinstance(audited, Target):
            name = self.target.name if isinstance(self.target, ServiceTarget) else audited.place
        elif self.target:
            name = name or "your function"
        clock = stored.clock if stored else datetime.now(UTC).date().isoformat()
        self.model = open_model(self.target or audited, sampling, clock, name, system=system)  # type: ignore[arg-type]
        # The cap is in every key, so a folder that began under the earlier default goes on under it.
        earlier = replace(self.model.setup.decoding, max_tokens=PROTOCOL_1_CAP)
        if stored and stored.decoding == earlier and not (sampling and sampling.max_tokens):
            self.model = self.model._replace(setup=replace(self.model.setup, decoding=earlier))

    @property
    def asked_with(self) -> AskedWith:
        if self.target:
            return "target"
        return "template" if self.template else "logged prompt"

    def obstacle(self, case: Case) -> Obstacle | None:
        record, replay = case.record, case.replay
        members = [at for conflict in case.conflicts for at in conflict.members]
        if replay and any(_lost_its_newest(conflict, replay) for conflict in case.conflicts):
            return "newest_not_sent"
        if self.asked_with == "logged prompt":
            if replay is None:
                return "no_prompt"
            if record.left_out:
                return "unread_part"
            if replay.unexplained.intersection(members) or not replay.blocks:
                return "dates_not_in_place"
        # A logged prompt shows whether it holds such a field. A template or a target may use any.
        derived = derived_fields(record, members, self.options)
        if replay and not self.template:
            derived = [name for name in derived if replay.shows(name, members)]
        if derived or any(text_names_its_fetch(record, at) for at in members):
            return "other_form"
        return None

    def case_of(self, record: Record) -> Case:
        """Where a record has versions in a known order, its other versions are left alone."""
        record = with_copies(record)
        found = conflicts(record, self.options)
        replay = None if self.target else replay_of(record)
        # What the pipeline kept from its model, we keep from it too.
        shown = [each for each in as_logged(record) if replay is None or replay.was_sent(each.origin)]
        case = Case(record, [conflict for conflict in found if conflict.ordered_by] or found, shown, replay)
        return case._replace(obstacle=self.obstacle(case))

    def _conversation(self, case: Case, shown: Sequence[Shown]) -> Conversation:
        record = case.record
        if self.target:
            arguments = {"question": record.question, "documents": [each.document.logged for each in shown]}
            if self.target.takes_the_date:
                arguments["question_date"] = record.asked.isoformat()
            prompt = json.dumps(arguments, indent=1, ensure_ascii=False, default=str)
        elif case.replay and not self.template and case.obstacle not in _NEED_OUR_PROMPT:
            return case.replay.render(shown)
        else:
            prompt = (self.template or self._stand_in).render(record, shown)
        return Conversation((Turn("user", mend(prompt)),))

    def request(self, case: Case, shown: Sequence[Shown]) -> Request:
        setup = self.model.setup
        turns, tools = self._conversation(case, shown)
        if setup.system and turns[0].role == "system":  # Many models take only one system message.
            turns = (Turn("system", f"{setup.system}\n\n{turns[0].text}"), *turns[1:])
        elif setup.system:
            turns = (Turn("system", setup.system), *turns)
        # Every condition has the same seed, so that sampling alone flips as few replies as it can.
        return conversation_request(Conversation(turns, tools), setup.clock, setup.decoding, setup.seeds[0])
