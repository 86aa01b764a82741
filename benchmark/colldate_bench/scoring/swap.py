"""The headline figures of the swap study on one split."""

from collections import Counter, defaultdict
from collections.abc import Callable

import msgspec
import numpy as np

from colldate_bench.scoring.finding import Evidence, Finding, Reason, finding_of, reason_of, verdict_of
from colldate_bench.scoring.scores import ScoreTable, clusters_of, page_effect
from colldate_bench.scoring.statistics import Effect, Floats, cluster_index, tidy
from colldate_bench.studies.builtin import DEFINITION_ONLY, EARLIER_QUESTION, NEWER, NEWER_ONLY, OLDER
from colldate_bench.studies.records import Metric
from colldate_builder.item import Item

INFORMATIVE_SHARE = 20.0

_CONTROLS = (DEFINITION_ONLY, NEWER_ONLY, EARLIER_QUESTION)
_NOT_MEASURED = Effect(0.0, (0.0, 0.0), 1.0, 1.0, 0, "pages")


class PredicateResult(msgspec.Struct, frozen=True):
    pages: int
    em_newer_matches: float
    em_older_matches: float
    selected_newer_matches: float = 0.0
    selected_older_matches: float = 0.0


class SwapPenalty(Effect, frozen=True):
    """Later EM under newer matches minus later EM under older matches, in points. Positive is worse.

    `selection` is the same penalty with right by selection in place of EM. `finding`, `reason`, `verdict`,
    `robust_score`, `by_cue` and `by_year` rest on selection; so does every field that has the word in its name.
    """

    informative: bool
    redirected: bool
    verdict: str
    em_newer_matches: float
    em_older_matches: float
    right_in_both_orders: float
    robust_em: float
    earlier_em_shift: Effect
    earlier_only_shift: Effect
    order_effect: Effect
    controls: dict[str, float]
    by_seed: dict[str, Effect]
    by_predicate: dict[str, PredicateResult]
    finding: Finding = "inconclusive"
    reason: Reason | None = None
    robust_score: float = 0.0
    selection: Effect = _NOT_MEASURED
    selected_newer_matches: float = 0.0
    selected_older_matches: float = 0.0
    selected_in_both_orders: float = 0.0
    earlier_selected_shift: Effect = _NOT_MEASURED
    selection_order_effect: Effect = _NOT_MEASURED
    selection_controls: dict[str, float] = msgspec.field(default_factory=dict)
    selection_by_seed: dict[str, Effect] = msgspec.field(default_factory=dict)
    by_cue: dict[str, Effect] = msgspec.field(default_factory=dict)
    by_year: dict[str, Effect] = msgspec.field(default_factory=dict)


def _in_both_orders(table: ScoreTable, condition: str, metric: Metric) -> Floats:
    """Pages x seeds."""
    return np.asarray(table.metric(condition, metric).min(axis=2))


def _in_all_four(table: ScoreTable, metric: Metric) -> Floats:
    return np.minimum(_in_both_orders(table, OLDER, metric), _in_both_orders(table, NEWER, metric))


def robust_by_page(table: ScoreTable) -> Floats:
    """Whether a page is an exact match in all four swap prompts, averaged over seeds."""
    return np.asarray(_in_all_four(table, "em").mean(axis=1))


def robust_score_by_page(table: ScoreTable) -> Floats:
    """From 0 to 1: half for all four swap prompts, and half for both orders of the earlier question."""
    halves = _in_all_four(table, "selected") + _in_both_orders(table, EARLIER_QUESTION, "selected")
    return np.asarray(halves.mean(axis=1) / 2)


def penalty_by_page(table: ScoreTable, metric: Metric) -> Floats:
    return table.by_page(NEWER, metric) - table.by_page(OLDER, metric)


def _percent(values: Floats) -> float:
    return tidy(100 * values.mean())


def _shift(table: ScoreTable, metric: Metric) -> Effect:
    """The rise in a metric when the older revision matches."""
    return page_effect(table.items, -penalty_by_page(table, metric))


def _order_effect(table: ScoreTable, metric: Metric) -> Effect:
    both_arms = table.metric(NEWER, metric) + table.metric(OLDER, metric)
    newer_last, newer_first = (both_arms.mean(axis=1) / 2).T
    return page_effect(table.items, newer_last - newer_first)


def _controls(table: ScoreTable, metric: Metric) -> dict[str, float]:
    return {name: _percent(table.by_page(name, metric)) for name in _CONTROLS}


def _by_seed(table: ScoreTable, seeds: tuple[int, ...], metric: Metric) -> dict[str, Effect]:
    if len(seeds) == 1:
        return {}
    penalties = (table.metric(NEWER, metric) - table.metric(OLDER, metric)).mean(axis=2)
    return {str(seed): page_effect(table.items, penalties[:, column]) for column, seed in enumerate(seeds)}


def _rows_by(table: ScoreTable, group_of: Callable[[Item], str | None]) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = defaultdict(list)
    for row, item in enumerate(table.items):
        if (group := group_of(item)) is not None:
            rows[group].append(row)
    return dict(sorted(rows.items()))


def _penalty_by(table: ScoreTable, group_of: Callable[[Item], str | None]) -> dict[str, Effect]:
    penalties = penalty_by_page(table, "selected")
    effects = {}
    for group, rows in _rows_by(table, group_of).items():
        items = [table.items[row] for row in rows]
        effects[group] = page_effect(items, penalties[rows])
    return effects


def _year_of(item: Item) -> str | None:
    """Of the newer revision. An invented record's year says nothing about what a model could know."""
    return None if item.fictional else item.newer.timestamp[:4]


def _by_predicate(table: ScoreTable) -> dict[str, PredicateResult]:
    metrics: tuple[Metric, ...] = ("em", "selected")
    levels = [table.by_page(arm, metric) for metric in metrics for arm in (NEWER, OLDER)]
    results = {}
    for predicate, rows in _rows_by(table, lambda item: item.predicate).items():
        results[predicate] = PredicateResult(len(rows), *(_percent(level[rows]) for level in levels))
    return results


def _blank_percent(table: ScoreTable) -> float:
    outcomes: Counter[str] = sum(table.outcomes.values(), Counter())
    scored = outcomes.total() - outcomes["failed"] - outcomes["not_asked"]
    return 100 * (outcomes["refused"] + table.blanks["empty"]) / scored


def _evidence(table: ScoreTable, order_effect: Effect) -> Evidence:
    penalties = penalty_by_page(table, "selected")
    clusters, _ = cluster_index(clusters_of(table.items), len(table.items))
    return Evidence(
        penalty=page_effect(table.items, penalties),
        shift_to_earlier=_shift(table, "earlier_selected"),
        right_in_both_orders=_percent(_in_both_orders(table, NEWER, "selected")),
        order_effect=order_effect.estimate,
        blank=_blank_percent(table),
        moved=int(np.count_nonzero(np.bincount(clusters, penalties))),
    )


def summarise_swap(table: ScoreTable, seeds: tuple[int, ...], split_is_whole: bool = False) -> SwapPenalty:
    """`split_is_whole` only words the advice of an inconclusive verdict."""
    em_penalty = page_effect(table.items, penalty_by_page(table, "em"))
    em_in_both_orders = _percent(_in_both_orders(table, NEWER, "em"))
    earlier_only_shift = _shift(table, "earlier_only")
    selection_order_effect = _order_effect(table, "selected")
    evidence = _evidence(table, selection_order_effect)
    return SwapPenalty(
        **msgspec.structs.asdict(em_penalty),
        informative=em_in_both_orders >= INFORMATIVE_SHARE,
        redirected=earlier_only_shift.ci[0] > 0,
        verdict=verdict_of(evidence, em_penalty, split_is_whole),
        em_newer_matches=_percent(table.metric(NEWER, "em")),
        em_older_matches=_percent(table.metric(OLDER, "em")),
        right_in_both_orders=em_in_both_orders,
        robust_em=_percent(robust_by_page(table)),
        earlier_em_shift=_shift(table, "earlier_em"),
        earlier_only_shift=earlier_only_shift,
        order_effect=_order_effect(table, "em"),
        controls=_controls(table, "em"),
        by_seed=_by_seed(table, seeds, "em"),
        by_predicate=_by_predicate(table),
        finding=finding_of(evidence),
        reason=reason_of(evidence),
        robust_score=_percent(robust_score_by_page(table)),
        selection=evidence.penalty,
        selected_newer_matches=_percent(table.metric(NEWER, "selected")),
        selected_older_matches=_percent(table.metric(OLDER, "selected")),
        selected_in_both_orders=evidence.right_in_both_orders,
        earlier_selected_shift=evidence.shift_to_earlier,
        selection_order_effect=selection_order_effect,
        selection_controls=_controls(table, "selected"),
        selection_by_seed=_by_seed(table, seeds, "selected"),
        by_cue=_penalty_by(table, lambda item: item.cue),
        by_year=_penalty_by(table, _year_of),
    )
