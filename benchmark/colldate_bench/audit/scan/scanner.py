"""What a log shows without a model. It is a warning, not a measurement."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import msgspec

from colldate_bench.audit.logs.reading import NO_QUESTION
from colldate_bench.audit.prompts.exposure import WORST_FIRST, Exposure, Reach
from colldate_bench.audit.prompts.replay import Replay, replay_of
from colldate_bench.audit.prompts.template import PromptTemplate
from colldate_bench.audit.records.names import VERSION_NUMBERS, fold, spellings
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.record import Record
from colldate_bench.audit.records.sources import source_of
from colldate_bench.audit.scan.sample import Sample
from colldate_bench.audit.scan.support import support_of
from colldate_bench.audit.scan.versions import Conflict, conflict_among, conflicts
from colldate_builder.errors import InputError, option

RISKS_LISTED = 50
_MOST_FIELDS = 1000
_ANSWERS_EXAMINED = 200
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


class Scan(msgspec.Struct):
    """`at_risk` counts records whose collection date is not known to be hidden; `risks` lists the first of them.

    `doubtful_answers` counts the values under `answer` that read as a model's replies, among the first records.
    """

    records: int = 0
    frameworks: list[str] = []
    paired_by: list[str] = []
    fields: list[FieldReport] = []
    with_versions: int = 0
    only_collection_date: int = 0
    at_risk: int = 0
    risks: list[Risk] = []
    doubtful_answers: int = 0
    without_question: int = 0


class Case(NamedTuple):
    """A record with conflicting versions. It is `gated` if the model can tell their order without collection dates."""

    record: Record
    conflicts: list[Conflict]
    gated: bool
    constructed: bool = False
    replay: Replay | None = None


def _reads_as_a_reply(record: Record, found: list[Conflict]) -> bool:
    answer = record.answers[0]
    is_sentence = len(answer.split()) >= _WORDS_OF_A_SENTENCE and answer.endswith(".")
    ordered = [conflict for conflict in found if conflict.ordered_by]
    return is_sentence or support_of(answer, ordered, record) == "older"


def _case(record: Record, found: list[Conflict], reaches: dict[str, Reach]) -> Case:
    ordered = [conflict for conflict in found if conflict.ordered_by and reaches[conflict.ordered_by] != "hidden"]
    return Case(record, ordered or found, bool(ordered))


def _as_its_prompt_shows(record: Record, reaches: dict[str, Reach]) -> Record:
    """Our default prompt must not show a field that the logged prompt is seen to leave out."""
    hidden = frozenset(key for key, reach in reaches.items() if reach == "hidden")
    if not record.prompt or not hidden:
        return record
    documents = [document._replace(hidden=hidden | (document.hidden or frozenset())) for document in record.documents]
    return record._replace(documents=documents)


class Scanner:
    def __init__(self, options: LogOptions, template: PromptTemplate | None) -> None:
        self._options = options
        self._exposure = Exposure(template)
        self._has_template = template is not None
        self._fields: dict[str, FieldReport] = {}
        self._answers_examined = 0
        self.scan = Scan()

    def _reaches(self, record: Record) -> dict[str, Reach]:
        keys = {fold(name) for dates in record.dates for name in dates}
        for document in record.documents:
            keys.update(key for name in document.metadata if (key := fold(str(name))) in VERSION_NUMBERS)
        return self._exposure.of(record, keys)

    def _note_documents(self, record: Record, reaches: dict[str, Reach]) -> None:
        scan = self.scan
        for document, dates in zip(record.documents, record.dates, strict=True):
            if document.framework not in scan.frameworks:
                scan.frameworks.append(document.framework)
            source = source_of(document, self._options)
            if source and source[0] not in scan.paired_by:
                scan.paired_by.append(source[0])
            for name, field in dates.items():
                key = fold(name)
                report = self._fields.get(key)
                if report is None:
                    if len(self._fields) >= _MOST_FIELDS and field.role != "collection":
                        continue
                    report = self._fields[key] = FieldReport(name, field.role)
                report.documents += 1
                if field.role == "collection":  # A header's bare date has a role only where it copies a field.
                    report.role = field.role
                if report.in_prompt != reaches[key]:
                    report.in_prompt = min(report.in_prompt, reaches[key], key=WORST_FIRST.index)

    def _note_risk(self, record: Record, found: list[Conflict], reaches: dict[str, Reach]) -> None:
        for conflict in found:
            is_exposed = any(reaches[key] != "hidden" for key in conflict.versions[0].collected)
            if not is_exposed or not conflict.at_risk(record.asked):
                continue
            self.scan.at_risk += 1
            if len(self.scan.risks) < RISKS_LISTED:
                *older, newest = (version.day for version in conflict.versions)
                nearest = min(older, key=lambda day: abs(day - record.asked))
                days = map(str, (nearest, newest))
                self.scan.risks.append(Risk(record.line, record.question, str(record.asked), conflict.source, *days))
            return

    def add(self, record: Record) -> Case | None:
        scan = self.scan
        scan.records += 1
        reaches = self._reaches(record)
        self._note_documents(record, reaches)
        found = conflicts(record, self._options, lambda key: reaches[key] != "hidden")
        if record.answers and not record.gold and self._answers_examined < _ANSWERS_EXAMINED:
            self._answers_examined += 1
            scan.doubtful_answers += _reads_as_a_reply(record, found)
        if not found:
            return None
        self._note_risk(record, found, reaches)
        case = _case(record if self._has_template else _as_its_prompt_shows(record, reaches), found, reaches)
        scan.with_versions += 1
        scan.only_collection_date += not case.gated
        return case

    def constructed(self, record: Record, source: str, members: list[int]) -> Case | None:
        """The case of a record that the probe has built, which the scan does not count."""
        reaches = self._reaches(record)
        conflict = conflict_among(record, source, members, lambda key: reaches[key] != "hidden")
        return _case(record, [conflict], reaches)._replace(constructed=True) if conflict else None

    def to_probe(self, record: Record) -> Case:
        """A record without versions. It loses its logged prompt, which will not fit, but hides what that hides."""
        if self._has_template:
            return Case(record, [], False)
        shown = _as_its_prompt_shows(record, self._reaches(record))
        return Case(shown._replace(prompt=None), [], False, replay=replay_of(shown, for_a_probe=True))

    def finish(self) -> Scan:
        self._exposure.check_template()
        options = self._options
        known = {spelling for report in self._fields.values() for spelling in spellings(report.name)}
        for name in (*options.collection_field, *options.revision_field, *options.publication_field):
            if fold(name) not in known:
                names = ", ".join(report.name for report in self._fields.values()) or "none"
                raise InputError(f"No document has the field {name!r}. The date fields found are: {names}.")
        if options.group_by and not self.scan.paired_by:
            raise InputError(f"No document has the field {options.group_by!r}, which {option('group_by')} names.")
        self.scan.fields = sorted(self._fields.values(), key=lambda report: fold(report.name))
        return self.scan

    def read(
        self, records: Iterable[Record], sample: int, unpaired: Callable[[Record], None] | None = None
    ) -> list[Case]:
        """Scans the records, and draws `sample` cases. Those without versions go to `unpaired`."""
        cases = Sample[Case](sample)
        for record in records:
            case = self.add(record)
            if record.question == NO_QUESTION:
                self.scan.without_question += 1
            elif case:
                cases.offer(record, case)
            elif unpaired:
                unpaired(record)
        self.finish()
        return [self._to_ask(case) for case in cases.drawn()]

    def _to_ask(self, case: Case) -> Case:
        record = case.record._replace(answers=()) if self.scan.doubtful_answers else case.record
        return case._replace(record=record, replay=None if self._has_template else replay_of(record))
