"""Reads one typed value from a field's rendered lines, or drops it with a reason. It never guesses."""

import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import Literal

import msgspec

from colldate_builder import english
from colldate_builder.funnel import Dropped
from colldate_builder.matching import normalise
from colldate_builder.wikitext.rendering import LINK, visible
from colldate_builder.wikitext.templates import LINK_END, LINK_START, RED

ValueType = Literal["entity", "number", "amount", "rank", "version"]


class Value(msgspec.Struct, frozen=True):
    """`size` orders numbers and versions; `unit` must agree within a pair; `note` is the text around the answer."""

    type: ValueType
    answer: str
    size: tuple[Decimal, ...] = ()
    unit: str = ""
    target: str = ""
    note: str = ""


_PLACEHOLDER = re.compile(
    r"(?i)^\W*(vacant|vacancy|tb[adc]|to be \w+|n/?a|none|unknown|undisclosed|classified|free agent|unattached|retired"
    r"|various|multiple|several|see\b|list\b|disputed|position \w+|abolished|not \w+|pending)\b"
    r"|^\W*(interim|acting)?\W*$"
)
_NOT_IN_OFFICE = re.compile(
    r"(?i)\b(elect|designate|nominee|incoming|outgoing|former|suspended|effective|until|disputed|emeritus|on leave"
    r"|starting|on loan|de facto|de jure)\b|\b\d{4}\s*[–-]\s*\d{2,4}\b"
)
_NOTE = re.compile(rf"\s*\((?:[^(){LINK_START}]|{LINK_START}[^{LINK_END}]*{LINK_END}|\([^()]*\))*\)?")
_HONORIFIC = (
    r"(?:(?:Sir|Dame|Dr|Prof|Professor|Mr|Mrs|Ms|Hon|The Honou?rable|Rev|Lt|Lieutenant|Gen|General|Général|Adm|Admiral"
    r"|Vice|Rear|Major|Maj|Col|Colonel|Capt|Captain|Judge|Justice|Ambassador|Sheikh)\.? )+"
)
_SERVICE = re.compile(
    r", (?:(?:United States|U\.S\.|Royal|French) [\w ]*(?:Army|Navy|Force)|US[AN]F?|USMC|M\.?D\.?|Ph\.?D\.?)$"
)
_SEVERAL = re.compile(r" and |[&/;:,+]| · | – |\d%")
_NAME_SUFFIX = re.compile(r",? (Jr|Sr|Inc|Ltd|LLC|L\.?P)\.?$")

_FIGURE = r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?|\.\d+"
_POWERS = english.SCALES | english.SHORT_SCALES
_QUANTITY = rf"(?P<figure>{_FIGURE})(?: ?(?P<scale>(?i:{'|'.join(_POWERS)}))\b)?"
_ROUGHLY = r"(?i:(?:c\.|ca\.|circa|approx\.?|approximately|about|around|over|more than|nearly|est\.?|[~≈>+]) ?)?"
_PREFIXES = {symbol.strip(): code for code, (before, _) in english.CURRENCIES.items() for symbol in before}
_SUFFIXES = {word: code for code, (_, after) in english.CURRENCIES.items() for word in after}
_NUMBER = re.compile(rf"{_ROUGHLY}(?P<answer>(?P<sign>[−-])?{_QUANTITY}(?P<percent> ?%)?)\+?(?P<rest>| .*|\(.*)")
_AMOUNT = re.compile(
    rf"{_ROUGHLY}(?P<answer>(?P<sign>[−–-])? ?(?P<before>{'|'.join(map(re.escape, _PREFIXES))})? ?(?P<inner>[−–-])?"
    rf"{_QUANTITY}(?: (?P<after>{'|'.join(_SUFFIXES)})\b)?)\+?(?P<rest>| .*|\(.*)"
)
_DATE_NOTE = re.compile(rf"(?i)\b(as of|in|fy|{'|'.join(english.MONTHS)})\b|\bfy\d+|\b(19|20)\d\d\b|[,.]")
_QUALIFIER = re.compile(
    r"(?i)\b(monthly|daily|weekly|paid|paying|full-time|part-time|fte|shipped|quarter|q[1-4]|h[12])\b"
)
_ORDINAL = re.compile(r"(?<![\w.,])(\d+)(?:st|nd|rd|th)\b")
_VERSION = re.compile(
    r"(?P<answer>(?:(?P<product>[A-Za-z][A-Za-z ]*?) )?v?(?P<digits>\d+(?:\.\d+)*)(?:[-.]?[A-Za-z][\w.]*)?)"
    r"(?P<rest>|,? .*)"
)


def _only_line(lines: Sequence[str]) -> str:
    if not lines or _PLACEHOLDER.search(visible(lines[0])):
        raise Dropped("placeholder")
    if len(lines) > 1:
        raise Dropped("several_values")
    return lines[0]


def split_notes(line: str) -> tuple[str, list[str]]:
    """A line without its bracketed notes, and those notes. Brackets inside a link are part of the link."""
    notes: list[str] = []

    def take(found: re.Match[str]) -> str:
        if found[0].startswith(LINK_START):
            return found[0]
        notes.append(visible(found[0]).removeprefix("(").removesuffix(")"))
        return ""

    return re.sub(f"{LINK.pattern}|{_NOTE.pattern}", take, line).strip(" ,;–—-"), notes


def read_entity(lines: Sequence[str]) -> Value:
    bare, notes = split_notes(_only_line(lines))
    note = "; ".join(notes)
    if _NOT_IN_OFFICE.search(note):
        raise Dropped("not_in_office", note)
    name = _SERVICE.sub("", visible(bare))
    untitled = re.sub(f"^{_HONORIFIC}(?=\\S+ \\S)", "", name)
    links = [(target, label) for target, label in LINK.findall(bare) if label.strip() in (name, untitled)]
    # A linked name is one thing, whatever it contains; "General Motors Company" keeps its first word.
    if links and not (untitled != name and untitled in links[0][0] and name not in links[0][0]):
        untitled = links[0][1].strip()
    elif not links and (_SEVERAL.search(_NAME_SUFFIX.sub("", untitled)) or len(LINK.findall(bare)) > 1):
        raise Dropped("several_values", name)
    if not re.search(r"[^\W\d_]", untitled) or len(untitled.split()) > 8:
        raise Dropped("not_a_name", name)
    target = links[0][0].replace("_", " ") if links else ""
    about_something_else = re.search(r"#|^:|^List of|\bseason\b", target)
    return Value("entity", untitled, target="" if about_something_else else target[:1].upper() + target[1:], note=note)


def _quantity(found: re.Match[str], negative: bool) -> tuple[Decimal]:
    size = Decimal(found["figure"].replace(",", "")).scaleb(_POWERS.get((found["scale"] or "").lower(), 0))
    return (-size if negative else size,)


def _unit(rest: str) -> str:
    """The words after a figure and those that qualify it, so that daily users are not compared with monthly ones."""
    words = _DATE_NOTE.sub("", split_notes(rest)[0]).lower().split()
    if any(re.search(r"\d|^(to|[–-]|lakh|crore)$", word) for word in words):
        raise Dropped("several_values", rest)
    return " ".join(sorted({*words, *(word.lower() for word in _QUALIFIER.findall(rest))}))


def read_number(lines: Sequence[str]) -> Value:
    text = visible(_only_line(lines))
    if not (found := _NUMBER.fullmatch(text)):
        raise Dropped("not_a_number", text)
    unit = "%" if found["percent"] else _unit(found["rest"])
    return Value("number", found["answer"], _quantity(found, bool(found["sign"])), unit, note=found["rest"])


def read_amount(lines: Sequence[str]) -> Value:
    line = _only_line(lines)
    found = _AMOUNT.fullmatch(visible(line))
    if not found or not (currency := _SUFFIXES.get(found["after"]) or _PREFIXES.get(found["before"])):
        raise Dropped("not_an_amount", visible(line))
    negative = bool(found["sign"] or found["inner"])
    if not negative and (RED in line or re.search(r"(?i)\bloss\b", found["rest"])):
        raise Dropped("unclear_sign", visible(line))
    answer = re.sub("[–-] ?|− ", "−", found["answer"].strip())
    return Value("amount", answer, _quantity(found, negative), f"{currency} {_unit(found['rest'])}", note=found["rest"])


def read_rank(lines: Sequence[str]) -> Value:
    line = _only_line(lines)
    bare, notes = split_notes(line)
    text = visible(bare)
    found = list(_ORDINAL.finditer(text)) or list(re.finditer(r"^(?:No\. ?|#)?(\d+)$", text))
    if len(found) != 1:
        raise Dropped("several_values" if found else "not_a_rank", text)
    number = found[0][1]
    targets = [target for target, _ in LINK.findall(bare) if _ORDINAL.search(target)]
    if any(_ORDINAL.findall(target) != [number] for target in targets):
        raise Dropped("link_disagrees", text)
    # What stands before the rank names its league, and ranks in two leagues do not compare.
    league = "" if targets else normalise(text[: found[0].start()])
    return Value("rank", found[0][0], (Decimal(number),), league, "".join(targets[:1]), "; ".join(notes))


def read_version(lines: Sequence[str]) -> Value:
    text = visible(_only_line(lines))
    if not (found := _VERSION.fullmatch(text)) or found["product"] in english.MONTHS:
        raise Dropped("not_a_version", text)
    size = tuple(map(Decimal, re.sub(r"(\.0+)+$", "", found["digits"]).split(".")))
    return Value("version", found["answer"], size, (found["product"] or "").lower())


READERS: dict[ValueType, Callable[[Sequence[str]], Value]] = {
    "entity": read_entity,
    "number": read_number,
    "amount": read_amount,
    "rank": read_rank,
    "version": read_version,
}


def _spellings(value: Value, noun: str) -> Iterator[str]:
    yield value.answer
    if value.type == "entity":
        yield from english.name_spellings(filter(None, (value.answer, value.target)))
    elif value.type == "version":
        version = value.answer.split()[-1].removeprefix("v")
        yield from (version, f"v{version}", f"version {version}")
    elif value.type == "rank":
        number = int(value.size[0])
        for form in english.ordinal_spellings(number):
            yield form
            # "congressional district" gives "8th congressional district" and "8th district".
            yield from (f"{form} {ending}" for ending in dict.fromkeys([noun, *noun.split()[-1:]]) if noun)
        yield from (str(number), f"{noun.split()[-1]} {number}" if noun else f"No. {number}")
        if value.target:
            place = value.target.removesuffix(f" {noun}")
            yield from (value.target, place, *(f"{place} {ending}" for ending in noun.split()[-1:]))
    else:
        size = value.size[0]
        written = re.search(_QUANTITY, value.answer)
        figures = [*([written[0]] if written else []), *english.number_spellings(abs(size))]
        if value.type == "amount":
            yield from english.amount_spellings(figures, value.unit.split()[0], size < 0)
            return
        figures = [f"−{figure}" for figure in figures if figure[0].isdigit()] if size < 0 else figures
        if value.unit == "%":
            yield from (figure + ending for figure in figures if figure[-1].isdigit() for ending in ("%", " percent"))
            return
        yield from figures
        yield from (f"{figures[0]} {word}" for word in [noun] if noun)
        if 0 < size < 1:
            yield f"{size:f}".removeprefix("0")


def aliases(value: Value, noun: str = "") -> tuple[str, ...]:
    """Every spelling that counts as this answer, the answer first. `noun` is what a number counts."""
    return english.distinct(_spellings(value, noun))
