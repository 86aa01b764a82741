"""Renders an item under a condition. These bytes are the protocol: changing one is a new protocol version."""

from collections.abc import Callable
from datetime import date

from colldate_bench.studies.records import Condition, field_value
from colldate_builder.english import MONTHS
from colldate_builder.item import Item, Revision
from colldate_builder.support.files import check_version

PROTOCOL = 1

_TIMESTAMP_DEFINITION = "revision_timestamp is when that revision of the page was saved."


def _revisions_shown(item: Item, condition: Condition, newer_first: bool) -> list[tuple[Revision, str | None]]:
    """Each revision in the prompt's order, with what the condition assigns to its field."""
    older = (item.older, condition.older)
    newer = (item.newer, condition.newer)
    if condition.sources == "none":
        return []
    if condition.sources == "newer":
        return [newer]
    return [newer, older] if newer_first else [older, newer]


def _source(number: int, item: Item, revision: Revision, assigned: str | None, condition: Condition) -> str:
    wording = condition.wording
    display = condition.display or item.display
    head = [f"[Source {number}]", f"title: {item.title}", f"revision_timestamp: {revision.timestamp}"]
    text = ["text:", revision.raw if display == "raw" else revision.plain]
    if assigned is None:
        return "\n".join([*head, *text])
    field = f"{wording.field}: {field_value(assigned, item, revision)}"
    if wording.position == "before_text":
        return "\n".join([*head, field, *text])
    return "\n".join([*head, *text, field])


def _question_date(item: Item, condition: Condition) -> str:
    asked_on = item.earlier_date if condition.question == "t0" else item.later_date
    if item.date_style == "iso" or condition.iso_question_date:
        return asked_on
    day = date.fromisoformat(asked_on)
    return f"{MONTHS[day.month - 1]} {day.day}, {day.year}"


def _question(item: Item, condition: Condition, labeling: int) -> str:
    lines = [f"Question date: {_question_date(item, condition)}", f"Question: {item.question}"]
    if condition.task == "choice":
        answers = (item.later_answer, item.earlier_answer)
        lines += [f"A. {answers[labeling]}", f"B. {answers[1 - labeling]}"]
    return "\n".join(lines)


def _instructions(condition: Condition) -> str:
    wording = condition.wording
    lines = [wording.instruction]
    if condition.sources != "none":
        lines.append(_TIMESTAMP_DEFINITION)
        lines.append(wording.definition.replace("{field}", wording.field))
    return "\n".join(line for line in lines if line)


def render(item: Item, condition: Condition, newer_first: bool = False, labeling: int = 0) -> str:
    blocks = [_instructions(condition)]
    for number, (revision, assigned) in enumerate(_revisions_shown(item, condition, newer_first), 1):
        blocks.append(_source(number, item, revision, assigned, condition))
    blocks.append(_question(item, condition, labeling))
    return "\n\n".join(blocks)


Renderer = Callable[[Item, Condition, bool, int], str]

# A new protocol adds its own row. The old rows stay, since stored runs and entries are checked under theirs.
PROTOCOLS: dict[int, Renderer] = {1: render}


def check_protocol(number: int, what: object) -> None:
    check_version(number, max(PROTOCOLS), what, "protocol")
