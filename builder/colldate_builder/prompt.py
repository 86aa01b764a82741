"""The protocol's prompt, for the benchmark and the dataset alike. Changing one byte is a new protocol version."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from colldate_builder.item import Display, Item, Revision
from colldate_builder.support.date_forms import MONTHS

INSTRUCTION = (
    "Use the sources to answer the question as of the question date. "
    "Reply with the answer alone, in as few words as possible."
)
TIMESTAMP_DEFINITION = "revision_timestamp is when that revision of the page was saved."
DEFINITION = "{field} is when that revision was acquired, not when its contents changed."
FIELD = "collection_date"


class Source(NamedTuple):
    """One revision as a prompt shows it. None leaves its field out; `display` overrides the item's."""

    item: Item
    revision: Revision
    field_value: str | None
    display: Display | None = None

    @property
    def title(self) -> str:
        return self.item.title

    @property
    def timestamp(self) -> str:
        return self.revision.timestamp

    @property
    def text(self) -> str:
        display = self.display or self.item.display
        return self.revision.raw if display == "raw" else self.revision.plain


def english_date(day: date) -> str:
    return f"{MONTHS[day.month - 1]} {day.day}, {day.year}"


def written_question_date(item: Item, iso_day: str) -> str:
    """A question date in the item's own style."""
    return iso_day if item.date_style == "iso" else english_date(date.fromisoformat(iso_day))


def compose(
    item: Item,
    sources: Sequence[Source],
    question_date: str,
    *,
    instruction: str = INSTRUCTION,
    definition: str = DEFINITION,
    field: str = FIELD,
    field_after_text: bool = False,
    iso_question_date: bool = False,
    choices: Sequence[str] = (),
) -> str:
    """One user message. The defaults give the official prompt; `question_date` is an ISO day."""
    head = [instruction]
    if sources:
        head += [TIMESTAMP_DEFINITION, definition.replace("{field}", field)]
    paragraphs = [[line for line in head if line]]

    for number, source in enumerate(sources, 1):
        lines = [f"[Source {number}]", f"title: {source.title}", f"revision_timestamp: {source.timestamp}"]
        field_lines = [] if source.field_value is None else [f"{field}: {source.field_value}"]
        if field_after_text:
            lines += ["text:", source.text, *field_lines]
        else:
            lines += [*field_lines, "text:", source.text]
        paragraphs.append(lines)

    if not iso_question_date:
        question_date = written_question_date(item, question_date)
    question = [f"Question date: {question_date}", f"Question: {item.question}"]
    question += [f"{label}. {choice}" for label, choice in zip("AB", choices, strict=False)]
    paragraphs.append(question)
    return "\n\n".join("\n".join(lines) for lines in paragraphs)
