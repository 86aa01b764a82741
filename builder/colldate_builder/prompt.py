"""The protocol's prompt, for the benchmark and the dataset alike. Changing one byte is a new protocol version."""

from collections.abc import Sequence
from datetime import date

from colldate_builder.english import MONTHS
from colldate_builder.item import Display, Item, Revision

INSTRUCTION = (
    "Use the sources to answer the question as of the question date. "
    "Reply with the answer alone, in as few words as possible."
)
TIMESTAMP_DEFINITION = "revision_timestamp is when that revision of the page was saved."
DEFINITION = "{field} is when that revision was acquired, not when its contents changed."
FIELD = "collection_date"

Source = tuple[Revision, str | None]  # A revision and the value of its field; None leaves the field out.


def written_question_date(item: Item, iso_day: str) -> str:
    """A question date in the item's own style."""
    if item.date_style == "iso":
        return iso_day
    day = date.fromisoformat(iso_day)
    return f"{MONTHS[day.month - 1]} {day.day}, {day.year}"


def compose(
    item: Item,
    sources: Sequence[Source],
    question_date: str,
    *,
    instruction: str = INSTRUCTION,
    definition: str = DEFINITION,
    field: str = FIELD,
    field_after_text: bool = False,
    display: Display | None = None,
    iso_question_date: bool = False,
    choices: Sequence[str] = (),
) -> str:
    """One user message. The defaults give the official prompt; `question_date` is an ISO day."""
    head = [instruction]
    if sources:
        head += [TIMESTAMP_DEFINITION, definition.replace("{field}", field)]
    paragraphs = [[line for line in head if line]]

    for number, (revision, value) in enumerate(sources, 1):
        lines = [f"[Source {number}]", f"title: {item.title}", f"revision_timestamp: {revision.timestamp}"]
        excerpt = revision.raw if (display or item.display) == "raw" else revision.plain
        field_lines = [] if value is None else [f"{field}: {value}"]
        if field_after_text:
            lines += ["text:", excerpt, *field_lines]
        else:
            lines += [*field_lines, "text:", excerpt]
        paragraphs.append(lines)

    if not iso_question_date:
        question_date = written_question_date(item, question_date)
    question = [f"Question date: {question_date}", f"Question: {item.question}"]
    question += [f"{label}. {choice}" for label, choice in zip("AB", choices, strict=False)]
    paragraphs.append(question)
    return "\n\n".join("\n".join(lines) for lines in paragraphs)
