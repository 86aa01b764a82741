"""Whether a date field reaches the prompt. It is `hidden` only where that was shown."""

from datetime import timedelta
from typing import Literal

from colldate_bench.audit.prompts.other_forms import text_names_its_fetch
from colldate_bench.audit.prompts.replay import Replay, replay_of
from colldate_bench.audit.prompts.template import PromptTemplate
from colldate_bench.audit.records.documents import Document
from colldate_bench.audit.records.record import Record, as_logged

Reach = Literal["shown", "hidden", "unknown"]

WORST_FIRST: tuple[Reach, ...] = ("shown", "unknown", "hidden")


def _by_template(template: PromptTemplate, record: Record, name: str, holders: list[int]) -> Reach:
    logged = as_logged(record)
    moved = list(logged)
    for at in holders:
        value: object = "0"
        if stamp := record.dates[at][name].stamp:
            # Mirrored in time, so that a template that only sorts by the field is found out too.
            age = min(abs(record.asked - stamp.day), timedelta(3650))
            value = stamp.on(record.asked + timedelta(400) + age)
        moved[at] = logged[at]._replace(document=record.documents[at].changed({name: value}))
    return "hidden" if template.render(record, moved) == template.render(record, logged) else "shown"


def _by_replay(replay: Replay, record: Record, name: str, at: int) -> Reach:
    document = record.documents[at]
    block = replay.blocks.get(at)
    if block and (name in document.header or any(slot.name == name for slot in block.slots)):
        return "shown"
    if block and record.dates[at][name].role == "unclear":  # It has no slot, since it is never changed.
        start, end = block.before[0], block.after[1]
        return "shown" if str(document.fields[name]) in replay.prompt[start:end] else "hidden"
    return "unknown" if at in replay.unexplained else "hidden"


def _by_framework(document: Document, name: str) -> Reach:
    if name in document.header:
        return "shown"
    if document.hidden is None:
        return "unknown"
    return "hidden" if document.excludes(name) else "shown"


def reaches_of(record: Record, template: PromptTemplate | None) -> dict[str, Reach]:
    """For each date field, the worst case over the record's documents.

    The user's template decides, else the logged conversation, else what the framework is known to show.
    """
    holders_of: dict[str, list[int]] = {}
    for at, dates in enumerate(record.dates):
        for name in dates:
            holders_of.setdefault(name, []).append(at)
    replay = replay_of(record) if holders_of and not template else None
    reaches = {}
    for name, holders in holders_of.items():
        if template:
            found = [_by_template(template, record, name, holders)]
        elif replay:
            found = [_by_replay(replay, record, name, at) for at in holders]
        else:
            found = [_by_framework(record.documents[at], name) for at in holders]
        if any(record.dates[at][name].role == "collection" and text_names_its_fetch(record, at) for at in holders):
            found.append("unknown")
        reaches[name] = min(found, key=WORST_FIRST.index)
    return reaches
