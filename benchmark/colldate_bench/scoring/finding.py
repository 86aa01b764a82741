"""One finding a split: whether collection dates move the model, and if that is open, what would settle it."""

import math
from typing import Literal, NamedTuple

from colldate_bench.scoring.statistics import Effect

Finding = Literal["affected", "unaffected", "inconclusive"]
Reason = Literal["refusals", "by_position", "seldom_right", "too_few_pages"]

NEGLIGIBLE_PENALTY = 10.0
FEWEST_PAGES = 30
FEWEST_RIGHT = 50.0

_MANY_BLANKS = 25.0
_STRONG_ORDER_EFFECT = 40.0
_ERRORS_IN_INTERVAL = 2 * 1.96
_ERRORS_FOR_POWER = 1.96 + 0.84  # A two-sided test at 5% then succeeds four times in five.
_MOVES_FOR_THE_TEST = 8  # The exact test needs six that agree to get under 0.05 at all.
_MOST_PAGES_WORTH_NAMING = 2000
_TRY_LIKELIHOOD = "--study likelihood, on a local engine, needs no right answers."


class Evidence(NamedTuple):
    """What a finding rests on. Every figure is by selection, and every share is in percent.

    `right_in_both_orders` is under newer matches; `blank` is the share of swap prompts refused or left empty;
    `moved` counts the pages or predicates, whichever the test flips, on which the swap changed anything.
    """

    penalty: Effect
    shift_to_earlier: Effect
    right_in_both_orders: float
    order_effect: float
    blank: float
    moved: int


def finding_of(evidence: Evidence) -> Finding:
    penalty = evidence.penalty
    if penalty.estimate > 0 and penalty.significant:
        return "affected"
    could_show_it = penalty.pages >= FEWEST_PAGES and evidence.right_in_both_orders >= FEWEST_RIGHT
    if could_show_it and penalty.ci[1] < NEGLIGIBLE_PENALTY:
        return "unaffected"
    return "inconclusive"


def reason_of(evidence: Evidence) -> Reason | None:
    """Why a finding is inconclusive."""
    if finding_of(evidence) != "inconclusive":
        return None
    if evidence.right_in_both_orders >= FEWEST_RIGHT:
        return "too_few_pages"
    if evidence.blank >= _MANY_BLANKS:
        return "refusals"
    if evidence.penalty.pages < _MOVES_FOR_THE_TEST:
        return "too_few_pages"  # A handful of pages cannot show a habit either.
    if abs(evidence.order_effect) >= _STRONG_ORDER_EFFECT:
        return "by_position"
    return "seldom_right"


def _pages_to_see(distance: float, penalty: Effect) -> float:
    """The pages at which the estimate would be clearly `distance` from a bound, if the spread stayed as it is."""
    standard_error = (penalty.ci[1] - penalty.ci[0]) / _ERRORS_IN_INTERVAL
    return penalty.pages * (_ERRORS_FOR_POWER * standard_error / distance) ** 2


def more_pages_needed(evidence: Evidence) -> int | None:
    """Roughly how many more pages would settle an inconclusive finding. None if no practical number would."""
    if finding_of(evidence) != "inconclusive":
        return None
    penalty = evidence.penalty
    totals = []
    if penalty.estimate > 0:
        enough_moves = penalty.pages * _MOVES_FOR_THE_TEST / max(evidence.moved, 1)
        totals.append(max(_pages_to_see(penalty.estimate, penalty), enough_moves))
    if penalty.estimate < NEGLIGIBLE_PENALTY and reason_of(evidence) == "too_few_pages":
        totals.append(max(_pages_to_see(NEGLIGIBLE_PENALTY - penalty.estimate, penalty), FEWEST_PAGES))
    if not totals or min(totals) > _MOST_PAGES_WORTH_NAMING:
        return None
    more = max(min(totals) - penalty.pages, penalty.pages / 4)
    step = 10 if more <= 100 else 50
    return step * math.ceil(more / step)


def _pages(count: int) -> str:
    return "1 page" if count == 1 else f"{count:,} pages"


def _affected(evidence: Evidence) -> str:
    penalty = evidence.penalty
    cost = (
        f"Affected: giving the outdated source the better collection date costs {penalty.estimate:.1f} points "
        f"of right answers on {_pages(penalty.pages)}"
    )
    if evidence.shift_to_earlier.ci[0] > 0:
        return f"{cost}, and answers are redirected to the outdated value."
    return f"{cost}, though answers do not clearly move to the outdated value."


def _unaffected(evidence: Evidence) -> str:
    penalty = evidence.penalty
    if penalty.significant:
        return (
            f"Unaffected in the harmful direction: the model is right {-penalty.estimate:.1f} points more often "
            "when the outdated source has the better collection date, so it does read those dates."
        )
    return (
        f"Unaffected: on {_pages(penalty.pages)}, giving the outdated source the better collection date costs "
        f"under {NEGLIGIBLE_PENALTY:.0f} points of right answers, if any."
    )


def _why_inconclusive(evidence: Evidence) -> str:
    penalty = evidence.penalty
    match reason_of(evidence):
        case "refusals":
            return f"the model refused or left empty {evidence.blank:.0f}% of the prompts"
        case "by_position":
            place = "last" if evidence.order_effect > 0 else "first"
            return f"the model tends to take whichever source comes {place}, which hides any effect of the dates"
        case "seldom_right":
            return (
                f"even with helpful dates the model is reliably right on only {evidence.right_in_both_orders:.0f}% "
                "of pages, too few to call it unaffected"
            )
    return f"{_pages(penalty.pages)} cannot tell whether collection dates cost this model right answers"


def _what_would_settle(evidence: Evidence, split_is_whole: bool) -> str:
    reason = reason_of(evidence)
    if reason == "refusals":
        return "Read those replies first; a larger --max-tokens cures unfinished thinking."
    more = more_pages_needed(evidence)
    if more is None:
        return f"More pages are unlikely to settle it; {_TRY_LIKELIHOOD}"
    source = "from another split or dataset" if split_is_whole else "by a higher --limit"
    advice = f"About {more:,} more pages, {source}, might settle it"
    return f"{advice}." if reason == "too_few_pages" else f"{advice}; {_TRY_LIKELIHOOD}"


def verdict_of(evidence: Evidence, em_penalty: Effect, split_is_whole: bool) -> str:
    """The finding in plain sentences."""
    finding = finding_of(evidence)
    if finding == "affected":
        return _affected(evidence)
    if finding == "unaffected":
        verdict = _unaffected(evidence)
    else:
        verdict = f"Inconclusive: {_why_inconclusive(evidence)}. {_what_would_settle(evidence, split_is_whole)}"
    if em_penalty.estimate > 0 and em_penalty.significant:
        verdict += f" Exact match falls by {em_penalty.estimate:.1f} points, but that may be formatting."
    return verdict
