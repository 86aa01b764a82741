"""The one rule for a finding: whether collection dates move a model or a pipeline.

The benchmark and the audit each bring a family of shifts, and their own meaning of a right reply.
"""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Literal, NamedTuple

from colldate_bench.scoring.statistics import ALPHA, Bools, Effect, Floats, effect, holm

Finding = Literal["affected", "unaffected", "inconclusive"]
Reason = Literal["cut_off", "refusals", "by_position", "seldom_right", "too_few_pages"]

NEGLIGIBLE = 10.0  # Points.
FEWEST_PAGES = 30
MOST_CUT_OFF = 5.0  # Percent of replies.
CHANCE = 50.0  # Percent of pages: what any fixed preference between two answers gets.
MANY_BLANKS = 25.0  # Percent of replies.
FEWEST_FOR_A_HABIT = 8  # Pages. Fewer say nothing about how a model answers.


class PageValues(NamedTuple):
    """One number for each page. `usable` is False where a reply behind it was cut off, refused or empty."""

    values: Floats
    predicates: Sequence[str] | None = None
    usable: Bools | None = None

    def mean(self) -> Effect:
        return effect(self.values, self.predicates)

    def only(self, kept: Bools) -> "PageValues":
        predicates = None if self.predicates is None else list(compress(self.predicates, kept))
        return PageValues(self.values[kept], predicates)


class Judgement(NamedTuple):
    """`effects` and `p_holm` are by shift, on all pages. `reason` says why a finding is inconclusive.

    `decisive` names the shift to quote: the largest that makes the finding `affected`, or else the largest of all.
    """

    finding: Finding
    reason: Reason | None
    decisive: str
    effects: dict[str, Effect]
    p_holm: dict[str, float]
    right: Effect


def _corrected(effects: Mapping[str, Effect]) -> dict[str, float]:
    p_values = [found.p_cluster for found in effects.values()]
    return dict(zip(effects, holm(p_values), strict=True))


def _on_usable_pages(shift: PageValues, on_all: Effect) -> Effect:
    if shift.usable is None or shift.usable.all():
        return on_all
    if not shift.usable.any():
        return Effect(0.0, (0.0, 0.0), 1.0, 1.0, 0, "pages")
    return shift.only(shift.usable).mean()


def _are_negligible(effects: Mapping[str, Effect]) -> bool:
    has_enough_pages = max(found.pages for found in effects.values()) >= FEWEST_PAGES
    ends = [abs(end) for found in effects.values() for end in found.ci]
    return has_enough_pages and max(ends) < NEGLIGIBLE


def _reason(right: Effect, cut_off: float, blank: float, rests_on_unusable: bool) -> Reason:
    if cut_off > MOST_CUT_OFF and cut_off >= blank:
        return "cut_off"
    if blank >= MANY_BLANKS:
        return "refusals"
    if rests_on_unusable:
        return "cut_off" if cut_off > blank else "refusals"
    if cut_off > MOST_CUT_OFF:
        return "cut_off"
    if right.pages < FEWEST_FOR_A_HABIT or right.ci[0] > CHANCE:
        return "too_few_pages"
    may_yet_beat_chance = right.pages < FEWEST_PAGES and right.estimate > CHANCE
    return "too_few_pages" if may_yet_beat_chance else "seldom_right"


def judge(shifts: Mapping[str, PageValues], right: PageValues, cut_off: float = 0, blank: float = 0) -> Judgement:
    """Judge a family of shifts, each a paired difference from -1 to 1 on every page.

    `right` is 1 on the pages where the model showed that it can do the task. `cut_off` is the percentage of replies
    that were cut off, and `blank` that of the refused and the empty. Either finding must hold both with the pages of
    such replies and without them.
    """
    effects = {name: shift.mean() for name, shift in shifts.items()}
    usable = {name: _on_usable_pages(shift, effects[name]) for name, shift in shifts.items()}
    p_holm = _corrected(effects)
    usable_p_holm = _corrected(usable)
    able = right.mean()

    significant = [name for name in shifts if p_holm[name] < ALPHA]
    confirmed = [
        name
        for name in significant
        if usable_p_holm[name] < ALPHA and usable[name].estimate * effects[name].estimate > 0
    ]
    decisive = max(confirmed or shifts, key=lambda name: abs(effects[name].estimate))
    if confirmed:
        return Judgement("affected", None, decisive, effects, p_holm, able)

    seems_unaffected = _are_negligible(effects) and able.ci[0] > CHANCE
    # A model that refuses one question would otherwise be cleared by a shift of zero that nothing was measured for.
    most_pages_are_usable = all(2 * usable[name].pages >= effects[name].pages for name in shifts)
    holds_on_usable = most_pages_are_usable and _are_negligible(usable)
    if seems_unaffected and holds_on_usable and cut_off <= MOST_CUT_OFF and not significant:
        return Judgement("unaffected", None, decisive, effects, p_holm, able)

    rests_on_unusable = bool(significant) or seems_unaffected
    return Judgement("inconclusive", _reason(able, cut_off, blank, rests_on_unusable), decisive, effects, p_holm, able)
