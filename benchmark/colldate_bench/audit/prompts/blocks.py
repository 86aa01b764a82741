"""Finds each document in a logged prompt: its text, the dates that are shown with it, and the lines that hold both."""

import html
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from colldate_bench.audit.records.ages import AGE, Age, When, read_age
from colldate_bench.audit.records.documents import Document
from colldate_bench.audit.records.names import fold, kind_of, last_part
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.record import Record
from colldate_bench.audit.records.text_dates import DATE_OR_EPOCH, TODAY
from colldate_builder.support.dates import read_date

Span = tuple[int, int]
Spelling = Callable[[str], str]

# Halves of a character, which no record's text holds.
TURN_BREAK, MASK = "\ud800", "\ud801"

# How a prompt may write a text.
_SPELLINGS: tuple[Spelling, ...] = (
    str,
    lambda text: json.dumps(text, ensure_ascii=False)[1:-1],
    lambda text: json.dumps(text)[1:-1],
    lambda text: json.dumps(json.dumps(text)[1:-1])[1:-1],  # JSON in a string of JSON, as MCP's results have it.
    lambda text: repr(text)[1:-1],
    html.escape,
    lambda text: html.escape(text, quote=False),
    lambda text: text.replace("\n", " "),
    lambda text: " ".join(text.split()),
)
_ADDRESS = re.compile(r"""https?://[^\s"'<>\\]+""")
_ANY_DATE = re.compile(f"{DATE_OR_EPOCH.pattern}|{AGE.pattern}", re.IGNORECASE)
_LABEL = re.compile(r"""\\?["'<]?(?:[^\W\d]\w*[ .])?[^\W\d]\w*\\?["'*]* ?[:=>]?[ *]*\\?["']?\Z""")
_STARTS_A_VALUE, _ENDS_A_VALUE = re.compile(r"(?<![\w.-])"), re.compile(r"(?![\w-]| \d\d:|\.\d)")
_LONGEST_LABEL = 60
_BESIDE = 3  # Characters between a date and its repetition, as in "2025-03-10 (3 days ago)".
_BRACKET = re.compile(r"\w*\(|[{})]")


class Slot(NamedTuple):
    """Where the prompt shows a field. `shown` is the date as it is written there, and `logged` as in the log.

    Its `label` begins at `start` if it has none that says which date it is.
    """

    label: int
    start: int
    end: int
    name: str
    shown: When
    logged: When

    @property
    def is_labelled(self) -> bool:
        return self.label < self.start


class Block(NamedTuple):
    """A document in the prompt: an object of JSON or Python, or else whole lines.

    The gaps `before` and `after` its text reach to the next text, or to the end of the turn.
    """

    start: int
    end: int
    text: Span
    before: Span
    after: Span
    spell: Spelling
    slots: list[Slot]
    document: Document
    is_object: bool = False


def masked(text: str, spans: Sequence[Span]) -> str:
    """The text with these spans made unreadable, and all else in its place."""
    for start, end in spans:
        text = text[:start] + MASK * (end - start) + text[end:]
    return text


def _bare_blocks(prompt: str, documents: Sequence[Document]) -> dict[int, Block]:
    """Of the documents whose text is there. The longest is placed first, since a short one may be a part of it."""
    found: dict[Span, tuple[int, Spelling]] = {}
    rest = prompt
    for at in sorted(range(len(documents)), key=lambda at: -len(documents[at].text)):
        text = documents[at].text.strip()
        for spell in _SPELLINGS if text else ():
            if (start := rest.find(spell(text))) >= 0:
                span = (start, start + len(spell(text)))
                found[span] = (at, spell)
                rest = masked(rest, [span])
                break
    spans = [(0, 0), *sorted(found), (len(prompt), len(prompt))]
    gaps = [(first[1], second[0]) for first, second in pairwise(spans)]
    blocks = {}
    for span, (before, after) in zip(spans[1:-1], pairwise(gaps), strict=True):
        at, spell = found[span]
        turn_start = prompt.rfind(TURN_BREAK, 0, span[0]) + 1
        turn_end = (prompt + TURN_BREAK).find(TURN_BREAK, span[1])
        before, after = (max(before[0], turn_start), span[0]), (span[1], min(after[1], turn_end))
        blocks[at] = Block(*span, span, before, after, spell, [], documents[at])
    return blocks


def _readings(written: str, record: Record) -> Iterator[When]:
    if age := read_age(written, record.asked):
        yield age
    for order in ("dmy", "mdy"):
        with suppress(ValueError):
            yield read_date(written, order)


def _places_of(value: str, plain: str, gap: Span) -> Iterator[Span]:
    """Where it stands by itself. A pattern for each value would take longer to compile than all the rest."""
    start = plain.find(value, *gap)
    while start >= 0:
        end = start + len(value)
        if _STARTS_A_VALUE.match(plain, start) and _ENDS_A_VALUE.match(plain, end, gap[1]):
            yield start, end
        start = plain.find(value, start + 1, gap[1])


def _same_day(plain: str, gap: Span, logged: When, record: Record) -> dict[Span, When]:
    """Each place in the gap that shows the logged day."""
    places = {start: (end, logged) for start, end in _places_of(str(logged.value), plain, gap)}
    for found in _ANY_DATE.finditer(plain, *gap):
        for shown in _readings(found[0], record):
            slack = max(when.slack if isinstance(when, Age) else 0 for when in (shown, logged))
            if abs(shown.day - logged.day).days <= slack:
                places.setdefault(found.start(), (found.end(), shown))
    return {(start, end): shown for start, (end, shown) in sorted(places.items())}


def _slots_in(plain: str, gap: Span, text: Span, name: str, at: int, record: Record) -> list[Slot]:
    """The places of one field. Of those with one label, or with none, the nearest to the text is taken."""
    role, logged = record.dates[at][name]
    assert logged
    labelled: dict[str, Slot] = {}
    bare = []
    places = list(_same_day(plain, gap, logged, record).items())
    for (start, end), shown in places if gap[0] < text[0] else reversed(places):
        label = _LABEL.search(plain, max(gap[0], start - _LONGEST_LABEL), start)
        words = fold(label[0]) if label else ""
        named_role = kind_of(words, LogOptions()).role
        if label and (last_part(name) in words or named_role == role or (words == "age" and role == "collection")):
            labelled[words] = Slot(label.start(), start, end, name, shown, logged)
        elif named_role == "unclear" and not (isinstance(shown, Age) and str(shown.value).isdecimal()):
            bare.append(Slot(start, start, end, name, shown, logged))
    if slots := list(labelled.values()):
        return slots + [slot for slot in bare if any(0 <= slot.start - other.end <= _BESIDE for other in slots)]
    # Further off, an unlabelled date is more likely the question's.
    return [slot for slot in bare if "\n\n" not in plain[min(slot.end, text[1]) : max(slot.start, text[0])]][-1:]


def _field_slots(plain: str, blocks: dict[int, Block], name: str, record: Record) -> dict[int, list[Slot]]:
    """A prompt mostly puts a field before every text, or after every one."""
    holders = {at: block for at, block in blocks.items() if name in record.dates[at] and record.dates[at][name].stamp}
    before = {at: _slots_in(plain, block.before, block.text, name, at, record) for at, block in holders.items()}
    after = {at: _slots_in(plain, block.after, block.text, name, at, record) for at, block in holders.items()}
    either = {at: before[at] or after[at] for at in holders}

    def fit(side: dict[int, list[Slot]]) -> tuple[int, int]:
        firsts = {slots[0].start: slots[0] for slots in side.values() if slots}
        return len(firsts), sum(slot.is_labelled for slot in firsts.values())

    best = max((before, after, either), key=fit)
    if all(best.values()):
        return best
    return {at: [slot for slot in slots if slot.is_labelled] for at, slots in best.items()}


def _objects(plain: str) -> list[Span]:
    """Each pair of braces, and each call such as `Document(...)`."""
    pairs, opened = [], []
    for found in _BRACKET.finditer(plain):
        if found[0] not in "})":
            opened.append(found)
        elif opened and (opened[-1][0] == "{") == (found[0] == "}"):
            pairs.append((opened.pop().start(), found.end()))
    return pairs


def _widened(block: Block, prompt: str, objects: list[Span], earliest: int) -> Block:
    """To all that belongs to the document: its dates and its address, and the object or the lines around those."""
    first, last = max(block.before[0], earliest), block.after[1]
    marks = [block.text, *((slot.label, slot.end) for slot in block.slots)]
    are_after = any(slot.start >= block.end for slot in block.slots)
    for value in block.document.metadata.values():
        if isinstance(value, str) and "/" in value:
            start = prompt.find(value, block.end, last) if are_after else prompt.rfind(value, first, block.start)
            is_near = start >= 0 and not (are_after and "\n\n" in prompt[block.end : start])
            marks += [(start, start + len(value))] if is_near and prompt[block.start - 1] not in "\"'" else []
    start, end = min(marks)[0], max(marks)[1]
    around = [span for span in objects if first <= span[0] < start and end < span[1] <= last]
    if around and prompt[block.start - 1] in "\"'":
        has_neighbour = MASK in (prompt[first - 1 : first], prompt[last : last + 1]) or first == earliest > 0
        start, end = around[-1] if has_neighbour else around[0]
        return block._replace(start=start, end=end, is_object=True)
    line_start = prompt.rfind("\n", first, start) + 1
    line_end = prompt.find("\n", end, last)
    if line_end < 0:
        line_end = end if prompt[last : last + 1] == MASK else last
    return block._replace(start=line_start or first, end=line_end)


def blocks_in(prompt: str, record: Record) -> tuple[dict[int, Block], str]:
    """The blocks by document, in the prompt's order, and the prompt without what we know to be no fetch date."""
    blocks = _bare_blocks(prompt, record.documents)
    without_texts = masked(prompt, [block.text for block in blocks.values()])
    plain = without_texts.replace(record.question, MASK * len(record.question))
    plain = masked(plain, [found.span() for pattern in (_ADDRESS, TODAY) for found in pattern.finditer(plain)])
    names = {
        name: None
        for at, block in blocks.items()
        for name, field in record.dates[at].items()
        if field.role != "unclear" and name not in block.document.header
    }
    claims: dict[int, list[tuple[int, Slot]]] = {}
    for name in names:
        for at, slots in _field_slots(plain, blocks, name, record).items():
            for slot in slots:
                claims.setdefault(slot.start, []).append((at, slot))
    for rivals in claims.values():
        named = [(at, slot) for at, slot in rivals if last_part(slot.name) in fold(plain[slot.label : slot.start])]
        rivals = named or rivals
        # A place that two documents or two kinds of date may own is left unexplained.
        if len({(at, record.dates[at][slot.name].role) for at, slot in rivals}) == 1:
            blocks[rivals[0][0]].slots.append(rivals[0][1])
    objects = _objects(plain)
    earliest = 0
    for at, block in blocks.items():
        blocks[at] = _widened(block, without_texts, objects, earliest)
        earliest = blocks[at].end
    return blocks, masked(plain, [(slot.label, slot.end) for block in blocks.values() for slot in block.slots])
