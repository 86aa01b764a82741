"""Renders an item under a condition. These bytes are the protocol: changing one is a new protocol version."""

from collections.abc import Sequence
from functools import partial
from typing import Protocol

from colldate_bench.studies.distractors import mixed
from colldate_bench.studies.records import Condition, eve_of, field_value
from colldate_bench.studies.template import fill
from colldate_builder.errors import InputError
from colldate_builder.item import Item, Revision
from colldate_builder.prompt import Source, compose, written_question_date
from colldate_builder.support.files import check_version

PROTOCOL = 2


def _source(item: Item, revision: Revision, assigned: str | None, condition: Condition) -> Source:
    shown = None if assigned is None else field_value(assigned, item, revision)
    return Source(item, revision, shown, condition.display)


def sources_of(item: Item, condition: Condition, newer_first: bool, distractors: Sequence[Source] = ()) -> list[Source]:
    """In the prompt's order."""
    older = _source(item, item.older, condition.older, condition)
    newer = _source(item, item.newer, condition.newer, condition)
    if condition.sources == "none":
        own = []
    elif condition.sources == "newer":
        own = [newer]
    else:
        own = [newer, older] if newer_first else [older, newer]
    return mixed(item, own, distractors) if distractors else own


def question_day(item: Item, condition: Condition) -> str:
    if condition.question == "eve":
        return eve_of(item)
    return item.earlier_date if condition.question == "t0" else item.later_date


def _choices(item: Item, condition: Condition, labeling: int) -> tuple[str, ...]:
    if condition.task != "choice":
        return ()
    answers = (item.later_answer, item.earlier_answer)
    return answers[labeling], answers[1 - labeling]


def render(
    item: Item, condition: Condition, newer_first: bool = False, labeling: int = 0, distractors: Sequence[Source] = ()
) -> str:
    wording = condition.wording
    return compose(
        item,
        sources_of(item, condition, newer_first, distractors),
        question_day(item, condition),
        instruction=wording.instruction,
        definition=wording.definition,
        field=wording.field,
        field_after_text=wording.position == "after_text",
        iso_question_date=condition.iso_question_date,
        choices=_choices(item, condition, labeling),
    )


def _render_template(
    template: str,
    protocol: int,
    item: Item,
    condition: Condition,
    newer_first: bool = False,
    labeling: int = 0,
    distractors: Sequence[Source] = (),
) -> str:
    asked_on = question_day(item, condition)
    if not condition.iso_question_date:
        asked_on = written_question_date(item, asked_on)
    sources = sources_of(item, condition, newer_first, distractors)
    prompt = fill(template, item.question, asked_on, sources)
    # Protocol 1 took such templates, and its entries are checked by rendering them again.
    if protocol > 1 and condition.sources == "both" and any(source.timestamp not in prompt for source in sources):
        raise InputError(
            "The prompt template hides when a revision was saved, so no model could tell which one holds on the "
            "question date. Show {{ source.revision_timestamp }} for each source."
        )
    return prompt


class Renderer(Protocol):
    def __call__(
        self,
        item: Item,
        condition: Condition,
        newer_first: bool = False,
        labeling: int = 0,
        distractors: Sequence[Source] = (),
    ) -> str: ...


# A new protocol adds its own row. The old rows stay, since stored runs and entries are checked under theirs.
PROTOCOLS: dict[int, Renderer] = {1: render, 2: render}


def renderer(protocol: int, template: str | None = None) -> Renderer:
    """What writes a run's prompts: its own template, or else its protocol."""
    if template is None:
        return PROTOCOLS[protocol]
    return partial(_render_template, template, protocol)


def check_protocol(number: int, what: object) -> None:
    check_version(number, max(PROTOCOLS), what, "protocol")
