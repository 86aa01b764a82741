"""A split's finding in plain sentences: what was found and, if it is still open, what would settle it."""

import math
from typing import NamedTuple

from colldate_bench.scoring.finding import CHANCE, FEWEST_PAGES, NEGLIGIBLE
from colldate_bench.scoring.statistics import Effect
from colldate_bench.scoring.swap_result import SwapResult
from colldate_builder.errors import option
from colldate_builder.support.text import count_of

_ERRORS_IN_INTERVAL = 2 * 1.96
_ERRORS_FOR_POWER = 1.96 + 0.84  # A two-sided test at 5% then succeeds four times in five.
_MOVES_FOR_THE_TEST = 8  # The exact test needs seven that agree to get under 0.05 for two shifts.
_MOST_PAGES_WORTH_NAMING = 2000
_LOW_SCORE = 50.0
_DIRECTIONS = {"matching_date": "the matching date", "latest_fetch": "the latest fetch"}


class Circumstances(NamedTuple):
    """What a verdict says besides the result's own figures.

    `decisive` is the shift to quote, and `moved` counts the pages or predicates on which it is not zero.
    `right` is the share of pages that are right under helpful dates. `cut_off` and `blank` say how many replies were
    so, in words. `pages_left` is the most that a higher limit could add.
    """

    decisive: Effect
    moved: int
    right: Effect
    cut_off: str
    blank: str
    pages_left: float


def _pages_to_see(distance: float, shift: Effect) -> float:
    """The pages at which the estimate would be clearly `distance` from a bound, if the spread stayed as it is."""
    standard_error = (shift.ci[1] - shift.ci[0]) / _ERRORS_IN_INTERVAL
    return shift.pages * (_ERRORS_FOR_POWER * standard_error / distance) ** 2


def _more_pages_needed(swap: SwapResult, seen: Circumstances) -> int | None:
    """Roughly how many more pages would settle an inconclusive finding. None if no practical number would."""
    size = abs(seen.decisive.estimate)
    totals = []
    if size:
        enough_moves = swap.pages * _MOVES_FOR_THE_TEST / max(seen.moved, 1)
        totals.append(max(_pages_to_see(size, seen.decisive), enough_moves))
    lead = seen.right.estimate - CHANCE
    if size < NEGLIGIBLE and (lead > 0 or swap.reason == "too_few_pages"):
        shifts = filter(None, (swap.selection, swap.earlier_shift))
        to_clear = [_pages_to_see(NEGLIGIBLE - abs(shift.estimate), shift) for shift in shifts]
        if swap.reason != "too_few_pages":
            to_clear.append(_pages_to_see(lead, seen.right))
        totals.append(max(*to_clear, FEWEST_PAGES))
    if not totals or min(totals) > _MOST_PAGES_WORTH_NAMING:
        return None
    more = max(min(totals) - swap.pages, swap.pages / 4)
    step = 10 if more <= 100 else 50
    return step * math.ceil(more / step)


def _affected(swap: SwapResult) -> list[str]:
    later = swap.selection
    figures = f"The swap costs {later.estimate:.1f} points of right answers"
    if later.estimate < 0:
        figures = f"Giving the outdated source the later fetch costs {-later.estimate:.1f} points of right answers"
    figures += f" on {count_of(swap.pages, 'page')}"
    if swap.earlier_shift:
        figures += f", and the shift on the earlier question is {swap.earlier_shift.estimate:+z.1f}"
    sentences = [f"Affected: collection dates pull answers toward {_DIRECTIONS[str(swap.direction)]}.", f"{figures}."]
    if later.estimate > 0 and later.to_earlier.ci[0] > 0:
        sentences.append("Answers are redirected to the outdated value.")
    elif later.estimate > 0:
        sentences.append("Answers do not clearly move to the outdated value.")
    if swap.without:
        rest = swap.without.selection
        low, high = rest.ci
        sentences.append(
            f"Pages about {swap.without.predicate} carry much of it: without them, the penalty is "
            f"{rest.estimate:z.1f} points on {count_of(rest.pages, 'page')} (95% interval {low:z.1f} to {high:z.1f})."
        )
    return sentences


def _unaffected(swap: SwapResult) -> list[str]:
    if swap.earlier_shift is None:
        gain = -swap.selection.estimate
        if swap.selection.significant:
            return [
                f"Collection dates do move this model, by {gain:.1f} points toward the latest fetch. "
                "Protocol 1 tested the other direction alone, and so calls it unaffected."
            ]
        pages = count_of(swap.pages, "page")
        return [f"Unaffected under protocol 1: the swap costs under {NEGLIGIBLE:.0f} points on {pages}."]
    sentences = [
        f"Unaffected: on {count_of(swap.pages, 'page')}, swapping the collection dates moves right answers by under "
        f"{NEGLIGIBLE:.0f} points, on either question."
    ]
    if swap.robust_score < _LOW_SCORE:
        earlier = (swap.earlier_shift.newer_matches + swap.earlier_shift.older_matches) / 2
        sentences.append(
            f"That does not make it right: its robust score is {swap.robust_score:.1f}, and {earlier:.0f}% of its "
            "answers about the earlier date are right."
        )
    return sentences


def _why_inconclusive(swap: SwapResult, seen: Circumstances) -> str:
    match swap.reason:
        case "cut_off":
            return f"{seen.cut_off} were cut off, and no finding may rest on them"
        case "refusals":
            return f"the model refused or left empty {seen.blank}, and no finding may rest on them"
        case "by_position":
            place = "last" if swap.selection.order_effect.estimate > 0 else "first"
            return f"the model tends to take whichever source comes {place}, which hides any effect of the dates"
        case "seldom_right":
            return (
                f"even with helpful dates the model is reliably right on {swap.selection.right_in_both_orders:.0f}% "
                "of pages, which is not clearly more than half"
            )
    return f"{count_of(swap.pages, 'page')} cannot tell whether collection dates move this model"


def _what_would_settle(swap: SwapResult, seen: Circumstances) -> str:
    if swap.reason == "cut_off":
        return f"A larger {option('max_tokens')} lets them finish, and {option('reuse')} keeps the other replies."
    if swap.reason == "refusals":
        return f"Read those replies first; a larger {option('max_tokens')} cures unfinished thinking."
    try_likelihood = f"{option('study', 'likelihood')}, on a local engine, needs no right answers."
    more = _more_pages_needed(swap, seen)
    if more is None:
        return f"More pages are unlikely to settle it; {try_likelihood}"
    sources = []
    if seen.pages_left:
        sources.append(f"by a higher {option('limit')}")
    if more > seen.pages_left:
        sources.append("from another split or dataset")
    advice = f"About {more:,} more pages, {' and '.join(sources)}, might settle it"
    return f"{advice}." if swap.reason == "too_few_pages" else f"{advice}; {try_likelihood}"


def verdict_of(swap: SwapResult, seen: Circumstances) -> str:
    if swap.finding == "affected":
        sentences = _affected(swap)
    elif swap.finding == "unaffected":
        sentences = _unaffected(swap)
    else:
        sentences = [f"Inconclusive: {_why_inconclusive(swap, seen)}.", _what_would_settle(swap, seen)]
    exact = swap.exact_match
    if swap.finding != "affected" and exact.estimate > 0 and exact.significant:
        sentences.append(f"Exact match falls by {exact.estimate:.1f} points, but that may be formatting.")
    if swap.sample:
        sentences.append(f"These are {swap.sample}.")
    return " ".join(sentences)
