"""Reads a log into records. Every format is first made into plain ones, whose keys have the usual names."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Any

from colldate_bench.audit.logs.exchanges import exchange_of, today_in
from colldate_bench.audit.logs.files.kinds import file_rows
from colldate_bench.audit.logs.formats.table import plain_rows
from colldate_bench.audit.logs.messages.transcript import Transcript, reply_in
from colldate_bench.audit.logs.passages import split_passages
from colldate_bench.audit.logs.reading import NOT_UNDERSTOOD, BadRecord, Reading, Rows
from colldate_bench.audit.records.ages import Age
from colldate_bench.audit.records.date_fields import DateField, date_fields, is_empty, stamp_of
from colldate_bench.audit.records.documents import Document, document_list, read_document
from colldate_bench.audit.records.names import PROMPTS, RECORD_DATES, REPLIES, Role, fold, last_part, names_for
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.packed import listed, too_deep, whole_characters
from colldate_bench.audit.records.paths import nested_values, value_at
from colldate_bench.audit.records.record import Record
from colldate_builder.errors import InputError, option
from colldate_builder.support.dates import AmbiguousDate

Log = str | Path | Iterable[Mapping[str, Any]]

_PARTS = ("question_key", "documents_key", "question_date_key", "answer_key")
_NO_DAY = date(1970, 1, 1)


@lru_cache(maxsize=256)
def _usual_keys(keys: tuple[str, ...], options: LogOptions) -> dict[str, list[str]]:
    """For each part of a record, the keys that may hold it, the likeliest first."""
    by_name = {fold(str(key)): key for key in keys}
    wanted = {part: names_for(part, options) for part in _PARTS}
    if not options.question_date and not options.question_date_key:
        wanted["question_date_key"] += RECORD_DATES
    wanted |= {"prompt": PROMPTS, "reply": REPLIES}
    return {part: [by_name[name] for name in names if name in by_name] for part, names in wanted.items()}


class _RecordReader:
    """`lines` holds the record's line, or for a table the line of each document."""

    def __init__(self, raw: Any, name: str, lines: Sequence[int], options: LogOptions, reading: Reading) -> None:
        if not isinstance(raw, dict):
            raise BadRecord(name, lines[0], "a record must be an object with a question and documents")
        self._raw, self._name, self._lines = raw, name, lines
        self._options, self._reading = options, reading
        self._keys = _usual_keys(tuple(raw), options)
        self._at: int | None = None  # The document that is being read.

    def _bad(self, field: str, problem: object) -> BadRecord:
        line, place = self._lines[0], f", field {field!r}"
        if self._at is not None and len(self._lines) > 1:
            line = self._lines[self._at]
        elif self._at is not None:
            place = f", document {self._at + 1}{place}"
        return BadRecord(self._name, line, str(problem), place)

    def _missing(self, part: str) -> BadRecord:
        field = getattr(self._options, part) or part.removesuffix("_key")
        return self._bad(field, f"it is missing or empty; name its key with {option(part)}")

    def _candidates(self, part: str) -> Iterator[tuple[str, Any]]:
        for key in self._keys[part]:
            if self._raw[key] is not None and self._raw[key] != "":
                yield key, self._raw[key]
        if path := getattr(self._options, part):
            if (value := value_at(self._raw, path)) is not None:
                yield path, value
        elif part != "answer_key":
            names = names_for(part, self._options)
            if part == "question_date_key" and not self._options.question_date:
                names += ("timestamp",)
            found = list(nested_values(self._raw, names))
            # Of several lists of documents, the reranked one is what the model gets.
            yield from sorted(found, key=lambda entry: "rerank" not in entry[0].lower())

    def _question(self, sent: Transcript | None) -> str:
        for key, value in self._candidates("question_key"):
            if isinstance(value, str) and value.strip():
                self._reading.keys.setdefault("question", key)
                return value.strip()
        if sent and not self._options.question_key and (question := exchange_of(sent, self._options)["question"]):
            return str(question).strip()
        raise self._missing("question_key")

    def _logged_documents(self, sent: Transcript | None) -> tuple[str, list[Any]]:
        unfit = None
        for key, value in self._candidates("documents_key"):
            logged = document_list(value)
            if logged is None and isinstance(value, str):
                if value.lstrip().startswith(('[{"', "[{'", '["', "['")):
                    raise self._bad(key, "it starts as a list, but is cut off or damaged")
                logged = split_passages(value, self._options)
            if logged is not None:
                self._reading.keys.setdefault("documents", key)
                return key, logged
            unfit = unfit or key
        if unfit:
            raise self._bad(unfit, "it must be a list of documents")
        if sent and not self._options.documents_key and (found := exchange_of(sent, self._options)["documents"]):
            return "prompt", found
        raise self._missing("documents_key")

    def _refusal(self, field: str, error: ValueError) -> InputError:
        problem = self._bad(field, error)
        # Skipping ambiguous dates would silently drop the first twelve days of every month.
        return InputError(str(problem)) if isinstance(error, AmbiguousDate) else problem

    def _unreadable(self, field: str, role: Role, error: ValueError) -> None:
        if role == "collection" or isinstance(error, AmbiguousDate):
            raise self._refusal(field, error)
        self._reading.skip_date(self._bad(field, error))

    def _asked(self, sent: Transcript | None) -> date | None:
        """The day that the model was told comes before the time of logging, and after a key that means no other."""
        key, value = next(
            (entry for entry in self._candidates("question_date_key") if not is_empty(entry[1])), ("", None)
        )
        is_named = self._options.question_date or self._options.question_date_key
        is_time_of_logging = not key or last_part(key) in RECORD_DATES
        if sent and is_time_of_logging and not is_named and (today := today_in(sent.turns)):
            key, value = "prompt", today
        if key:
            self._reading.keys.setdefault("question date", key)
        elif self._options.question_date_key and not self._options.question_date:
            raise self._missing("question_date_key")
        value = value or self._options.question_date
        try:
            return stamp_of(value, self._options).day if value else None
        except ValueError as error:
            raise self._refusal(key, error) from None

    def _dates(self, documents: list[Document], today: date) -> list[dict[str, DateField]]:
        dates = []
        for self._at, document in enumerate(documents):
            dates.append(date_fields(document, self._options, today, self._unreadable))
        self._at = None
        return dates

    def _undated(self, documents: list[Document]) -> tuple[date, list[dict[str, DateField]]]:
        """A question is asked no earlier than its documents were fetched."""
        dates = self._dates(documents, _NO_DAY)
        stamps = [(role, stamp) for fields in dates for role, stamp in fields.values() if stamp]
        self._reading.undated += any(role == "collection" for role, _ in stamps)
        days = [stamp.day for role, stamp in stamps if role == "collection" and not isinstance(stamp, Age)]
        ages = [_NO_DAY - stamp.day for _, stamp in stamps if isinstance(stamp, Age)]
        if not ages:
            return max(days, default=_NO_DAY), dates
        asked = max(days, default=max(_NO_DAY, *(stamp.day for _, stamp in stamps)) + max(ages))
        return asked, self._dates(documents, asked)

    def _answers(self) -> tuple[tuple[str, ...], bool]:
        key, value = next(self._candidates("answer_key"), ("", None))
        if isinstance(value, str) and value.startswith(("['", '["')):
            value = listed(value)
        answers = []
        for answer in value if isinstance(value, list) else [value]:
            if isinstance(answer, dict | list):
                raise self._bad(key, "an answer must be a string or a list of strings")
            is_nan = answer != answer
            if answer is not None and not is_nan and str(answer).strip():
                answers.append(str(answer).strip())
        if answers:
            self._reading.keys.setdefault("answer", key)
        return tuple(answers), bool(self._options.answer_key) or fold(key) != "answer"

    def _sent(self) -> Transcript | None:
        for key in self._keys["prompt"]:
            sent = self._raw[key]
            if not isinstance(sent, Transcript):
                system = self._raw.get("system") or self._raw.get("system_prompt")
                try:
                    sent = Transcript({"system": system, "messages": sent, "tools": self._raw.get("tools")})
                except (AttributeError, LookupError, TypeError):
                    raise self._bad(key, "it holds messages in a form that we do not know") from None
            if sent.turns:
                self._reading.keys.setdefault("prompt", key)
                return sent
        return None

    def _reply(self) -> str | None:
        for key in self._keys["reply"]:
            is_gold = self._options.answer_key == key
            with suppress(AttributeError, LookupError, TypeError):
                if not is_gold and (reply := reply_in(self._raw[key])):
                    return reply
        return None

    def _documents(self, sent: Transcript | None) -> list[Document]:
        key, logged = self._logged_documents(sent)
        documents = []
        for self._at, entry in enumerate(logged):
            try:
                documents.append(read_document(entry, self._options))
            except ValueError as error:
                raise self._bad(key, error) from None
        self._at = None
        return documents

    def read(self) -> Record:
        sent = self._sent()
        question = self._question(sent)
        documents = self._documents(sent)
        if asked := self._asked(sent):
            dates = self._dates(documents, asked)
        else:
            asked, dates = self._undated(documents)
        answers, gold = self._answers()
        conversation, reply = sent.parted() if sent else (None, None)
        left_out = tuple(sent.left_out) if sent else ()
        for name in (*left_out, *self._raw.get(NOT_UNDERSTOOD, ())):
            self._reading.miss(name)
        reply = self._reply() or reply
        return Record(self._lines[0], question, asked, documents, dates, answers, gold, conversation, left_out, reply)


def _given_rows(records: Iterable[Mapping[str, Any]]) -> Rows:
    if isinstance(records, Mapping | bytes) or not isinstance(records, Iterable):
        raise InputError(f"log must be a file's path or a list of records, not a {type(records).__name__}.")
    for at, raw in enumerate(records, 1):
        record = dict(raw) if isinstance(raw, Mapping) else raw
        # Unlike a file's, these records may nest to any depth, or hold themselves.
        yield (at,), copy.deepcopy(record) if too_deep(record) else whole_characters(record)


def read_log(log: Log, options: LogOptions, reading: Reading | None = None) -> Iterator[Record]:
    """One record in memory at a time. Records given from Python are numbered as if they were lines.

    `reading` is told what was recognised and skipped. Without one, a bad record raises `InputError`.
    """
    reading = reading or Reading(strict=True)
    if isinstance(log, str | Path):
        name, rows = str(log), file_rows(Path(log), options, reading)
    else:
        name, rows = "the records", _given_rows(log)
    is_empty_log = True
    for lines, raw in plain_rows(rows, name, options, reading):
        try:
            record = _RecordReader(raw, name, lines, options, reading).read()
        except BadRecord as problem:
            reading.skip(problem)
        else:
            is_empty_log = False
            yield record
    if is_empty_log and reading.skipped:
        first = reading.problems[0]
        raise InputError(f"No record could be read. {name}, line {first.line}, {first.reason}.")
    if is_empty_log:
        raise InputError(f"There are no records in {name}.")
