"""Reads a log into records: a question, its date, its documents and their dates."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from colldate_bench.audit.dates import AmbiguousDate, Stamp, read_date
from colldate_bench.audit.documents import Document, document_list, read_document
from colldate_bench.audit.keys import PROMPTS, RECORD_DATES, LogOptions, Role, flag_for, fold, kind_of, names_for
from colldate_bench.audit.readers.formats import file_records
from colldate_bench.audit.readers.json_log import too_deep, whole_characters
from colldate_builder.errors import InputError

Log = str | Path | Iterable[Mapping[str, Any]]

_EMPTY = {"", "none", "null", "nan", "nat", "n/a", "na", "unknown", "-"}


class DateField(NamedTuple):
    """`stamp` is None only for an ambiguous date in a field that the audit does not use."""

    role: Role
    stamp: Stamp | None


class Record(NamedTuple):
    """`dates` has one entry for each document: its date fields by name."""

    line: int
    question: str
    asked: date
    documents: list[Document]
    dates: list[dict[str, DateField]]
    answers: tuple[str, ...]
    prompt: str | None


def _is_empty(value: object) -> bool:
    return not isinstance(value, dict | list) and str(value).strip().lower() in _EMPTY


def _bad(place: str, field: str, problem: object) -> InputError:
    return InputError(f"{place}, field {field!r}: {problem}.")


def _date(value: object, options: LogOptions, place: str, field: str) -> Stamp:
    try:
        return read_date(value if isinstance(value, str | int | float) else str(value), options.date_order)
    except ValueError as error:
        raise _bad(place, field, f"cannot read {str(value)[:60]!r} as a date: {error}") from None


def _date_fields(document: Document, options: LogOptions, place: str) -> dict[str, DateField]:
    fields = {}
    for name, value in document.metadata.items():
        role, certain, takes_epochs = kind_of(fold(name), options)
        if role is None or _is_empty(value):
            continue
        if not certain:
            text = str(value) if isinstance(value, str | int | float) else ""
            if (
                len(text) > 60
                or not text
                or (text.replace(".", "", 1).isdecimal() and not (takes_epochs and float(text) > 1e6))
            ):
                continue
            try:
                read_date(value, options.date_order)
            except AmbiguousDate:
                if role == "unclear":
                    fields[name] = DateField(role, None)
                    continue
            except ValueError:
                continue
        fields[name] = DateField(role, _date(value, options, place, name))
    return fields


def _answers(value: object, place: str, field: str) -> tuple[str, ...]:
    listed = [answer for answer in (value if isinstance(value, list) else [value]) if answer is not None]
    if any(isinstance(answer, dict | list) for answer in listed):
        raise _bad(place, field, "an answer must be a string or a list of strings")
    return tuple(text for answer in listed if answer == answer and (text := str(answer).strip()))


def _record(raw: Any, name: str, lines: Sequence[int], options: LogOptions) -> Record:
    """`lines` holds the record's line, or for a table the line of each document."""
    place = f"{name}, line {lines[0]}"
    if not isinstance(raw, dict):
        raise InputError(f"{place}: a record must be an object with a question and documents.")
    keys = {fold(key): key for key, value in raw.items() if value is not None and value != ""}

    def find(what: str, fallbacks: Sequence[str] = ()) -> str | None:
        wanted = (*names_for(what, options), *(() if getattr(options, what) else fallbacks))
        return next((keys[key] for key in wanted if key in keys), None)

    def need(what: str, hint: str = "") -> InputError:
        field = getattr(options, what) or what.removesuffix("_key")
        return _bad(place, field, f"it is missing or empty; name its key with {flag_for(what)}{hint}")

    if not (question := find("question_key")) or not isinstance(raw[question], str):
        raise need("question_key")
    if not (listed := find("documents_key")):
        raise need("documents_key")
    if (logged := document_list(raw[listed])) is None:
        raise _bad(place, listed, "it must be a list of documents")
    dated = find("question_date_key", () if options.question_date else RECORD_DATES)
    if dated and not _is_empty(raw[dated]):
        asked = _date(raw[dated], options, place, dated)
    elif options.question_date:
        asked = _date(options.question_date, options, "the command line", "--question-date")
    else:
        raise need("question_date_key", ", or give --question-date")
    documents, dates = [], []
    for at, entry in enumerate(logged):
        where = f"{name}, line {lines[at]}" if len(lines) > 1 else f"{place}, document {at + 1}"
        try:
            documents.append(read_document(entry, options))
        except ValueError as error:
            raise _bad(where, listed, error) from None
        dates.append(_date_fields(documents[-1], options, where))
    answers = _answers(raw[key], place, key) if (key := find("answer_key")) else ()
    prompt = next((raw[keys[key]] for key in PROMPTS if key in keys), None)
    return Record(lines[0], raw[question].strip(), asked.day, documents, dates, answers, prompt and str(prompt))


def _given_records(records: Iterable[Mapping[str, Any]]) -> Iterator[tuple[Sequence[int], Any]]:
    if isinstance(records, Mapping | bytes) or not isinstance(records, Iterable):
        raise InputError(f"log must be a file's path or a list of records, not a {type(records).__name__}.")
    for at, raw in enumerate(records, 1):
        record = copy.deepcopy(dict(raw) if isinstance(raw, Mapping) else raw)
        # Unlike a file's, these records may nest to any depth, or hold themselves.
        yield (at,), record if too_deep(record) else whole_characters(record)


def read_log(log: Log, options: LogOptions) -> Iterator[Record]:
    """One record in memory at a time. Records given from Python are numbered as if they were lines."""
    if isinstance(log, str | Path):
        name, found = str(log), file_records(Path(log), options)
    else:
        name, found = "the records", _given_records(log)
    empty = True
    for lines, raw in found:
        empty = False
        yield _record(raw, name, lines, options)
    if empty:
        raise InputError(f"There are no records in {name}.")
