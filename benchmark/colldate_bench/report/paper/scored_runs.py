"""The runs of a paper: their labels, their scores, and the pages that they may be compared on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, zip_longest
from typing import NamedTuple, TypeVar

from colldate_bench.report.wording import count_of
from colldate_bench.runs.folder import Run
from colldate_bench.scoring.results import Results, summarise
from colldate_bench.scoring.scores import ScoreTable, score_run
from colldate_bench.studies.prompts import PROTOCOL
from colldate_builder.dataset.editions import UNOFFICIAL, widest_edition
from colldate_builder.errors import InputError

Rows = TypeVar("Rows")

_USUAL_MODES = ("greedy", "own decoding")


class Cohort(NamedTuple):
    """The pages behind a figure. Only figures of equal cohorts share a panel."""

    edition: str
    protocol: int
    split: str
    ids: frozenset[str]
    predicates: int

    @property
    def pages(self) -> str:
        words = f"{count_of(len(self.ids), 'page')}, edition {self.edition}"
        return words if self.protocol == PROTOCOL else f"{words}, protocol {self.protocol}"

    def __str__(self) -> str:
        return f"{self.split}, {self.pages}"


def _edition_of(run: Run) -> str:
    dataset = run.spec.dataset
    if dataset.edition == UNOFFICIAL:
        return f"{UNOFFICIAL} {dataset.hash[:12]}"
    return widest_edition(dataset.edition)


def by_split(found: Mapping[Cohort, Rows]) -> list[tuple[Cohort, Rows]]:
    """Brings the cohorts of one split together."""
    splits = [cohort.split for cohort in found]
    return sorted(found.items(), key=lambda pair: splits.index(pair[0].split))


@dataclass(eq=False)
class ScoredRun:
    """One run or entry. `place` is its path, as the user gave it."""

    place: str
    label: str
    run: Run
    tables: list[ScoreTable]
    results: Results

    def cohort(self, table: ScoreTable) -> Cohort:
        spec = self.run.spec
        ids = frozenset(item.id for item in table.items)
        predicates = {item.predicate for item in table.items}
        return Cohort(_edition_of(self.run), spec.protocol, table.split, ids, len(predicates))

    def tables_of(self, study: str) -> list[ScoreTable]:
        return [table for table in self.tables if table.study.name == study]


def _on_common_pages(runs: Sequence[Run], scored: list[list[ScoreTable]]) -> list[list[ScoreTable]]:
    """Cuts each study and split down to the pages that every run of it, on its dataset, finished."""
    common: dict[tuple[str, str, str], set[str]] = {}
    for run, tables in zip(runs, scored, strict=True):
        for table in tables:
            ids = {item.id for item in table.items}
            place = (_edition_of(run), table.study.name, table.split)
            common[place] = common.get(place, ids) & ids
    for (_, study, split), ids in common.items():
        if not ids:
            raise InputError(f"The runs of {study} on {split} share no page. Leave out --common-pages.")
    cut = []
    for run, tables in zip(runs, scored, strict=True):
        edition = _edition_of(run)
        cut.append([each.on_pages(common[edition, each.study.name, each.split]) for each in tables])
    return cut


def _short_label(run: Run, results: Results) -> str:
    """The model without its owner or folder, and whatever sets the run apart from a plain one."""
    model = run.spec.setup.model
    name = model.rstrip("/").rpartition("/")[2] or model
    unusual = [words for words in results.mode.split(", ") if words not in _USUAL_MODES]
    return ", ".join([name, *unusual])


def _could_be_confused(first: ScoredRun, second: ScoredRun) -> bool:
    """Two folders of one model may share a label, while they never meet in a panel."""
    if first.label != second.label:
        return False
    ours, theirs = first.run.spec.setup, second.run.spec.setup
    if (ours.model, ours.weights, ours.decoding) != (theirs.model, theirs.weights, theirs.decoding):
        return True
    asked = {(table.study.name, first.cohort(table)) for table in first.tables}
    return any((table.study.name, second.cohort(table)) in asked for table in second.tables)


def _tell_apart(sources: Sequence[ScoredRun]) -> None:
    """Numbers the labels that could be confused, by their place on the command line."""
    confused: set[ScoredRun] = set()
    for pair in combinations(sources, 2):
        if _could_be_confused(*pair):
            confused.update(pair)
    for number, source in enumerate(sources, 1):
        if source in confused:
            source.label += f" (run {number})"


def gather(runs: dict[str, Run], labels: Sequence[str] = (), common_pages: bool = False) -> list[ScoredRun]:
    """Scores the runs, which are keyed by their paths. `labels` name them in order."""
    if labels and len(labels) != len(runs):
        raise InputError(f"Give --label once for each run: {count_of(len(runs), 'time')}, not {len(labels)}.")
    scored = []
    for place, run in runs.items():
        tables = [table for table in score_run(run) if table.items]
        if not tables:
            raise InputError(f"{place} has no finished page. Run the command that made it again.")
        scored.append(tables)
    if common_pages:
        scored = _on_common_pages(list(runs.values()), scored)
    sources = []
    for (place, run), tables, given in zip_longest(runs.items(), scored, labels):
        results = summarise(run, tables)
        label = given or _short_label(run, results)
        if not results.complete:
            label += " (incomplete)"
        sources.append(ScoredRun(place, label, run, tables, results))
    _tell_apart(sources)
    return sources


def mixed_pages(sources: Sequence[ScoredRun]) -> list[str]:
    """A sentence for each study and split that the runs asked on different editions or pages."""
    found: dict[tuple[str, str], dict[Cohort, None]] = {}
    for source in sources:
        for table in source.tables:
            found.setdefault((table.study.name, table.split), {})[source.cohort(table)] = None
    sentences = []
    for (study, split), cohorts in found.items():
        if len(cohorts) == 1:
            continue
        sets = "; ".join(cohort.pages for cohort in cohorts)
        sentence = f"{study} on {split} was run on different pages or protocols ({sets}), so each has its own panel."
        if len({(cohort.edition, cohort.protocol) for cohort in cohorts}) < len(cohorts):
            sentence += " --common-pages compares runs of one edition on the pages that they share."
        sentences.append(sentence)
    return sentences
