"""Turns a document's history into items: a sentence that stayed word for word while one figure in it changed."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from functools import cache, partial
from itertools import pairwise
from textwrap import shorten
from typing import NamedTuple

from colldate_builder.facts.readings import Reading
from colldate_builder.facts.values import Value
from colldate_builder.funnel import Dropped, Funnel
from colldate_builder.item import Item, Revision, pair_item
from colldate_builder.matching import mentions
from colldate_builder.pairs.cues import cue_of
from colldate_builder.pairs.excerpts import LONGEST_EXCERPT, Excerpt, check_excerpt, check_question
from colldate_builder.pairs.filters import GREATEST_FACTOR
from colldate_builder.pairs.timeline import ABSENT, Period, Timeline, Witness, first_pair
from colldate_builder.records.expressions import fill
from colldate_builder.records.recipe import ProseRule
from colldate_builder.records.sentences import Gap, gaps_in, without_figures
from colldate_builder.sources.page import Saved, Window
from colldate_builder.support.draws import shuffle_key

_DIGIT = re.compile(r"\d")
_LONGEST_TITLE = 120
_LONGEST_HEADING = 90


class Wording(Saved, frozen=True):
    """One revision of a document. `sections` has, by heading, the blocks of markup that blank lines set apart."""

    revision_id: int | None
    url: str | None
    title: str
    sections: dict[str, tuple[str, ...]]

    def showing(self, excerpt: str, acquired: date) -> Revision:
        return Revision(self.revision_id, self.timestamp, str(acquired), self.url, excerpt, excerpt)


class _Topic(NamedTuple):
    """A sentence with a gap, in one section."""

    heading: str
    frame: str


def _excerpt(gap: Gap, own: Sequence[str], other: Sequence[str], language: str) -> str:
    """The sentence, with the one before and the one after where they fit and do not show the other answer."""
    text = gap.sentences[gap.place]
    check_excerpt(Excerpt(text, text), own, other, language)
    before = gap.sentences[: gap.place][-1:]
    after = gap.sentences[gap.place + 1 :][:1]
    for sentences in ((*before, text, *after), (*before, text), (text, *after)):
        longer = " ".join(sentences)
        _, shows_other = mentions(longer, own, other, language=language)
        if len(longer) <= LONGEST_EXCERPT and not shows_other:
            return longer
    return text


class Document:
    """`name` becomes the predicate, so that intervals resample documents. `paragraphs` reads a block of markup."""

    def __init__(
        self,
        name: str,
        history: Sequence[Wording],
        paragraphs: Callable[[str], Sequence[str]],
        rule: ProseRule,
        funnel: Funnel,
    ) -> None:
        self._name = name
        self._history = history
        self._paragraphs = paragraphs
        self._rule = rule
        self._funnel = funnel
        # Most blocks stay as they are from one revision to the next, and only those with a change are ever read.
        self._gaps = cache(self._read_gaps)

    def _read_gaps(self, blocks: tuple[str, ...]) -> dict[str, list[Gap]]:
        """By frame."""
        gaps = defaultdict(list)
        for block in filter(_DIGIT.search, blocks):
            for paragraph in self._paragraphs(block):
                for gap in gaps_in(paragraph, self._rule):
                    gaps[gap.frame].append(gap)
        return gaps

    def _changed_topics(self) -> set[_Topic]:
        topics = set()
        for older, newer in pairwise(self._history):
            for heading, blocks in newer.sections.items():
                old_blocks = older.sections.get(heading, blocks)
                if old_blocks == blocks:
                    continue
                removed = self._gaps(tuple(set(old_blocks) - set(blocks)))
                added = self._gaps(tuple(set(blocks) - set(old_blocks)))
                for frame in removed.keys() & added.keys():
                    if {gap.size for gap in removed[frame]} != {gap.size for gap in added[frame]}:
                        topics.add(_Topic(heading, frame))
        return topics

    def _gaps_of(self, topic: _Topic, wording: Wording) -> list[Gap]:
        return self._gaps(wording.sections.get(topic.heading, ())).get(topic.frame, [])

    def _periods(self, topic: _Topic, window: Window) -> list[Period[Wording]]:
        timeline: Timeline[Wording] = Timeline(topic.heading, self._name, window, self._funnel)
        for wording in self._history:
            gaps = self._gaps_of(topic, wording)
            if len(gaps) == 1:
                reading = Reading(Value("number", gaps[0].figure, (gaps[0].size,)))
            elif gaps:
                reading = Reading(None, reason="several_values", detail=topic.frame)
            else:
                reading = ABSENT
            timeline.add(wording, reading)
        timeline.end()
        return timeline.periods

    def _check_sizes(self, earlier: Gap, later: Gap) -> None:
        if earlier.size == later.size:
            raise Dropped("same_value")
        if self._rule.direction == "up" and later.size < earlier.size:
            raise Dropped("went_backwards")
        small, large = sorted((earlier.size, later.size))
        if small and large >= GREATEST_FACTOR * small:
            raise Dropped("implausible_jump")

    def _item(self, topic: _Topic, acquired: date, first: Witness[Wording], second: Witness[Wording]) -> Item:
        older, newer = first.snapshot, second.snapshot
        (before,), (after,) = self._gaps_of(topic, older), self._gaps_of(topic, newer)
        self._check_sizes(before, after)
        language = self._rule.language
        earlier, later = (before.figure, before.amount), (after.figure, after.amount)
        title = shorten(newer.title, _LONGEST_TITLE, placeholder=" …")
        if topic.heading:
            title += f", {shorten(topic.heading, _LONGEST_HEADING, placeholder=' …')}"
        question = fill(self._rule.question, {"title": title, "sentence": topic.frame}) or ""
        check_question(title, question, earlier, later, language)

        older_text = _excerpt(before, earlier, later, language)
        newer_text = _excerpt(after, later, earlier, language)
        undated = [without_figures(text, self._rule) for text in (older_text, newer_text)]
        return pair_item(
            revisions=(older.showing(older_text, acquired), newer.showing(newer_text, acquired)),
            aliases=(earlier, later),
            id=f"sentence-{shuffle_key(self._name, topic.heading).hex()[:12]}",
            title=title,
            predicate=self._name,
            question=question,
            value_type="number",
            style="sentence",
            cue=cue_of(undated[0], undated[1], self._rule.direction != "any", older.saved.year),
            language=language,
        )

    def _changes(self, topic: _Topic, window: Window, acquired: date) -> Iterator[Item]:
        for earlier, later in pairwise(self._periods(topic, window)):
            with self._funnel.judging("pair", topic.heading, self._name, topic.frame):
                later.check_begins_in(window)
                yield first_pair(earlier.witnesses[-1:], later.witnesses[:1], partial(self._item, topic, acquired))

    def items(self, window: Window, acquired: date) -> Iterator[Item]:
        """The latest changes: one a section, and each pair of answers once."""
        changes = [item for topic in sorted(self._changed_topics()) for item in self._changes(topic, window, acquired)]
        changes.sort(key=lambda item: (item.later_date, shuffle_key(item.question)), reverse=True)
        kept: list[Item] = []
        for item in changes:
            answers = (item.earlier_answer, item.later_answer)
            if any(item.id == other.id or item.title == other.title for other in kept):
                self._funnel.drop("pair", "later_change_taken", item.title, self._name)
            elif any(answers == (other.earlier_answer, other.later_answer) for other in kept):
                self._funnel.drop("pair", "repeated_change", item.title, self._name)
            elif len(kept) == self._rule.most_a_document:
                self._funnel.drop("pair", "document_full", item.title, self._name)
            else:
                kept.append(item)
        return self._funnel.changes_of_page(self._name, kept)
