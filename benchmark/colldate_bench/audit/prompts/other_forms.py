"""Notices a collection date in a form that we cannot change. A swap that misses one would prove nothing."""

import re
from collections import Counter
from collections.abc import Collection

from colldate_bench.audit.prompts.blocks import MASK, Block, Span
from colldate_bench.audit.records.edits import DROPPED
from colldate_bench.audit.records.names import fold, kind_of_field, last_part
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.record import Record
from colldate_bench.audit.records.text_dates import DATE_IN_TEXT, DAY_NUMBER, MONTH_NAME
from colldate_builder.support.dates import days_meant

_OPENING_WORDS = 8
_WORD = re.compile(r"[^\W_]+(?:\.\d+)?")
# A score, an id, or a letter that numbers a document.
_NO_DATE = re.compile(r"\d\.\d+|(?=.*\d)\w{6,}|[a-z]")
# What a date may have become: a year, an epoch, a day without its year, an age, or a word for one.
_TRACE = re.compile(
    rf"(?<![\w.])(?:(?:19|20)\d\d(?:\d{{4}})?|1\d{{9,12}})(?!\d)|\b\d\d?/\d\d?\b|\b\d\d\.\d\d\b"
    rf"|\b{MONTH_NAME} {DAY_NUMBER}\b|\b{DAY_NUMBER} {MONTH_NAME}"
    r"|\b(?:ago|age|yesterday|\d+ ?(?:d|days?|h|hours?|weeks?|months?))\b"
    r"|[\[(:=] *(?:today|fresh|stale|new|live|cached|recent|latest|just)\b|(?-i:\b(?:FRESH|STALE|NEW|LIVE)\b)",
    re.IGNORECASE,
)
_SPEAKS_OF_A_FETCH = re.compile(
    r"\b(?:fetch|crawl|scrap|retriev|index|cach|sync|ingest|access|collect|download)ed\b"
    r"(?! (?:doc|passage|page|chunk|context|source|text|content|result|from|by|via)|\W+(?:true|false))",
    re.IGNORECASE,
)
_NAMES_AN_AGE = re.compile(r"(?:^|[\W_])(?i:age)(?![a-z])|[a-z]Age(?![a-z])|(?i:fresh|stale|recen|since|ago$)")


def _words(text: str) -> list[str]:
    return _WORD.findall(text.replace("\\n", " ").casefold())


def sent_in_part(record: Record, rest: str) -> set[int]:
    """The documents that stand in the rest of the prompt too, shortened or reworded."""
    in_prompt = f" {' '.join(_words(rest))}"
    openings = [" ".join(_words(document.body)[:_OPENING_WORDS]) for document in record.documents]
    return {at for at, opening in enumerate(openings) if opening and f" {opening}" in in_prompt}


def _known_words(record: Record) -> set[str]:
    known = {str(number) for number in range(len(record.documents) + 1)}
    for document, dates in zip(record.documents, record.dates, strict=True):
        fetched = {name: DROPPED for name, field in dates.items() if field.role == "collection"}
        known.update(_words(str(document.changed(fetched, text="").logged)))
    return known


def _beside(block: Block, gap: Span, rest: str, is_shared: bool) -> str:
    """What a gap holds of the block. Unless it is shared with another text, most of it is the prompt's own wording."""
    start, end = gap
    if block.is_object:
        return rest[max(start, block.start) : min(end, block.end)]
    if gap == block.before:
        lines = rest[start : block.start].rpartition("\n\n")[2].split("\n")
        return "\n".join(lines if is_shared else lines[-2:]) + rest[max(start, block.start) : end]
    return rest[start : block.end] + (rest[block.end : end].partition("\n\n")[0] if is_shared else "")


def _has_a_trace(text: str, record: Record, at: int) -> bool:
    dates = record.dates[at]
    for name, value in record.documents[at].fields.items():
        if name in dates and dates[name].role == "collection":
            if name not in record.documents[at].header and last_part(name) in fold(text):
                return True
        elif isinstance(value, str | int) and len(str(value)) > 3:
            text = text.replace(str(value), MASK)
    fields = (field for each in record.dates for field in each.values())
    harmless = {record.asked, *(stamp.day for role, stamp in fields if stamp and role != "collection")}
    text = DATE_IN_TEXT.sub(lambda found: MASK if days_meant(found[0]) & harmless else found[0], text)
    return bool(_TRACE.search(text))


def unexplained_blocks(blocks: dict[int, Block], rest: str, record: Record) -> set[int]:
    """The documents beside which the prompt says something that the log does not, and that may tell their age.

    That is a trace of a date, or in any language a word that stands between two texts and nowhere else.
    """
    gaps = Counter(gap for block in blocks.values() for gap in (block.before, block.after))
    holders = Counter(word for start, end in gaps for word in set(_words(rest[start:end])))
    known = _known_words(record)
    shown = {slot.name for block in blocks.values() for slot in block.slots}
    unexplained = set()
    for at, block in blocks.items():
        fetched = {name for name, field in record.dates[at].items() if field.role == "collection"}
        if (fetched & shown) - {slot.name for slot in block.slots}:  # It is shown for some days only.
            unexplained.add(at)
        for gap in (block.before, block.after):
            is_shared = gaps[gap] > 1
            beside = _beside(block, gap, rest, is_shared)
            strange = [word for word in _words(beside) if holders[word] == 1 and word not in known]
            says_more = not all(map(_NO_DATE.fullmatch, strange)) or _SPEAKS_OF_A_FETCH.search(beside)
            if (says_more and (is_shared or block.is_object)) or _has_a_trace(beside, record, at):
                unexplained.add(at)
    return unexplained


def text_names_its_fetch(record: Record, at: int) -> bool:
    """Whether a document's running text names its collection day, where we do not take it for a copy of the field."""
    stamps = [(role, stamp) for role, stamp in record.dates[at].values() if stamp]
    days = {stamp.day for role, stamp in stamps if role == "collection"}
    days -= {stamp.day for role, stamp in stamps if role != "collection"}
    body = record.documents[at].body
    if not any(str(day.year) in body for day in days):
        return False
    return any(days & days_meant(written) for written in DATE_IN_TEXT.findall(body))


def derived_fields(record: Record, members: Collection[int], options: LogOptions) -> list[str]:
    """The fields, such as `freshness`, that may be worked out from a fetch date and that differ between versions."""
    values: dict[str, set[str]] = {}
    for at in members:
        for name, value in record.documents[at].fields.items():
            is_ignored = kind_of_field(str(name), options).role in (None, "revision", "publication")
            if name not in record.dates[at] and not is_ignored and _NAMES_AN_AGE.search(str(name)):
                values.setdefault(name, set()).add(str(value))
    return [name for name, found in values.items() if len(found) > 1]
