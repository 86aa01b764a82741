"""One question of a log, with what was retrieved, what was sent and what was answered."""

from datetime import date
from typing import NamedTuple

from colldate_bench.audit.records.date_fields import DateField
from colldate_bench.audit.records.documents import Document
from colldate_bench.engines.conversation import Conversation

NO_QUESTION = "(no question was logged)"


class Record(NamedTuple):
    """`dates` has one entry for each document: its date fields by name.

    `conversation` is what the model was sent, and `reply` the logged answer. `left_out` names the parts of the
    conversation that could not be read, such as an image. The `answers` are `gold` if their key says so: under a
    plain `answer`, a log may as well hold the model's reply.
    """

    line: int
    question: str
    asked: date
    documents: list[Document]
    dates: list[dict[str, DateField]]
    answers: tuple[str, ...]
    gold: bool
    conversation: Conversation | None
    left_out: tuple[str, ...]
    reply: str | None


class Shown(NamedTuple):
    """A document as one request shows it: made from the record's document `origin`, in the place of that at `seat`."""

    seat: int
    origin: int
    document: Document


def as_logged(record: Record) -> list[Shown]:
    return [Shown(at, at, document) for at, document in enumerate(record.documents)]
