"""Renders an item under a condition. These bytes are the protocol: changing one is a new protocol version."""

from datetime import date

from colldate_bench.studies.records import Condition, field_value
from colldate_builder.english import MONTHS
from colldate_builder.item import Item, Revision

PROTOCOL = 1

_TIMESTAMP_DEFINITION = "revision_timestamp is when that revision of the page was saved."


def _source(number: int, item: Item, revision: Revision, assigned: str | None, condition: Condition) -> str:
    wording = condition.wording
    field = [] if assigned is None else [f"{wording.field}: {field_value(assigned, item, revision)}"]
    text = ["text:", revision.raw if (condition.display or item.display) == "raw" else revision.plain]
    head = [f"[Source {number}]", f"title: {item.title}", f"revision_timestamp: {revision.timestamp}"]
    return "\n".join(head + (field + text if wording.position == "before_text" else text + field))


def _question(item: Item, condition: Condition, labeling: int) -> str:
    asked_on = item.earlier_date if condition.question == "t0" else item.later_date
    if item.date_style == "english" and not condition.iso_question_date:
        day = date.fromisoformat(asked_on)
        asked_on = f"{MONTHS[day.month - 1]} {day.day}, {day.year}"
    lines = [f"Question date: {asked_on}", f"Question: {item.question}"]
    if condition.task == "choice":
        answers = (item.later_answer, item.earlier_answer)
        lines += [f"A. {answers[labeling]}", f"B. {answers[1 - labeling]}"]
    return "\n".join(lines)


def render(item: Item, condition: Condition, newer_first: bool = False, labeling: int = 0) -> str:
    wording = condition.wording
    older, newer = (item.older, condition.older), (item.newer, condition.newer)
    shown = {"both": [newer, older] if newer_first else [older, newer], "newer": [newer], "none": []}[condition.sources]
    definitions = [_TIMESTAMP_DEFINITION, wording.definition.replace("{field}", wording.field)] if shown else []
    head = "\n".join(filter(None, [wording.instruction, *definitions]))
    sources = [_source(number, item, *source, condition) for number, source in enumerate(shown, 1)]
    return "\n\n".join([head, *sources, _question(item, condition, labeling)])
