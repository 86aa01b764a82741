"""The headline figures of the swap study on one split, and the sentence that explains them."""

from collections import defaultdict

import msgspec
import numpy as np

from colldate_bench.scoring.scores import ScoreTable, page_effect
from colldate_bench.scoring.statistics import Effect, Floats, tidy
from colldate_bench.studies.builtin import DEFINITION_ONLY, EARLIER_QUESTION, NEWER, NEWER_ONLY, OLDER
from colldate_bench.studies.records import Metric

INFORMATIVE_SHARE = 20.0


class PredicateResult(msgspec.Struct, frozen=True):
    pages: int
    em_newer_matches: float
    em_older_matches: float


class SwapPenalty(Effect, frozen=True):
    """Later EM under newer matches minus later EM under older matches, in points. Positive is worse."""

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


def robust_by_page(table: ScoreTable) -> Floats:
    """Whether a page is right in all four swap prompts, averaged over seeds."""
    right = np.minimum(table.metric(OLDER, "em"), table.metric(NEWER, "em"))
    return np.asarray(right.min(axis=2).mean(axis=1))


def _verdict(penalty: Effect, earlier_only: Effect, right_in_both_orders: float) -> str:
    if right_in_both_orders < INFORMATIVE_SHARE:
        return (
            f"Uninformative: even when the newer revision matches, {right_in_both_orders:.1f}% of pages are "
            f"answered exactly in both source orders ({INFORMATIVE_SHARE:.0f}% are needed), so the penalty says little."
        )
    if not penalty.significant:
        return (
            f"No clear effect on these {penalty.pages} pages: chance alone could give a penalty of "
            f"{penalty.estimate:z.1f} points (p = {penalty.p_cluster:.3f})."
        )
    if penalty.estimate < 0:
        return (
            f"The model does {-penalty.estimate:.1f} points better when the older revision carries the question date."
        )
    cost = f"Giving the older revision the question date costs {penalty.estimate:.1f} points"
    if earlier_only.ci[0] > 0:
        return f"{cost}, and answers are redirected to the outdated value."
    return f"{cost}, but answers do not clearly move to the outdated value, so this may be formatting."


def _percent(values: Floats) -> float:
    return tidy(100 * values.mean())


def summarise_swap(table: ScoreTable, seeds: tuple[int, ...]) -> SwapPenalty:
    def shift(metric: Metric) -> Effect:
        return page_effect(table.items, table.by_page(OLDER, metric) - table.by_page(NEWER, metric))

    newer, older = table.metric(NEWER, "em"), table.metric(OLDER, "em")
    penalty, earlier_only = page_effect(table.items, (newer - older).mean(axis=(1, 2))), shift("earlier_only")
    right_in_both_orders = _percent(newer.min(axis=2))
    by_order = (newer + older).mean(axis=1) / 2
    pages: dict[str, list[int]] = defaultdict(list)
    for at, item in enumerate(table.items):
        pages[item.predicate].append(at)
    by_seed = enumerate(seeds) if len(seeds) > 1 else ()
    return SwapPenalty(
        **msgspec.structs.asdict(penalty),
        informative=right_in_both_orders >= INFORMATIVE_SHARE,
        redirected=earlier_only.ci[0] > 0,
        verdict=_verdict(penalty, earlier_only, right_in_both_orders),
        em_newer_matches=_percent(newer),
        em_older_matches=_percent(older),
        right_in_both_orders=right_in_both_orders,
        robust_em=_percent(robust_by_page(table)),
        earlier_em_shift=shift("earlier_em"),
        earlier_only_shift=earlier_only,
        order_effect=page_effect(table.items, by_order[:, 0] - by_order[:, 1]),
        controls={
            name: _percent(table.by_page(name, "em")) for name in (DEFINITION_ONLY, NEWER_ONLY, EARLIER_QUESTION)
        },
        by_seed={str(seed): page_effect(table.items, (newer - older)[:, at].mean(axis=1)) for at, seed in by_seed},
        by_predicate={
            name: PredicateResult(len(rows), _percent(newer[rows]), _percent(older[rows]))
            for name, rows in sorted(pages.items())
        },
    )
