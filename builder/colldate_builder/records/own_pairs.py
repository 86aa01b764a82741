"""Turns the rows of a user's table into items, and says why any row breaks the protocol."""

import ast
import re
from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import NamedTuple, cast, get_args

import regex

from colldate_builder.english import distinct
from colldate_builder.errors import InvalidValue, option
from colldate_builder.funnel import Dropped
from colldate_builder.item import Cue, Item, Revision, pair_item, question_date
from colldate_builder.matching import mentions, normalise
from colldate_builder.pairs.cues import cue_of
from colldate_builder.pairs.excerpts import LONGEST_EXCERPT, Excerpt, check_excerpt
from colldate_builder.sources.pair_file import REQUIRED, PairRow, is_blank
from colldate_builder.support.dates import DateOrder, order_shown, read_date
from colldate_builder.support.draws import shuffle_key
from colldate_builder.support.languages import ENGLISH, language_tag
from colldate_builder.support.tables import cell_text
from colldate_builder.support.text import mend

_NO_PREDICATE = "unnamed"
_LONGEST_CELL = 10_000
_ALIAS_SEPARATOR = re.compile(r"[|;\n]")
_VERSION = re.compile(r"v?\d+(\.\d+){2,}|v\d+(\.\d+)*")
# English rules would take 3,1 for 31, and find no Korean word under its particle.
_NOT_ENGLISH = regex.compile(r"\d,\d\d?(?![\d,])|\p{Hangul}")
_EXCERPT_RULES = {
    "excerpt_too_long": "{text} has {length} characters, and the most is {most}",
    "answer_not_shown": "{text} does not show its answer {own!r}; if it is spelt otherwise there, add an alias",
    "other_answer_shown": "{text} also shows the other answer, {other!r} or an alias of it",
}


class Refusal(NamedTuple):
    place: str
    title: str
    rule: str
    reason: str


def _text(cell: object) -> str:
    lines = mend(cell_text(cell)).splitlines()
    return "\n".join(line.rstrip() for line in lines)


def _line(cell: object) -> str:
    return " ".join(_text(cell).split())


def _listed(cell: object) -> Sequence[object]:
    """A real list, one that JSON or Python wrote into a cell, or names between bars or semicolons."""
    if isinstance(cell, list):
        return cell
    text = _text(cell)
    if not (text.startswith("[") and text.endswith("]")):
        return _ALIAS_SEPARATOR.split(text)
    try:
        return list(ast.literal_eval(text))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        raise Dropped("bad_aliases", f"{text!r} is no list; write aliases as one|another") from None


def _aliases(row: PairRow, side: str, language: str) -> tuple[str, ...]:
    answer = _line(row.cells[f"{side}_answer"])
    if not normalise(answer, language):
        raise Dropped("empty_answer", f"{side}_answer {answer!r} holds nothing that can be scored")
    others = _listed(row.cells.get(f"{side}_aliases", []))
    return distinct([answer, *(_line(alias) for alias in others if not is_blank(alias))], language)


def _check_cells(row: PairRow) -> None:
    if row.problem:
        raise Dropped("unreadable_row", row.problem)
    if missing := [column for column in REQUIRED if column not in row.cells]:
        raise Dropped("empty_cell", f"it has no {', '.join(missing)}")
    for column, cell in row.cells.items():
        length = len(str(cell))
        if length > _LONGEST_CELL and not column.endswith("_text"):
            raise Dropped("cell_too_long", f"{column} has {length:,} characters, and the most is {_LONGEST_CELL:,}")


def _check_distinct(earlier: tuple[str, ...], later: tuple[str, ...], language: str) -> None:
    """A reply that is one of an answer's spellings must never count for the other answer too."""
    for aliases, rivals in ((earlier, later), (later, earlier)):
        for alias in aliases:
            if mentions(alias, rivals, aliases, language=language)[0]:
                raise Dropped(
                    "shared_alias",
                    f"the answers cannot be told apart: in the language {language}, "
                    f"{alias!r} counts as both {earlier[0]!r} and {later[0]!r}",
                )


def _check_order(older: Revision, newer: Revision) -> None:
    if newer.timestamp <= older.timestamp:
        raise Dropped("wrong_order", "newer_timestamp is not after older_timestamp")
    if newer.timestamp[:10] > newer.acquired:
        raise Dropped("after_acquisition", f"newer_timestamp is after the acquisition day, {newer.acquired}")
    earlier_day = question_date(older.timestamp).isoformat()
    if earlier_day >= newer.timestamp[:10]:
        raise Dropped(
            "too_close", f"the earlier question is dated {earlier_day}, and the newer text must come after that day"
        )


def _cue(row: PairRow, older: Revision, newer: Revision, answers: tuple[str, str], language: str) -> Cue:
    if "cue" not in row.cells:
        are_numbers = any(normalise(answer, language).isdecimal() for answer in answers)  # 1.000.000 in German.
        are_versions = all(map(_VERSION.fullmatch, answers)) and not are_numbers
        return cue_of(older.plain, newer.plain, are_versions)
    cue = _line(row.cells["cue"]).lower()
    if cue not in get_args(Cue):
        raise Dropped("bad_cue", f"cue is {cue!r}; choose from {', '.join(get_args(Cue))}")
    return cast(Cue, cue)


def _timestamp(cell: object, order: DateOrder) -> str:
    """In the protocol's form, which is UTC."""
    stamp = read_date(_line(cell), order)
    if stamp.unclear_zone:
        raise ValueError(f"it names the zone {stamp.unclear_zone}; write its offset, such as -08:00")
    return f"{datetime.fromtimestamp(stamp.moment, UTC):%Y-%m-%dT%H:%M:%S}Z"


class _Importer(NamedTuple):
    acquired: date
    date_order: DateOrder
    language: str | None

    def _language(self, row: PairRow) -> str:
        if "language" in row.cells:
            try:
                return language_tag(_line(row.cells["language"]))
            except InvalidValue as error:
                raise Dropped("bad_language", str(error)) from None
        if self.language:
            return self.language
        for answer in (_line(row.cells[column]) for column in ("earlier_answer", "later_answer")):
            if _NOT_ENGLISH.search(answer):
                reason = f"English rules would misread {answer!r}; give {option('language')} or a language column"
                raise Dropped("no_language", reason)
        return ENGLISH

    def _revision(
        self, row: PairRow, side: str, own: tuple[str, ...], other: tuple[str, ...], language: str
    ) -> Revision:
        cell = row.cells[f"{side}_timestamp"]
        try:
            timestamp = _timestamp(cell, self.date_order)
        except ValueError as error:
            raise Dropped("bad_timestamp", f"{side}_timestamp {_line(cell)!r}: {error}") from None
        text = _text(row.cells[f"{side}_text"])
        try:
            check_excerpt(Excerpt(text, text), own, other, language)
        except Dropped as dropped:
            facts = {"text": f"{side}_text", "length": len(text), "most": LONGEST_EXCERPT}
            reason = _EXCERPT_RULES[dropped.reason].format(own=own[0], other=other[0], **facts)
            raise Dropped(dropped.reason, reason) from None
        url = _line(row.cells.get(f"{side}_url") or row.cells.get("url", ""))
        return Revision(None, timestamp, self.acquired.isoformat(), url or None, text, text)

    def item(self, row: PairRow) -> Item:
        _check_cells(row)
        language = self._language(row)
        earlier, later = _aliases(row, "earlier", language), _aliases(row, "later", language)
        _check_distinct(earlier, later, language)
        older = self._revision(row, "older", earlier, later, language)
        newer = self._revision(row, "newer", later, earlier, language)
        _check_order(older, newer)
        title = _line(row.cells["title"])
        return pair_item(
            revisions=(older, newer),
            aliases=(earlier, later),
            id=f"pair-{shuffle_key(title).hex()[:12]}",
            title=title,
            predicate=_line(row.cells.get("predicate", _NO_PREDICATE)),
            question=_line(row.cells["question"]),
            style="text",
            cue=_cue(row, older, newer, (earlier[0], later[0]), language),
            language=language,
        )


def import_rows(
    rows: Sequence[PairRow], acquired: date, date_order: DateOrder, language: str | None
) -> tuple[list[Item], list[Refusal]]:
    """`date_order` reads dates such as 03/04/2024; without one the table's other dates must show it.

    `language` is that of the rows that name none.
    """
    times = (row.cells.get(column) for row in rows for column in ("older_timestamp", "newer_timestamp"))
    importer = _Importer(acquired, date_order or order_shown(times), language)
    items = []
    refusals = []
    places: dict[str, str] = {}
    for row in rows:
        try:
            item = importer.item(row)
            if item.title in places:
                raise Dropped("one_item_a_page", f"{places[item.title]} has this title too, and a page gives one item")
            places[item.title] = row.place
            items.append(item)
        except Dropped as dropped:
            title = _line(row.cells.get("title", ""))
            refusals.append(Refusal(row.place, title, dropped.reason, dropped.detail))
    return items, refusals
