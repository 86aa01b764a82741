"""What a log shows without a model. It is a warning, not a measurement."""

import heapq
from collections import Counter
from collections.abc import Iterable
from datetime import timedelta
from typing import Literal, NamedTuple

import msgspec

from colldate_bench.audit.keys import LogOptions, fold
from colldate_bench.audit.prompt import PromptTemplate
from colldate_bench.audit.records import Record
from colldate_bench.audit.versions import Conflict, conflicts, source_of
from colldate_builder.errors import InputError
from colldate_builder.support.draws import shuffle_key

Reach = Literal["shown", "hidden", "unknown"]

RISKS_LISTED = 50
_TEMPLATE_PROBES = 20
_MOST_FIELDS = 1000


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
    """`at_risk` counts records whose collection date is not known to be hidden; `risks` lists the first of them."""

    records: int = 0
    frameworks: list[str] = []
    paired_by: list[str] = []
    fields: list[FieldReport] = []
    with_versions: int = 0
    only_collection_date: int = 0
    at_risk: int = 0
    risks: list[Risk] = []


class Case(NamedTuple):
    """A record with conflicting versions. It is `gated` if the model can tell their order without collection dates."""

    record: Record
    conflicts: list[Conflict]
    gated: bool


class Scanner:
    def __init__(self, options: LogOptions, template: PromptTemplate | None) -> None:
        self._options, self._template = options, template
        self._fields: dict[str, FieldReport] = {}
        self._probes: Counter[str] = Counter()
        self._in_template: set[str] = set()
        self.scan = Scan()

    def _reach(self, record: Record, at: int, name: str) -> Reach:
        document, key = record.documents[at], fold(name)
        if key in (document.hidden or ()):
            return "hidden"
        if self._template:
            if key not in self._in_template and self._probes[key] < _TEMPLATE_PROBES:
                self._probes[key] += 1
                stamp = record.dates[at][name].stamp if name in record.dates[at] else None
                other = document.changed({name: stamp.on(stamp.day + timedelta(400)) if stamp else "?"})
                if len({self._template.render("", record.asked, [shown]) for shown in (document, other)}) > 1:
                    self._in_template.add(key)
            return "shown" if key in self._in_template else "hidden"
        if record.prompt is not None:
            return "shown" if str(document.metadata[name]) in record.prompt else "hidden"
        return "unknown" if document.hidden is None else "shown"

    def _note_documents(self, record: Record) -> None:
        for at, document in enumerate(record.documents):
            source = source_of(document, self._options)
            for seen, value in (
                (self.scan.frameworks, document.framework),
                (self.scan.paired_by, source and source[0]),
            ):
                if value and value not in seen:
                    seen.append(value)
            for name, field in record.dates[at].items():
                if fold(name) in self._fields or len(self._fields) < _MOST_FIELDS:
                    report = self._fields.setdefault(fold(name), FieldReport(name, field.role))
                    report.documents += 1
                    reaches = (report.in_prompt, self._reach(record, at, name))
                    report.in_prompt = (
                        "shown" if "shown" in reaches else "unknown" if "unknown" in reaches else "hidden"
                    )

    def add(self, record: Record) -> Case | None:
        def visible(key: str) -> bool:
            places = ((at, name) for at, d in enumerate(record.documents) for name in d.metadata if fold(name) == key)
            return any(self._reach(record, *place) != "hidden" for place in places)

        scan = self.scan
        scan.records += 1
        self._note_documents(record)
        if not (found := conflicts(record, self._options, visible)):
            return None
        ordered = [conflict for conflict in found if conflict.ordered_by and visible(conflict.ordered_by)]
        scan.with_versions += 1
        scan.only_collection_date += not ordered
        risky = (c for c in found if c.at_risk(record.asked) and any(map(visible, c.versions[0].collected)))
        if risk := next(risky, None):
            scan.at_risk += 1
            if len(scan.risks) < RISKS_LISTED:
                older = min((version.day for version in risk.versions[:-1]), key=lambda day: abs(day - record.asked))
                days = map(str, (older, risk.versions[-1].day))
                scan.risks.append(Risk(record.line, record.question, str(record.asked), risk.source, *days))
        return Case(record, ordered or found, bool(ordered))

    def finish(self) -> Scan:
        options = self._options
        for name in (*options.collection_field, *options.revision_field, *options.publication_field):
            if fold(name) not in self._fields:
                known = ", ".join(report.name for report in self._fields.values()) or "none"
                raise InputError(f"No document has the field {name!r}. The date fields found are: {known}.")
        if options.group_by and not self.scan.paired_by:
            raise InputError(f"No document has the field {options.group_by!r}, which --group-by names.")
        self.scan.fields = sorted(self._fields.values(), key=lambda report: fold(report.name))
        return self.scan


def scan_log(
    records: Iterable[Record], options: LogOptions, template: PromptTemplate | None, sample: int
) -> tuple[Scan, list[Case]]:
    """The scan, and a fixed draw of `sample` cases. Memory holds no more than those."""
    scanner = Scanner(options, template)
    cases = filter(None, map(scanner.add, records))
    # nsmallest keeps a bounded heap; with 0 it would not read the log at all.
    drawn = heapq.nsmallest(
        max(sample, 1), cases, key=lambda case: shuffle_key(case.record.question, case.record.asked)
    )
    return scanner.finish(), sorted(drawn[:sample], key=lambda case: case.record.line)
