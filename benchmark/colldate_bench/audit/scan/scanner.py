"""Counts what a log shows without a model, and draws the records to ask about. It holds one record at a time."""

from collections.abc import Iterable

import msgspec

from colldate_bench.audit.prompts.exposure import WORST_FIRST, Reach, reaches_of
from colldate_bench.audit.prompts.template import PromptTemplate
from colldate_bench.audit.records.names import fold, spellings
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.privacy import Privacy, without_signatures
from colldate_bench.audit.records.record import NO_QUESTION, Record
from colldate_bench.audit.records.sources import source_of
from colldate_bench.audit.scan.sample import Sample
from colldate_bench.audit.scan.support import support_of
from colldate_bench.audit.scan.versions import Conflict, conflicts, fetch_of
from colldate_builder.errors import InputError, option
from colldate_builder.support.text import one_line

_RISKS_LISTED, _STALE_LISTED = 50, 1000
_LONGEST_QUOTE = 300
_MOST_FIELDS = 1000
# A pipeline writes its prompts in one way, so the first records and then a few show where its dates go.
_FIRST_EXAMINED, _THEN_ONE_IN = 100, 500
_WORDS_OF_A_SENTENCE = 5


class FieldReport(msgspec.Struct):
    """`in_prompt` is the worst case over the documents: shown, then unknown, then hidden."""

    name: str
    role: str
    in_prompt: Reach = "hidden"
    documents: int = 0


class Risk(msgspec.Struct, frozen=True):
    line: int
    question: str
    question_date: str
    source: str
    older_collected: str
    newer_collected: str


class StaleAnswer(msgspec.Struct, frozen=True):
    line: int
    question: str
    answer: str
    source: str


class Scan(msgspec.Struct):
    """The counts are of records. `risks` and `stale` list the first of those that are counted.

    In a record `at_risk`, an older version has the collection date nearer the question date. Where no such date
    reaches the prompt, those records are `at_risk_if_ranked` instead. In `only_collection_date`, nothing else says
    which version is newer. `logged_answers` counts the records with an answer and versions in a known order.
    """

    records: int = 0
    frameworks: list[str] = []
    paired_by: list[str] = []
    fields: list[FieldReport] = []
    with_versions: int = 0
    only_collection_date: int = 0
    at_risk: int = 0
    at_risk_if_ranked: int = 0
    risks: list[Risk] = []
    logged_answers: int = 0
    stale_answers: int = 0
    stale: list[StaleAnswer] = []
    doubtful_answers: int = 0
    without_question: int = 0

    @property
    def collection_fields(self) -> list[FieldReport]:
        return [field for field in self.fields if field.role == "collection"]

    @property
    def exposed_fields(self) -> list[str]:
        return [field.name for field in self.collection_fields if field.in_prompt != "hidden"]


def page_of(conflict: Conflict) -> str:
    """For a report. Any parameter of an address may be a signature."""
    return without_signatures(conflict.source).partition("?")[0]


def _is_due(count: int) -> bool:
    return count <= _FIRST_EXAMINED or count % _THEN_ONE_IN == 0


class Scanner:
    """`with_versions` and `unpaired` are fixed draws of up to `sample` records. The second is for a `probe`."""

    def __init__(
        self, options: LogOptions, template: PromptTemplate | None, sample: int = 0, probe: bool = False
    ) -> None:
        self._options, self._template = options, template
        self._fields: dict[str, FieldReport] = {}
        self._has_had_text = self._has_shown_text = False
        self._undecided: list[tuple[Record, list[Conflict]]] = []
        self._answers_examined = 0
        self.with_versions, self.unpaired = Sample(sample), Sample(sample if probe else 0)
        self.scan = Scan()

    def _count_fields(self, record: Record) -> bool:
        """True if one of them is new."""
        known = len(self._fields)
        for dates in record.dates:
            for name in dates:
                if report := self._fields.get(name):
                    report.documents += 1
                elif len(self._fields) < _MOST_FIELDS or dates[name].role == "collection":
                    self._fields[name] = FieldReport(name, dates[name].role, documents=1)
        return len(self._fields) > known

    def _examine(self, record: Record) -> None:
        scan = self.scan
        if self._template and not self._has_shown_text and any(document.text for document in record.documents):
            self._has_had_text = True
            self._has_shown_text = self._template.shows_text(record)
        for name, reach in reaches_of(record, self._template).items():
            if report := self._fields.get(name):
                report.in_prompt = min(report.in_prompt, reach, key=WORST_FIRST.index)
        for document, dates in zip(record.documents, record.dates, strict=True):
            if document.framework not in scan.frameworks:
                scan.frameworks.append(document.framework)
            source = source_of(document, self._options)
            if source and source[0] not in scan.paired_by:
                scan.paired_by.append(source[0])
            for name, field in dates.items():
                if field.role == "collection":  # A header's bare date has a role only where it copies a field.
                    self._fields[name].role = field.role

    def _note_risk(self, record: Record, conflict: Conflict) -> None:
        self.scan.at_risk += 1
        if len(self.scan.risks) < _RISKS_LISTED:
            *older, newest = (version.fetched.day for version in conflict.versions)
            nearest = min(older, key=lambda day: abs(day - record.asked))
            question = Privacy(record).hide(record.question)
            days = (str(nearest), str(newest))
            self.scan.risks.append(Risk(record.line, question, str(record.asked), page_of(conflict), *days))

    def _note_reply(self, reply: str, record: Record, ordered: list[Conflict]) -> None:
        self.scan.logged_answers += 1
        stale = [conflict for conflict in ordered if support_of(reply, [conflict], record) == "older"]
        self.scan.stale_answers += bool(stale)
        if stale and len(self.scan.stale) < _STALE_LISTED:
            privacy = Privacy(record)
            question, answer = (one_line(privacy.hide(text), _LONGEST_QUOTE) for text in (record.question, reply))
            self.scan.stale.append(StaleAnswer(record.line, question, answer, page_of(stale[0])))

    def _note_plain_answer(self, record: Record, ordered: list[Conflict]) -> None:
        """What stands under `answer` is taken for gold, until one of the first reads as a model's reply."""
        if not self.scan.doubtful_answers:
            if self._answers_examined == _FIRST_EXAMINED:
                return
            self._answers_examined += 1
            answer = record.answers[0]
            is_sentence = len(answer.split()) >= _WORDS_OF_A_SENTENCE and answer.endswith(".")
            if not is_sentence and support_of(answer, ordered, record) != "older":
                self._undecided.append((record, ordered))
                return
        for each, its_conflicts in (*self._undecided, (record, ordered)):
            self.scan.doubtful_answers += 1
            if its_conflicts:
                self._note_reply(each.answers[0], each, its_conflicts)
        self._undecided = []

    def _add(self, record: Record) -> None:
        scan = self.scan
        found = conflicts(record, self._options)
        ordered = [conflict for conflict in found if conflict.ordered_by]
        scan.records += 1
        scan.with_versions += bool(found)
        scan.only_collection_date += bool(found and not ordered)
        if self._count_fields(record) or _is_due(scan.with_versions if found else scan.records):
            self._examine(record)
        for conflict in ordered:
            if conflict.at_risk(record.asked):
                self._note_risk(record, conflict)
                break
        if record.reply and ordered:
            self._note_reply(record.reply, record, ordered)
        elif record.answers and not record.gold and not record.reply:
            self._note_plain_answer(record, ordered)
        if record.question == NO_QUESTION:
            scan.without_question += 1
        elif found:
            self.with_versions.offer(record)
        elif self.unpaired.size and any(map(fetch_of, record.dates)):
            self.unpaired.offer(record)

    def _check_options(self) -> None:
        options = self._options
        if self._template and self._has_had_text and not self._has_shown_text:  # It would hide every date too.
            raise InputError(
                f"{self._template.path} rendered no document's text. A document has text, content or page_content, "
                "and its fields are under meta or metadata."
            )
        known = {spelling for name in self._fields for spelling in spellings(name)}
        for name in (*options.collection_field, *options.revision_field, *options.publication_field):
            if fold(name) not in known:
                names = ", ".join(self._fields) or "none"
                raise InputError(f"No document has the field {name!r}. The date fields found are: {names}.")
        if options.group_by and not self.scan.paired_by:
            raise InputError(f"No document has the field {options.group_by!r}, which {option('group_by')} names.")

    def read(self, records: Iterable[Record]) -> Scan:
        for record in records:
            self._add(record)
        self._check_options()
        scan = self.scan
        scan.fields = sorted(self._fields.values(), key=lambda report: fold(report.name))
        if not scan.exposed_fields:
            scan.at_risk_if_ranked, scan.at_risk, scan.risks = scan.at_risk, 0, []
        return scan
