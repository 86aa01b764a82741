"""The paired difference of two runs' effects."""

from collections.abc import Iterator

from msgspec.structs import asdict

from colldate_bench.runs.folder import Run
from colldate_bench.scoring.results import ContrastResult, with_holm
from colldate_bench.scoring.scores import ScoreTable, page_effect, score_run
from colldate_bench.scoring.statistics import tidy
from colldate_builder.errors import InputError

COMPARISON_FORMAT = 1


class Comparison(ContrastResult, frozen=True):
    """`estimate` is `first` minus `second`, each that run's effect on the pages which both finished."""

    first: float = 0.0
    second: float = 0.0


def _compare_tables(first: ScoreTable, second: ScoreTable) -> Iterator[Comparison]:
    for name, contrast in first.study.contrasts.items():
        same_conditions = all(first.study.conditions[c] == second.study.conditions.get(c) for c in contrast.weights)
        if second.study.contrasts.get(name) != contrast or not same_conditions:
            continue
        (items, ours), (other_items, theirs) = first.differences(contrast), second.differences(contrast)
        position = {item.id: at for at, item in enumerate(other_items)}
        shared = [at for at, item in enumerate(items) if item.id in position]
        if shared:
            ours, theirs = ours[shared], theirs[[position[items[at].id] for at in shared]]
            scale = 1 if contrast.metric == "margin" else 100
            yield Comparison(
                **asdict(page_effect([items[at] for at in shared], ours - theirs, contrast.metric)),
                study=first.study.name,
                split=first.split,
                name=name,
                metric=contrast.metric,
                first=tidy(scale * ours.mean()),
                second=tidy(scale * theirs.mean()),
            )


def compare_runs(first: Run, second: Run) -> list[Comparison]:
    if (first.spec.dataset.hash, first.spec.protocol) != (second.spec.dataset.hash, second.spec.protocol):
        raise InputError("The runs used different datasets or protocol versions, so their pages cannot be paired.")
    others = {(table.study.name, table.split): table for table in score_run(second)}
    pairs = [(table, others.get((table.study.name, table.split))) for table in score_run(first)]
    comparisons = [found for table, other in pairs if other for found in _compare_tables(table, other)]
    if not comparisons:
        raise InputError("The runs share no finished page of any study and split.")
    return with_holm(comparisons)
