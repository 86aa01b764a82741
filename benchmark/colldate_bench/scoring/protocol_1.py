"""What stored runs and entries of protocol 1 need: its rule for a finding, and the layout of its results.json."""

from typing import Any

import msgspec

from colldate_bench.scoring.finding import (
    CHANCE,
    FEWEST_FOR_A_HABIT,
    FEWEST_PAGES,
    MANY_BLANKS,
    NEGLIGIBLE,
    Finding,
    Reason,
)
from colldate_bench.scoring.statistics import Effect
from colldate_bench.scoring.swap_result import Penalty, SwapResult


def finding_of(penalty: Penalty, blank: float) -> tuple[Finding, Reason | None]:
    """Protocol 1 judged the later question alone, and in one direction. `blank` is a percentage of replies."""
    if penalty.estimate > 0 and penalty.significant:
        return "affected", None
    if penalty.right_in_both_orders >= CHANCE:
        if penalty.pages >= FEWEST_PAGES and penalty.ci[1] < NEGLIGIBLE:
            return "unaffected", None
        return "inconclusive", "too_few_pages"
    if blank >= MANY_BLANKS:
        return "inconclusive", "refusals"
    if penalty.pages < FEWEST_FOR_A_HABIT:
        return "inconclusive", "too_few_pages"
    return "inconclusive", "seldom_right"


def _effect_fields(penalty: Penalty) -> dict[str, Any]:
    return {name: getattr(penalty, name) for name in Effect.__struct_fields__}


def in_format_1(swap: SwapResult) -> dict[str, Any]:
    """A split's figures under the keys that they have in a results.json of format 1."""
    exact = swap.exact_match
    selection = swap.selection
    return {
        **msgspec.structs.asdict(swap),
        **_effect_fields(exact),
        "informative": exact.informative,
        "redirected": exact.redirected,
        "em_newer_matches": exact.newer_matches,
        "em_older_matches": exact.older_matches,
        "right_in_both_orders": exact.right_in_both_orders,
        "robust_em": exact.right_in_all_four,
        "earlier_em_shift": exact.to_earlier,
        "earlier_only_shift": exact.to_earlier_mention,
        "order_effect": exact.order_effect,
        "controls": exact.controls,
        "by_seed": exact.by_seed,
        "selected_newer_matches": selection.newer_matches,
        "selected_older_matches": selection.older_matches,
        "selected_in_both_orders": selection.right_in_both_orders,
        "earlier_selected_shift": selection.to_earlier,
        "selection_order_effect": selection.order_effect,
        "selection_controls": selection.controls,
        "selection_by_seed": selection.by_seed,
    }
