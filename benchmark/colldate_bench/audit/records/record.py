"""One question of a log, with what was retrieved for it."""

from datetime import date
from typing import NamedTuple

from colldate_bench.audit.records.date_fields import DateField
from colldate_bench.audit.records.documents import Document

CALL_BREAK = "\n\f\n"  # Stands between the prompts of a trace that called a model more than once.


class Record(NamedTuple):
    """`dates` has one entry for each document: its date fields by name.

    The answers are `gold` if their key says so. Under a plain `answer`, a log may as well hold the model's reply.
    """

    line: int
    question: str
    asked: date
    documents: list[Document]
    dates: list[dict[str, DateField]]
    answers: tuple[str, ...]
    prompt: str | None
    gold: bool = True
