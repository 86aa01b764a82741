"""Turns a record's history into at most one item for each fact that changed, by the rules of the wiki path."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property, partial
from itertools import pairwise

from colldate_builder import english
from colldate_builder.facts.aliases import aliases
from colldate_builder.facts.catalogue import Fact
from colldate_builder.funnel import Dropped, Funnel
from colldate_builder.item import Item, Revision, pair_item
from colldate_builder.pairs.candidates import unshared
from colldate_builder.pairs.cues import cue_of
from colldate_builder.pairs.excerpts import check_question
from colldate_builder.pairs.filters import check_dates, check_values
from colldate_builder.pairs.short_names import with_short_names
from colldate_builder.pairs.timeline import Period, Timeline, Witness, first_pair
from colldate_builder.records.expressions import fill
from colldate_builder.records.proofs import Evidence, check_proof
from colldate_builder.records.recipe import Entry, RecordFact, RecordKind, RecordRecipe
from colldate_builder.records.revisions import Content, RecordId, RecordRevision, in_order_of_time, record_histories
from colldate_builder.records.statements import holds_on, span_of, statement, template_values, write_excerpt
from colldate_builder.sources.git import Change
from colldate_builder.sources.page import Window
from colldate_builder.support.draws import shuffle_key

RecordWitness = Witness[RecordRevision]
RecordPeriod = Period[RecordRevision]


def _content(witness: RecordWitness) -> Content:
    assert witness.snapshot.content, "only a revision with a value is a witness"
    return witness.snapshot.content


@dataclass(frozen=True)
class _FactOfRecord:
    """Makes the pairs of one fact of one record.

    `contents` are those of all its revisions, and `answers` counts the answers that any record has given so far.
    """

    recipe: RecordRecipe
    record: RecordId
    name: str
    acquired: date
    contents: list[Content]
    answers: Counter[tuple[str, str, str]]

    @property
    def kind(self) -> RecordKind:
        return self.recipe.records[self.record.kind]

    @property
    def fact(self) -> RecordFact:
        return self.kind.facts[self.name]

    @property
    def predicate(self) -> str:
        return f"{self.record.kind}.{self.name}"

    @cached_property
    def entries_ever(self) -> set[Entry]:
        return {entry for content in self.contents for entry in content.entries.get(self.name, ())}

    def _entry(self, witness: RecordWitness) -> Entry:
        entry = statement(_content(witness), self.name, self.fact, witness.snapshot.question_date).entry
        assert entry
        return entry

    def _aliases(self, witness: RecordWitness) -> tuple[str, ...]:
        value = witness.reading.stated
        spellings = [*aliases(value, self.fact.noun), *self.fact.aliases.get(value.answer, ())]
        if self.fact.unit:
            spellings.append(f"{value.answer} {self.fact.unit}")
        if alias := self._entry(witness).alias:
            spellings += english.name_spellings([alias])
        return english.distinct(spellings)

    def _revision(self, witness: RecordWitness, own: tuple[str, ...], other: tuple[str, ...]) -> Revision:
        saved = witness.snapshot
        text = write_excerpt(_content(witness), self.kind, self.name, saved.question_date, own, other)
        url = self.recipe.url_of(saved.commit, saved.path)
        return Revision(None, saved.timestamp, self.acquired.isoformat(), url, text, text)

    def _title_and_question(self, older: RecordWitness, newer: RecordWitness) -> tuple[str, str]:
        values = template_values(_content(newer), self.kind)
        title = values["title"]
        question = fill(self.fact.question, values | {"label": self.fact.label})
        if not title or not question:
            raise Dropped("no_title")
        # An id can be reused for something else, and nothing else in a record would say so.
        if template_values(_content(older), self.kind)["title"] != title:
            raise Dropped("title_changed")
        return title, question

    def _item(self, later_stay: RecordPeriod, older: RecordWitness, newer: RecordWitness) -> Item:
        self._check(older, newer, later_stay)
        title, question = self._title_and_question(older, newer)
        earlier, later = unshared(self._aliases(older), self._aliases(newer))
        check_question(title, question, earlier, later)
        older_revision = self._revision(older, earlier, later)
        newer_revision = self._revision(newer, later, earlier)
        ordered = self.fact.type == "version" or bool(self.fact.order) or self.fact.mostly_one_way
        item = pair_item(
            revisions=(older_revision, newer_revision),
            aliases=(earlier, later),
            id=f"{self.record.kind}-{shuffle_key(*self.record).hex()[:12]}",
            title=title,
            predicate=self.predicate,
            question=question,
            value_type=self.fact.type,
            style="record",
            cue=cue_of(older_revision.plain, newer_revision.plain, ordered),
        )
        return with_short_names(item) if self.fact.person else item

    def _check_overtaken(self, witness: RecordWitness) -> None:
        """A record can be slow to note a successor that had begun by the question date."""
        own = self._entry(witness)
        began = witness.reading.since.last if witness.reading.since else witness.snapshot.saved.date()
        for entry in self.entries_ever:
            start = span_of(entry.since)
            if start and entry.value != own.value and began < start.first <= witness.snapshot.question_date:
                raise Dropped("term_dates")

    def _check_hindsight(self, witness: RecordWitness) -> None:
        """A record that keeps past terms may since have moved this one, or put another on the question date."""
        if not self.fact.until:
            return
        entries = self.contents[-1].entries.get(self.name, ())
        holding = [entry for entry in entries if holds_on(entry, witness.snapshot.question_date)]
        value = self._entry(witness).value
        if value in [entry.value for entry in holding]:
            return
        was_moved = value in [entry.value for entry in entries]
        if was_moved or any(entry.since or entry.until for entry in holding):
            raise Dropped("corrected_later")

    def _check(self, older: RecordWitness, newer: RecordWitness, later: RecordPeriod) -> None:
        as_on_a_wiki = Fact("{title}", self.fact.type, fields=(self.name,), person=self.fact.person)
        # Without their years, so that a figure which was only rounded or refined is dropped all the same.
        check_values(older.reading._replace(as_of=None), newer.reading._replace(as_of=None), as_on_a_wiki)
        check_dates(older, newer, later, as_on_a_wiki)
        earlier_day, later_day = older.snapshot.question_date, newer.snapshot.question_date
        entries = _content(newer).entries[self.name]
        check_proof(Evidence(self.fact, self._entry(older), self._entry(newer), earlier_day, later_day, entries))
        for witness in (older, newer):
            self._check_overtaken(witness)
            self._check_hindsight(witness)

    def _unless_common(self, item: Item) -> Item:
        """A name that is the later answer again and again tells by itself which revision is newer."""
        if self.fact.most_an_answer:
            answers = [(item.predicate, "earlier", item.earlier_answer), (item.predicate, "later", item.later_answer)]
            if any(self.answers[answer] == self.fact.most_an_answer for answer in answers):
                raise Dropped("common_answer")
            self.answers.update(answers)
        return item

    def _pair(self, short_lived: set[datetime], earlier: RecordPeriod, later: RecordPeriod) -> Item:
        if earlier.began in short_lived or later.began in short_lived:
            raise Dropped("short_lived")
        olders = earlier.witnesses[::-1]
        if self.fact.proof in ("identity", "order", "none") or self.fact.longest_age_days is not None:
            # Nothing dates the value's end, and files go stale. It is surest when it has just been entered.
            olders = earlier.witnesses[:1]
        return self._unless_common(first_pair(olders, later.witnesses, partial(self._item, later)))

    def latest_change(self, title: str, revisions: list[RecordRevision], window: Window, funnel: Funnel) -> Item | None:
        timeline: Timeline[RecordRevision] = Timeline(title, self.predicate, window, funnel)
        for revision in revisions:
            timeline.add(revision, statement(revision.content, self.name, self.fact, revision.question_date).reading)
        timeline.end()
        starts = [period.began for period in timeline.periods]
        short_lived = {start for start, end in pairwise(starts) if (end - start).days < self.fact.shortest_days}
        return timeline.latest_change(partial(self._pair, short_lived))


def record_items(
    changes: Iterable[Change], recipe: RecordRecipe, window: Window, acquired: date, funnel: Funnel
) -> Iterator[Item]:
    """For each fact of each record, the latest change that passes every rule."""
    answers: Counter[tuple[str, str, str]] = Counter()
    for record, history in record_histories(changes, recipe, funnel):
        kind = recipe.records[record.kind]
        revisions = in_order_of_time(record.id, history, window, funnel)
        contents = [revision.content for revision in revisions if revision.content]
        last_title = fill(kind.title, contents[-1].fields) if contents else None
        title = last_title or record.id
        facts = [_FactOfRecord(recipe, record, name, acquired, contents, answers) for name in kind.facts]
        found = (fact.latest_change(title, revisions, window, funnel) for fact in facts)
        yield from funnel.changes_of_page(title, found)
