"""Asks again with the very prompt that was logged, changing only its documents' dates.

That is possible where each document's text, and each date that is shown with it, can be found there beyond doubt.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from colldate_bench.audit.records.date_fields import DateField
from colldate_bench.audit.records.documents import Document
from colldate_bench.audit.records.names import VERSION_NUMBERS, fold, kind_of
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.record import CALL_BREAK, Record
from colldate_bench.audit.records.text_dates import DATE_IN_TEXT, TODAY
from colldate_builder.support.dates import Stamp, read_date

_Span = tuple[int, int]

_LABEL = re.compile(r"""["']?(?:[^\W\d]\w*[ .])?[^\W\d]\w*["'*]* ?[:=]?[ *]*["']?\Z""")
_AFTER_A_VALUE = re.compile(r"""["']?[,;]? ?""")
_LONGEST_LABEL = 60
_GAP = "\0"  # Marks a dropped date until its empty line or brackets are gone too.
_LEFT_BY_A_GAP = re.compile(r"^[ \t*#>-]*\0[.* \t]*\n|[\[(]\0[\])] ?|\0", re.MULTILINE)


class _Slot(NamedTuple):
    """Where the prompt shows a field. `shown` is the date as it is written there, and `logged` as in the log."""

    label: int
    start: int
    end: int
    name: str
    shown: Stamp
    logged: Stamp

    def filled(self, value: object) -> str:
        if str(self.shown.value) == str(self.logged.value):
            return str(value)
        return str(self.shown.on(read_date(value, self.logged.order).day))


class _Block(NamedTuple):
    """A document's lines in the prompt."""

    start: int
    end: int
    text: _Span
    slots: list[_Slot]


class Replay(NamedTuple):
    """`blocks` has one for each document."""

    prompt: str
    question: str
    blocks: list[_Block]

    def with_copy(self, at: int, place: int) -> "Replay":
        """For a record that has gained, at `place`, another version of its document `at`."""
        return self._replace(blocks=[*self.blocks[:place], self.blocks[at], *self.blocks[place:]])

    def _written(self, block: _Block, document: Document) -> str:
        changes = [(*block.text, document.text.strip())]
        fields = document.fields
        for slot in block.slots:
            if slot.name in fields:
                changes.append((slot.start, slot.end, slot.filled(fields[slot.name])))
            elif rest := _AFTER_A_VALUE.match(self.prompt, slot.end):
                changes.append((slot.label, rest.end(), _GAP))
        pieces, position = [], block.start
        for start, end, new in sorted(changes):
            pieces += [self.prompt[position:start], new]
            position = end
        return "".join([*pieces, self.prompt[position : block.end]])

    def render(self, question: str, documents: Sequence[Document]) -> str:
        pieces, position = [], 0
        for block, document in sorted(zip(self.blocks, documents, strict=True), key=lambda pair: pair[0].start):
            is_a_copy = block.start < position
            pieces += ["\n\n" if is_a_copy else self.prompt[position : block.start], self._written(block, document)]
            position = block.end
        prompt = _LEFT_BY_A_GAP.sub("", "".join([*pieces, self.prompt[position:]]))
        before, found, after = prompt.rpartition(self.question)
        return before + question + after if found else prompt


def _text_spans(prompt: str, documents: Sequence[Document]) -> list[_Span] | None:
    """The longest text is placed first, since a short one may be a part of it."""
    spans: dict[int, _Span] = {}
    for at in sorted(range(len(documents)), key=lambda at: -len(documents[at].text)):
        text = documents[at].text.strip()
        start = prompt.find(text)
        while start >= 0 and any(start < end and begin < start + len(text) for begin, end in spans.values()):
            start = prompt.find(text, start + 1)
        if start < 0 or not text:
            return None
        spans[at] = (start, start + len(text))
    return [spans[at] for at in range(len(documents))]


def _shown_dates(prompt: str, gap: _Span, logged: Stamp) -> dict[_Span, Stamp]:
    """Each place in the gap that shows the day, but as today's date."""
    exact = re.compile(rf"(?<!\d){re.escape(str(logged.value))}(?![\dT])")
    places = {found.start(): (found.end(), logged) for found in exact.finditer(prompt, *gap)}
    for found in DATE_IN_TEXT.finditer(prompt, *gap):
        for order in ("dmy", "mdy"):
            with suppress(ValueError):
                if (shown := read_date(found[0], order)).day == logged.day:
                    places.setdefault(found.start(), (found.end(), shown))
    today = {found.start("day") for found in TODAY.finditer(prompt, *gap)}
    return {(start, end): shown for start, (end, shown) in places.items() if start not in today}


def _slot(prompt: str, gap: _Span, name: str, field: DateField, is_shared: bool) -> _Slot | None:
    """If the day is there twice, or `is_shared` with another field, the label must tell."""
    assert field.stamp
    slots, labelled = [], []
    for (start, end), shown in _shown_dates(prompt, gap, field.stamp).items():
        label = _LABEL.search(prompt, max(gap[0], start - _LONGEST_LABEL), start)
        slots.append(_Slot(label.start() if label else start, start, end, name, shown, field.stamp))
        if label and (fold(name) in fold(label[0]) or kind_of(fold(label[0]), LogOptions()).role == field.role):
            labelled.append(slots[-1])
    fitting = labelled if is_shared or len(slots) > 1 else slots
    return fitting[0] if len(fitting) == 1 else None


def _block(prompt: str, text: _Span, gap: _Span, document: Document, dates: dict[str, DateField]) -> _Block | None:
    days = [field.stamp.day for field in dates.values() if field.stamp]
    slots = []
    for name, field in dates.items():
        is_hidden = fold(name) in (document.hidden or ()) or document.excludes(name)
        if field.stamp and field.role != "unclear" and name not in document.header and not is_hidden:
            slot = _slot(prompt, gap, name, field, days.count(field.stamp.day) > 1)
            if slot is None:
                return None
            slots.append(slot)
    if len({slot.start for slot in slots}) < len(slots):
        return None
    # The lines that hold its dates or its address belong to the document.
    values = [value for value in document.metadata.values() if isinstance(value, str) and "/" in value]
    marks = [found for value in values if (found := prompt.rfind(value, *gap)) >= 0]
    marks += [slot.start for slot in slots]
    start, end = text
    if marks and gap[0] < start:
        start = max(gap[0], prompt.rfind("\n", 0, min(marks)) + 1)
    elif marks:
        end = min(gap[1], (prompt + "\n").find("\n", max(marks)))
    return _Block(start, end, text, slots)


def _blocks(prompt: str, record: Record) -> list[_Block] | None:
    """A prompt puts every document's fields before its text, or every one's after it."""
    spans = _text_spans(prompt, record.documents)
    if not spans:
        return None
    neighbours = list(pairwise([(0, 0), *sorted(spans), (len(prompt), len(prompt))]))
    before = {second: (first[1], second[0]) for first, second in neighbours}
    after = {first: (first[1], second[0]) for first, second in neighbours}
    for gaps in (before, after):
        parts = zip(spans, record.documents, record.dates, strict=True)
        blocks = [_block(prompt, span, gaps[span], document, dates) for span, document, dates in parts]
        if all(blocks):
            return list(filter(None, blocks))
    return None


def replay_of(record: Record, for_a_probe: bool = False) -> Replay | None:
    """Fields that the prompt is known to leave out must be among the documents' `hidden` ones."""
    for document in record.documents if for_a_probe else ():
        if any(fold(str(name)) in VERSION_NUMBERS and not document.excludes(name) for name in document.metadata):
            return None  # An added version would show the same number.
    for prompt in (record.prompt or "").split(CALL_BREAK):
        if record.question in prompt and _GAP not in prompt and (blocks := _blocks(prompt, record)):
            fills_its_lines = all(prompt[block.end : block.end + 1] in "\r\n" for block in blocks)
            # A block that is only part of a line, as in a printed list, cannot be copied as it stands.
            return Replay(prompt, record.question, blocks) if fills_its_lines or not for_a_probe else None
    return None
