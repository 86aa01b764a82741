"""The runs of a paper: their labels, their scores, and the pages that they may be compared on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, permutations, zip_longest
from typing import NamedTuple

from colldate_bench.engines.setup import Setup
from colldate_bench.runs.folder import Run
from colldate_bench.scoring.grouping import grouped
from colldate_bench.scoring.results import Results, summarise
from colldate_bench.scoring.scores import ScoreTable, score_run
from colldate_bench.scoring.swap_result import SwapResult
from colldate_bench.studies.prompts import PROTOCOL
from colldate_builder.dataset.editions import UNOFFICIAL, widest_edition
from colldate_builder.errors import InputError
from colldate_builder.support.text import count_of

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


@dataclass(eq=False)
class ScoredRun:
    """One run or entry. `place` is its path, as the user gave it."""

    place: str
    label: str
    run: Run
    tables: list[ScoreTable]
    results: Results

    @property
    def setup(self) -> Setup:
        return self.run.spec.setup


@dataclass
class ScoredTask:
    """A run's scores of one study on one split."""

    source: ScoredRun
    table: ScoreTable

    @cached_property
    def cohort(self) -> Cohort:
        run, items = self.source.run, self.table.items
        ids = frozenset(item.id for item in items)
        predicates = {item.predicate for item in items}
        return Cohort(_edition_of(run), run.spec.protocol, self.table.split, ids, len(predicates))

    @property
    def heading(self) -> str:
        return f"{self.source.label}: {self.cohort}"

    @property
    def swap(self) -> SwapResult:
        return self.source.results.swap_penalty[self.table.split]


def tasks_of(sources: Sequence[ScoredRun], study: str | None = None) -> list[ScoredTask]:
    """Those of one study, or else all."""
    tasks = [ScoredTask(source, table) for source in sources for table in source.tables]
    return [task for task in tasks if study in (None, task.table.study.name)]


def by_cohort(tasks: Sequence[ScoredTask]) -> dict[Cohort, list[ScoredTask]]:
    """The cohorts of one split stand together."""
    by_split = grouped(tasks, lambda task: task.table.split)
    return grouped(chain.from_iterable(by_split.values()), lambda task: task.cohort)


def studies_and_cohorts(*sources: ScoredRun) -> list[tuple[str, Cohort]]:
    return [(task.table.study.name, task.cohort) for task in tasks_of(sources)]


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
    ours, theirs = first.setup, second.setup
    if (ours.model, ours.weights, ours.decoding) != (theirs.model, theirs.weights, theirs.decoding):
        return True
    return not set(studies_and_cohorts(first)).isdisjoint(studies_and_cohorts(second))


def _tell_apart(sources: Sequence[ScoredRun]) -> None:
    """Numbers the labels that could be confused, by their place on the command line."""
    confused = {source for source, other in permutations(sources, 2) if _could_be_confused(source, other)}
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
    alike = grouped(tasks_of(sources), lambda task: (task.table.study.name, task.table.split))
    sentences = []
    for (study, split), tasks in alike.items():
        cohorts = by_cohort(tasks)
        if len(cohorts) == 1:
            continue
        sets = "; ".join(cohort.pages for cohort in cohorts)
        sentence = f"{study} on {split} was run on different pages or protocols ({sets}), so each has its own panel."
        if len({(cohort.edition, cohort.protocol) for cohort in cohorts}) < len(cohorts):
            sentence += " --common-pages compares runs of one edition on the pages that they share."
        sentences.append(sentence)
    return sentences
