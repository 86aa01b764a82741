"""Constructs records with two versions of a source, from logged records that hold one.

They show what the pipeline would do if it retrieved two versions, not what it did.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import msgspec

from colldate_bench.audit.measure.cases import Case
from colldate_bench.audit.measure.measuring import Measurement, Measurer
from colldate_bench.audit.measure.older_versions import older_versions
from colldate_bench.audit.measure.subject import Subject
from colldate_bench.audit.measure.swaps import LOGGED
from colldate_bench.audit.records.date_fields import DateField
from colldate_bench.audit.records.documents import Document
from colldate_bench.audit.records.record import Record, Shown
from colldate_bench.audit.records.sources import resemble, source_of
from colldate_bench.audit.scan.support import support_between
from colldate_bench.audit.scan.versions import collection_dates, conflict_among
from colldate_builder.support.draws import shuffle_key

Origin = Literal["paired", "derived"]

_VERSIONS_KEPT = 16


class Probe(msgspec.Struct, frozen=True):
    """Of the records `tried`, some were `paired` with an older version from another record, and for some one was
    `derived`. All of them are constructed. In the rest, the reply relied on no value that could be changed.
    """

    tried: int
    paired: int
    derived: int
    measured: Measurement | None


class _Dated(NamedTuple):
    document: Document
    dates: dict[str, DateField]


def _dated(record: Record) -> list[int]:
    return [at for at in range(len(record.documents)) if collection_dates(record, at)]


class _Prober:
    def __init__(self, subject: Subject, records: Sequence[Record]) -> None:
        self._subject = subject
        self._options = subject.options
        self.plain = [subject.case_of(record) for record in records]
        self._versions: dict[tuple[str, str], list[_Dated]] = defaultdict(list)
        self.origins: Counter[Origin] = Counter()

    def _source(self, document: Document) -> str:
        source = source_of(document, self._options)
        return source[1] if source else ""

    def find_versions(self, log: Iterable[Record]) -> None:
        """Keeps, from a second pass over the log, other versions of the passages that the records hold."""
        wanted: dict[str, set[str]] = defaultdict(set)
        for record in (case.record for case in self.plain):
            for at in _dated(record):
                wanted[self._source(record.documents[at])].add(record.documents[at].body)
        wanted.pop("", None)
        for record in log:
            for at in _dated(record):
                document = record.documents[at]
                source = self._source(document)
                for passage in wanted.get(source, ()):
                    self._offer(source, passage, _Dated(document, record.dates[at]))

    def _offer(self, source: str, passage: str, other: _Dated) -> None:
        kept = self._versions[source, passage]
        body = other.document.body
        is_new = body != passage and all(body != known.document.body for known in kept)
        if is_new and len(kept) < _VERSIONS_KEPT and resemble(passage, body):
            kept.append(other)

    def _beside(self, plain: Case, at: int, older: _Dated) -> Case | None:
        """None unless the added version is the older. Its place is drawn, since models favour a position."""
        record = plain.record
        document = record.documents[at]
        source = self._source(document)
        # Other chunks of the same fetch must keep the same date.
        chunks = [other for other in _dated(record) if source and self._source(record.documents[other]) == source]
        chunks = [other for other in chunks if collection_dates(record, other) == collection_dates(record, at)]
        added = len(record.documents)
        copy = older.document._replace(hidden=document.hidden)
        record = record._replace(documents=[*record.documents, copy], dates=[*record.dates, older.dates], answers=())
        conflict = conflict_among(record, source, [added, *(chunks or [at])])
        if conflict is None or conflict.versions[0].members != [added]:
            return None
        shown = list(plain.shown)
        place = [each.origin for each in shown].index(at) + shuffle_key(record.question, record.line)[0] % 2
        shown.insert(place, Shown(at, added, copy))
        replay = plain.replay.with_copy(at, added) if plain.replay else None
        case = Case(record, [conflict], shown, replay, constructed=True)
        return case._replace(obstacle=self._subject.obstacle(case))

    def _older_versions(self, plain: Case, reply: str) -> Iterator[tuple[Origin, int, _Dated]]:
        """Those that the reply would differ for. Real ones come first."""
        record = plain.record
        sent = [each.origin for each in plain.shown if collection_dates(record, each.origin)]
        for at in sent:
            document = record.documents[at]
            for other in self._versions.get((self._source(document), document.body), ()):
                if support_between(reply, other.document.body, document.body, record) == "newer":
                    yield "paired", at, other
        for at, document, dates in older_versions(reply, record, sent, self._options):
            yield "derived", at, _Dated(document, dates)

    def case(self, plain: Case, reply: str) -> Case | None:
        """`reply` is what the pipeline says to the record as it was logged."""
        for origin, at, older in self._older_versions(plain, reply):
            if case := self._beside(plain, at, older):
                self.origins[origin] += 1
                return case
        return None


def probe(subject: Subject, measurer: Measurer, records: Sequence[Record], log: Iterable[Record]) -> Probe:
    """`log` is a second pass over the whole log."""
    prober = _Prober(subject, records)
    prober.find_versions(log)
    plain = measurer.ask(prober.plain, lambda case: {LOGGED: case.shown})
    cases = [case for trial in plain if (case := prober.case(trial.case, trial.answers[LOGGED].text))]
    measured = measurer.measure(cases) if cases else None
    return Probe(len(plain), prober.origins["paired"], prober.origins["derived"], measured)
