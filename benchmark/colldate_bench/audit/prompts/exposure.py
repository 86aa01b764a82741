"""Whether a field reaches the prompt. It is `hidden` only where that was shown."""

import re
from collections import Counter
from datetime import date, timedelta
from typing import Literal

from colldate_bench.audit.prompts.template import PromptTemplate
from colldate_bench.audit.records.documents import Document
from colldate_bench.audit.records.names import fold, last_part
from colldate_bench.audit.records.record import Record
from colldate_bench.audit.records.text_dates import DATE_IN_TEXT, DAY_NUMBER, MONTH_NAME, TODAY
from colldate_builder.errors import InputError
from colldate_builder.support.dates import days_meant

Reach = Literal["shown", "hidden", "unknown"]

WORST_FIRST: tuple[Reach, ...] = ("shown", "unknown", "hidden")
_TEMPLATE_PROBES = 20
_OPENING_WORDS = 8
# What a date may have become: a year, an epoch, a day without its year, or an age.
_TRACE_OF_A_DATE = re.compile(
    rf"(?<!\d)(?:(?:19|20)\d\d(?:\d{{4}})?|1\d{{9,12}})(?!\d)|\b\d\d?[/.]\d\d?\b|\b{MONTH_NAME} {DAY_NUMBER}\b"
    rf"|\b{DAY_NUMBER} {MONTH_NAME}|\b(?:ago|yesterday|\d+ ?(?:d|days?|h|hours?|weeks?|months?))\b|: *today\b",
    re.IGNORECASE,
)


def _places(record: Record, key: str) -> list[tuple[int, str]]:
    """Each document that has the field, with the field's name there."""
    documents = enumerate(record.documents)
    return [(at, name) for at, document in documents for name in document.fields if fold(str(name)) == key]


def _by_framework(document: Document, name: str) -> Reach:
    if name in document.header:
        return "shown"
    if document.hidden is None:
        return "unknown"
    return "hidden" if document.excludes(name) else "shown"


def _may_be_in_a_text(record: Record, key: str) -> bool:
    """Whether a document's text names its collection day, where we do not take it for a copy of the field."""
    for at, name in _places(record, key):
        dates = record.dates[at]
        role, stamp = dates.get(name, (None, None))
        body = record.documents[at].body
        if role != "collection" or not stamp or str(stamp.day.year) not in body:
            continue
        is_anothers = any(
            other.role != role and other.stamp and other.stamp.day == stamp.day for other in dates.values()
        )
        if not is_anothers and any(stamp.day in days_meant(written) for written in DATE_IN_TEXT.findall(body)):
            return True
    return False


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.replace("\\n", " ")))


class _LoggedPrompt:
    """What a record's prompt holds beside its documents' texts, its question and today's date."""

    def __init__(self, record: Record, prompt: str) -> None:
        self._record = record
        words = _words(prompt)
        openings = [_words(document.body).split()[:_OPENING_WORDS] for document in record.documents]
        # A log's "prompt" is often just what the user typed.
        self.holds_documents = any(opening and " ".join(opening) in words for opening in openings)
        self._whole = prompt
        for document in record.documents:
            prompt = prompt.replace(document.text.strip(), "")
        self._rest = TODAY.sub("", prompt.replace(record.question, ""))
        self._days = {day for written in DATE_IN_TEXT.findall(self._rest) for day in days_meant(written)}

    def _days_of_other_fields(self, key: str) -> set[date]:
        fields = (field for dates in self._record.dates for field in dates.items())
        return {stamp.day for name, (_, stamp) in fields if stamp and fold(name) != key}

    def _may_hold_another_form(self, key: str, name: str, others: set[date]) -> bool:
        rest = DATE_IN_TEXT.sub(lambda found: "" if days_meant(found[0]) & others else found[0], self._rest)
        for document in self._record.documents:
            for other, value in document.fields.items():
                if fold(str(other)) != key and len(str(value)) > 4 and not isinstance(value, dict):
                    rest = rest.replace(str(value), "")
        return bool(_TRACE_OF_A_DATE.search(rest)) or last_part(name) in fold(rest)

    def reach(self, key: str) -> Reach:
        others = self._days_of_other_fields(key)
        places = _places(self._record, key)
        is_doubtful = False
        for at, name in places:
            document = self._record.documents[at]
            value = str(document.fields[name])
            field = self._record.dates[at].get(name)
            day = field.stamp.day if field and field.stamp else None
            if name in document.header and value in self._whole:
                return "shown"
            if day in self._days or value in self._rest:
                if day not in others:
                    return "shown"
                is_doubtful = True
        if is_doubtful or any(self._may_hold_another_form(key, name, others) for _, name in places[:1]):
            return "unknown"
        return "hidden"


class Exposure:
    """Judges by the user's template, else by a logged prompt, else by what the framework is known to show."""

    def __init__(self, template: PromptTemplate | None) -> None:
        self._template = template
        self._probes: Counter[str] = Counter()
        self._in_template: set[str] = set()
        self._has_shown_text = False
        self._has_had_text = False

    def _moves_the_template(self, template: PromptTemplate, record: Record, key: str) -> bool:
        documents = list(record.documents)
        for at, name in _places(record, key):
            field = record.dates[at].get(name)
            value: object = "0"
            if field and field.stamp:
                # Mirrored in time, so that a template that only sorts by the field is found out too.
                age = min(abs(record.asked - field.stamp.day), timedelta(3650))
                value = field.stamp.on(record.asked + timedelta(400) + age)
            documents[at] = documents[at].changed({name: value})
        before = template.render(record.question, record.asked, record.documents)
        return template.render(record.question, record.asked, documents) != before

    def _by_template(self, template: PromptTemplate, record: Record, key: str) -> Reach:
        if key not in self._in_template:
            self._probes[key] += 1
            # A template may show a field for some documents only, so a collection date is tried on every record.
            roles = {field.role for dates in record.dates for name, field in dates.items() if fold(name) == key}
            is_due = "collection" in roles or self._probes[key] <= _TEMPLATE_PROBES
            if is_due and self._moves_the_template(template, record, key):
                self._in_template.add(key)
        return "shown" if key in self._in_template else "hidden"

    def of(self, record: Record, keys: set[str]) -> dict[str, Reach]:
        """The worst case over the record's documents, for each folded name."""
        reaches = self._outside_the_texts(record, keys)
        for key, reach in reaches.items():
            if reach == "hidden" and _may_be_in_a_text(record, key):
                reaches[key] = "unknown"
        return reaches

    def _outside_the_texts(self, record: Record, keys: set[str]) -> dict[str, Reach]:
        if self._template:
            if not self._has_shown_text and any(document.text for document in record.documents):
                self._has_had_text = True
                self._has_shown_text = self._template.shows_text(record.question, record.asked, record.documents)
            return {key: self._by_template(self._template, record, key) for key in keys}
        if record.prompt and keys and (prompt := _LoggedPrompt(record, record.prompt)).holds_documents:
            return {key: prompt.reach(key) for key in keys}
        if not any(document.header or document.hidden is not None for document in record.documents):
            return dict.fromkeys(keys, "unknown")
        reaches: dict[str, Reach] = {}
        for key in keys:
            found = [_by_framework(record.documents[at], name) for at, name in _places(record, key)]
            reaches[key] = min(found, key=WORST_FIRST.index)
        return reaches

    def check_template(self) -> None:
        """A template that shows no document would hide every date, and prove nothing."""
        if self._template and self._has_had_text and not self._has_shown_text:
            raise InputError(
                f"{self._template.path} rendered no document's text. A document has text, content or page_content, "
                "and its fields are under meta or metadata."
            )
