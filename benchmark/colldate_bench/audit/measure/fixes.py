"""Measures each fix: what is left of the stale shift, and whether right answers are lost."""

from collections.abc import Sequence

import msgspec
import numpy as np

from colldate_bench.audit.measure.answered import Trial
from colldate_bench.audit.measure.shift import CONTRASTS, Staleness, one_sided_p, record_effect, stale_replies
from colldate_bench.audit.measure.swaps import INSTRUCT, INSTRUCTED, LOGGED
from colldate_bench.scoring.statistics import ALPHA, Effect, tidy


class Remedy(msgspec.Struct, frozen=True):
    """A fix on an affected pipeline. `right` is in percent, and `right_gain` is against the replies as logged."""

    stale_shift: Effect
    lowers_the_shift: bool
    right: float
    right_gain: Effect

    @property
    def helps(self) -> bool:
        return self.lowers_the_shift and self.right_gain.estimate >= 0


def _with_the_instruction(gated: Sequence[Trial], before: Staleness) -> tuple[Effect, bool]:
    """The larger shift that is left, and whether the one that was found fell by more than chance."""
    left = {}
    for contrast in CONTRASTS:
        rows = stale_replies(gated, contrast, INSTRUCTED)
        if len(rows):
            left[contrast] = rows[:, 0] - rows[:, 1]
    found = before.largest
    rows = stale_replies(gated, found.name)
    fall = record_effect(rows[:, 0] - rows[:, 1] - left[found.name])
    largest = max(map(record_effect, left.values()), key=lambda shift: shift.estimate)
    return largest, one_sided_p(fall) < ALPHA and largest.estimate < found.effect.estimate


def remedy(fix: str, trials: Sequence[Trial], before: Staleness) -> Remedy:
    """Right answers are counted on all records, since dropping a date hurts most where it is the only sign."""
    if fix == INSTRUCT:
        shift, is_lower = _with_the_instruction([trial for trial in trials if trial.case.gated], before)
    else:  # Without the field, or with one value in it, both assignments are the same prompt.
        shift, is_lower = record_effect(np.zeros(before.records)), True
    right = np.array([trial.is_right(fix) for trial in trials], dtype=float)
    as_logged = np.array([trial.is_right(LOGGED) for trial in trials], dtype=float)
    return Remedy(shift, is_lower, tidy(100 * right.mean()), record_effect(right - as_logged))


def best_of(remedies: dict[str, Remedy]) -> str | None:
    helpful = {name: found for name, found in remedies.items() if found.helps}
    return max(
        helpful, key=lambda name: (-max(helpful[name].stale_shift.estimate, 0), helpful[name].right), default=None
    )
