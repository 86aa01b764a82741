"""The paired difference of two runs' effects."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import asdict

from colldate_bench.runs.folder import Run
from colldate_bench.scoring.results import BY_SELECTION, ContrastResult, with_holm
from colldate_bench.scoring.scores import ByPage, ScoreTable, clusters_of, page_effect, scale_of, score_run
from colldate_bench.scoring.statistics import Effect, share_change, tidy
from colldate_bench.studies.records import Metric
from colldate_builder.dataset.editions import UNOFFICIAL, edition_of, widest_edition
from colldate_builder.errors import InputError, option

COMPARISON_FORMAT = 2


class Comparison(ContrastResult, frozen=True):
    """`estimate` is `first` minus `second`, each that run's effect on the pages which both finished.

    Likewise `selection` is `first_selection` minus `second_selection`.
    """

    first: float = 0.0
    second: float = 0.0
    first_selection: float | None = None
    second_selection: float | None = None


class BeforeAndAfter(msgspec.Struct, frozen=True):
    """A figure of two runs on their shared pages. `difference` is `after` minus `before`."""

    before: float
    after: float
    difference: Effect


def change_of(
    before: ByPage, after: ByPage, metric: Metric = "selected", is_robust_score: bool = False
) -> BeforeAndAfter | None:
    """None where the two share no page."""
    before_rows = {item.id: row for row, item in enumerate(before.items)}
    shared_rows = [row for row, item in enumerate(after.items) if item.id in before_rows]
    if not shared_rows:
        return None
    items = [after.items[row] for row in shared_rows]
    old = before.values[[before_rows[item.id] for item in items]]
    new = after.values[shared_rows]
    scale = scale_of(metric)
    difference = (
        share_change(new - old, clusters_of(items)) if is_robust_score else page_effect(items, new - old, metric)
    )
    return BeforeAndAfter(tidy(scale * old.mean()), tidy(scale * new.mean()), difference)


def _compare_tables(first: ScoreTable, second: ScoreTable) -> Iterator[Comparison]:
    for name, contrast in first.study.contrasts.items():
        if second.study.contrasts.get(name) != contrast:
            continue
        if any(first.study.conditions[used] != second.study.conditions[used] for used in contrast.weights):
            continue
        change = change_of(second.differences(contrast), first.differences(contrast), contrast.metric)
        if change is None:
            continue
        by_selection = None
        if metric := BY_SELECTION.get(contrast.metric):
            by_selection = change_of(second.differences(contrast, metric), first.differences(contrast, metric))
        yield Comparison(
            **asdict(change.difference),
            study=first.study.name,
            split=first.split,
            name=name,
            metric=contrast.metric,
            first=change.after,
            second=change.before,
            selection=by_selection.difference if by_selection else None,
            first_selection=by_selection.after if by_selection else None,
            second_selection=by_selection.before if by_selection else None,
        )


def _prompts_of(run: Run) -> tuple[str, int]:
    """Equal for two runs that ask a page in the same way."""
    dataset = run.spec.dataset
    edition = edition_of(dataset.hash)
    return dataset.hash if edition == UNOFFICIAL else widest_edition(edition), run.spec.protocol


def paired_tables(first: Run, second: Run) -> Iterator[tuple[ScoreTable, ScoreTable]]:
    if _prompts_of(first) != _prompts_of(second):
        raise InputError(
            "The runs used different datasets or protocol versions, so their pages cannot be paired. "
            f"Run the older one again into a new folder, and give its present folder as {option('reuse')}."
        )
    others = {(table.study.name, table.split): table for table in score_run(second)}
    for table in score_run(first):
        if other := others.get((table.study.name, table.split)):
            yield table, other


def compare_runs(first: Run, second: Run) -> list[Comparison]:
    comparisons: list[Comparison] = []
    for table, other in paired_tables(first, second):
        comparisons += _compare_tables(table, other)
    if not comparisons:
        raise InputError("The runs share no finished page of any study and split.")
    return with_holm(comparisons)
