"""Renders an item under a condition. These bytes are the protocol: changing one is a new protocol version."""

import re
from collections.abc import Sequence
from datetime import date
from functools import partial
from typing import Protocol

from msgspec.structs import replace

from colldate_bench.studies.distractors import mixed
from colldate_bench.studies.filler import surrounded
from colldate_bench.studies.layouts import LAYOUTS
from colldate_bench.studies.records import Condition, eve_of, field_value, is_date
from colldate_bench.studies.template import fill
from colldate_builder.errors import InputError
from colldate_builder.item import Item, Revision
from colldate_builder.prompt import TIMESTAMP_DEFINITION, Source, compose, written_question_date
from colldate_builder.support.date_writing import age, http_date, iso_time, unix_time
from colldate_builder.support.files import check_version
from colldate_builder.training.wordings import UNSEEN_TEMPLATE

PROTOCOL = 2

_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_DATE_FORMS = {"iso_time": iso_time, "http_date": http_date, "unix_time": unix_time}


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


def _written_question_day(item: Item, condition: Condition) -> str:
    day = question_day(item, condition)
    return day if condition.iso_question_date else written_question_date(item, day)


def _choices(item: Item, condition: Condition, labeling: int) -> tuple[str, ...]:
    if condition.task != "choice":
        return ()
    answers = (item.later_answer, item.earlier_answer)
    return answers[labeling], answers[1 - labeling]


def _today(item: Item, condition: Condition) -> date:
    """What an age counts from: the last day that the condition names, which is the same in both arms of a swap."""
    assigned = filter(None, (condition.older, condition.newer))
    days = [field_value(value, item, item.newer) for value in assigned if is_date(value)]
    return date.fromisoformat(max([item.later_date, *days]))


def _in_form(source: Source, item: Item, condition: Condition) -> Source:
    """The source with its date written, and its text surrounded, as the wording says."""
    wording = condition.wording
    if wording.date_form != "iso_day" and source.field_value and _ISO_DAY.fullmatch(source.field_value):
        day = date.fromisoformat(source.field_value)
        is_age = wording.date_form == "age"
        written = age(day, _today(item, condition)) if is_age else _DATE_FORMS[wording.date_form](day)
        source = source._replace(field_value=written)
    if wording.filler_words:
        text = surrounded(source.text, item, wording.filler_words)
        source = source._replace(revision=replace(source.revision, raw=text, plain=text))
    return source


def render(
    item: Item, condition: Condition, newer_first: bool = False, labeling: int = 0, distractors: Sequence[Source] = ()
) -> str:
    wording = condition.wording
    sources = [_in_form(source, item, condition) for source in sources_of(item, condition, newer_first, distractors)]
    definition = wording.definition
    if wording.date_form == "age":
        definition = f"{definition} Today is {_today(item, condition)}.".strip()
    if wording.layout == "unseen":
        return fill(UNSEEN_TEMPLATE, item.question, _written_question_day(item, condition), sources)
    if wording.layout != "text":
        head = [wording.instruction, TIMESTAMP_DEFINITION, definition.replace("{field}", wording.field)]
        question = f"Question date: {_written_question_day(item, condition)}\nQuestion: {item.question}"
        paragraphs = ["\n".join(filter(None, head)), *LAYOUTS[wording.layout](sources, wording.field, question)]
        return "\n\n".join(filter(None, paragraphs))
    return compose(
        item,
        sources,
        question_day(item, condition),
        instruction=wording.instruction,
        definition=definition,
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
    sources = sources_of(item, condition, newer_first, distractors)
    prompt = fill(template, item.question, _written_question_day(item, condition), sources)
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
