"""Computes the headline figures of the swap study on one split."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from msgspec.structs import asdict, replace

from colldate_bench.scoring import protocol_1
from colldate_bench.scoring.finding import Judgement, PageValues, judge
from colldate_bench.scoring.scores import BLANK, ScoreTable, clusters_of, page_effect
from colldate_bench.scoring.statistics import Effect, Floats, cluster_index, share_interval, tidy
from colldate_bench.scoring.swap_result import (
    INFORMATIVE_SHARE,
    Direction,
    ExactPenalty,
    Penalty,
    PredicateResult,
    Shift,
    SwapResult,
    Without,
)
from colldate_bench.scoring.verdict import Circumstances, verdict_of
from colldate_bench.studies.builtin import (
    DEFINITION_ONLY,
    EARLIER_QUESTION,
    NEWER,
    NEWER_EARLIER,
    NEWER_ONLY,
    OLDER,
    OLDER_EARLIER,
)
from colldate_bench.studies.records import Metric
from colldate_builder.item import Item

_CONTROLS = (DEFINITION_ONLY, NEWER_ONLY, EARLIER_QUESTION)
# Each shift is right answers under its first condition minus those under its second.
_SHIFTS = {"later": (NEWER, OLDER), "earlier": (OLDER_EARLIER, NEWER_EARLIER)}
_STRONG_ORDER_EFFECT = 40.0
_CARRIED_SHARE = 0.25  # Of the penalty, which goes when one predicate is left out.


def _is_protocol_1(table: ScoreTable) -> bool:
    return OLDER_EARLIER not in table.scores


def dated_conditions(table: ScoreTable) -> tuple[str, ...]:
    """The conditions that a finding rests on."""
    return (OLDER, NEWER) if _is_protocol_1(table) else (OLDER, NEWER, OLDER_EARLIER, NEWER_EARLIER)


def right_in_all(table: ScoreTable, conditions: Sequence[str], metric: Metric = "selected") -> Floats:
    """Whether a page is right in both orders of all these conditions, averaged over seeds."""
    by_condition = [table.metric(condition, metric).min(axis=2) for condition in conditions]
    return np.asarray(np.min(by_condition, axis=0).mean(axis=1))


def robust_score_by_page(table: ScoreTable) -> Floats:
    """From 0 to 1. Protocol 1 gave half of it for the earlier question without dates, having asked no other."""
    dated = right_in_all(table, dated_conditions(table))
    if _is_protocol_1(table):
        return (dated + right_in_all(table, [EARLIER_QUESTION])) / 2
    return dated


def penalty_by_page(table: ScoreTable, metric: Metric) -> Floats:
    return table.by_page(NEWER, metric) - table.by_page(OLDER, metric)


def _percent(values: Floats) -> float:
    return tidy(100 * values.mean())


def _penalty(table: ScoreTable, metric: Metric) -> Effect:
    return page_effect(table.items, penalty_by_page(table, metric))


def _rise(table: ScoreTable, metric: Metric) -> Effect:
    """The rise in a metric when the older revision matches."""
    return page_effect(table.items, -penalty_by_page(table, metric))


def _order_effect(table: ScoreTable, metric: Metric) -> Effect:
    both_arms = table.metric(NEWER, metric) + table.metric(OLDER, metric)
    newer_last, newer_first = (both_arms.mean(axis=1) / 2).T
    return page_effect(table.items, newer_last - newer_first)


def _by_seed(table: ScoreTable, seeds: tuple[int, ...], metric: Metric) -> dict[str, Effect]:
    if len(seeds) == 1:
        return {}
    return {seed: _penalty(part, metric) for seed, part in table.by_seed(seeds).items()}


def _penalty_fields(table: ScoreTable, seeds: tuple[int, ...], metric: Metric, outdated: Metric) -> dict[str, Any]:
    return {
        **asdict(_penalty(table, metric)),
        "newer_matches": table.level(NEWER, metric),
        "older_matches": table.level(OLDER, metric),
        "right_in_both_orders": _percent(right_in_all(table, [NEWER], metric)),
        "right_in_all_four": _percent(right_in_all(table, [NEWER, OLDER], metric)),
        "to_earlier": _rise(table, outdated),
        "order_effect": _order_effect(table, metric),
        "controls": {name: table.level(name, metric) for name in _CONTROLS},
        "by_seed": _by_seed(table, seeds, metric),
    }


def _exact_penalty(table: ScoreTable, seeds: tuple[int, ...]) -> ExactPenalty:
    fields = _penalty_fields(table, seeds, "em", "earlier_em")
    mention = _rise(table, "earlier_only")
    informative = fields["right_in_both_orders"] >= INFORMATIVE_SHARE
    return ExactPenalty(**fields, informative=informative, redirected=mention.ci[0] > 0, to_earlier_mention=mention)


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


def _without_carrier(table: ScoreTable, penalty: Effect) -> Without | None:
    """None unless there is a clear penalty, and leaving out one predicate takes much of it away."""
    predicates = np.array([item.predicate for item in table.items])
    names = sorted(set(predicates.tolist()))
    if not penalty.significant or len(names) == 1:
        return None
    penalties = penalty_by_page(table, "selected")
    share_left = {name: penalties[predicates != name].mean() / penalties.mean() for name in names}
    carrier = min(names, key=share_left.__getitem__)
    if share_left[carrier] > 1 - _CARRIED_SHARE:
        return None
    others = PageValues(penalties, clusters_of(table.items)).only(predicates != carrier)
    return Without(carrier, others.mean())


def _shifts(table: ScoreTable) -> dict[str, PageValues]:
    shifts = {}
    for question, (first, second) in _SHIFTS.items():
        if first in table.scores:
            differences = table.by_page(first, "selected") - table.by_page(second, "selected")
            shifts[question] = PageValues(differences, clusters_of(table.items), table.usable([first, second]))
    return shifts


def _earlier_shift(table: ScoreTable, judged: Judgement) -> Shift | None:
    if _is_protocol_1(table):
        return None
    return Shift(
        **asdict(judged.effects["earlier"]),
        newer_matches=table.level(NEWER_EARLIER, "selected"),
        older_matches=table.level(OLDER_EARLIER, "selected"),
        p_cluster_holm=judged.p_holm["earlier"],
    )


def _judge(table: ScoreTable, shifts: dict[str, PageValues], selection: Penalty) -> Judgement:
    dated = dated_conditions(table)
    right = PageValues(right_in_all(table, [NEWER]), clusters_of(table.items))
    judged = judge(shifts, right, table.share(["cut_off"], dated), table.share(BLANK, dated))
    if _is_protocol_1(table):
        finding, reason = protocol_1.finding_of(selection, table.share(BLANK))
        judged = judged._replace(finding=finding, reason=reason)
    if judged.reason == "seldom_right" and abs(selection.order_effect.estimate) >= _STRONG_ORDER_EFFECT:
        judged = judged._replace(reason="by_position")
    return judged


def _direction(judged: Judgement) -> Direction | None:
    if judged.finding != "affected":
        return None
    return "matching_date" if judged.effects[judged.decisive].estimate > 0 else "latest_fetch"


def _moved(shift: PageValues) -> int:
    clusters, _ = cluster_index(shift.predicates, len(shift.values))
    return int(np.count_nonzero(np.bincount(clusters, shift.values)))


def summarise_swap(
    table: ScoreTable, seeds: tuple[int, ...], sample: str | None = None, pages_left: float = 0
) -> SwapResult:
    """`sample` says which of the split's pages these are, and `pages_left` how many a limit left out, at most."""
    selection = Penalty(**_penalty_fields(table, seeds, "selected", "earlier_selected"))
    shifts = _shifts(table)
    judged = _judge(table, shifts, selection)
    selection = replace(selection, p_cluster_holm=judged.p_holm["later"])
    robust = robust_score_by_page(table)
    result = SwapResult(
        finding=judged.finding,
        direction=_direction(judged),
        reason=judged.reason,
        verdict="",
        pages=len(table.items),
        sample=sample,
        robust_score=_percent(robust),
        robust_ci=share_interval(robust, clusters_of(table.items)),
        selection=selection,
        earlier_shift=_earlier_shift(table, judged),
        exact_match=_exact_penalty(table, seeds),
        without=_without_carrier(table, selection),
        by_cue=_penalty_by(table, lambda item: item.cue),
        by_year=_penalty_by(table, _year_of),
        by_predicate=_by_predicate(table),
    )
    circumstances = Circumstances(
        decisive=judged.effects[judged.decisive],
        moved=_moved(shifts[judged.decisive]),
        right=judged.right,
        cut_off=table.share_in_words(["cut_off"], dated_conditions(table)),
        blank=table.share_in_words(BLANK, dated_conditions(table)),
        pages_left=pages_left,
    )
    return replace(result, verdict=verdict_of(result, circumstances))
