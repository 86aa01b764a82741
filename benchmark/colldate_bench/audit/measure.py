"""Turns the replies of each arm into a measurement: the stale shift, flip rates, accuracy and the fixes."""

from collections.abc import Sequence

import msgspec
import numpy as np

from colldate_bench.audit.arms import DROP, FIXES, INSTRUCTED, LOGGED, NEWER, OLDER, PLACEBO, SWAPPED, has_dates_to_swap
from colldate_bench.audit.fixes import Remedy, best_of, remedy
from colldate_bench.audit.shift import Finding, Staleness, record_effect, staleness
from colldate_bench.audit.trial import Trial as Trial
from colldate_bench.scoring.statistics import Effect, Floats, holm, tidy


class Sensitivity(msgspec.Struct, frozen=True):
    """Shares are in percent and effects in points; an effect's `pages` counts records. None means no such records.

    Findings rest on `staleness` alone. The flip rates count any change of wording, and have no direction.
    """

    records: int
    swap_changed: float | None
    placebo_changed: float | None
    excess_flip_rate: Effect | None
    question_day_excess: Effect | None
    penalty: Effect | None
    accuracy: dict[str, float]
    staleness: Staleness | None = None


class Fix(msgspec.Struct, frozen=True):
    """`accuracy` and its `gain` need gold answers. `remedy` is measured only where the pipeline is affected."""

    name: str
    changed: float
    accuracy: float | None
    gain: Effect | None
    p_holm: float | None
    remedy: Remedy | None = None


class Measurement(msgspec.Struct, frozen=True):
    """`apart` is for records whose only visible sign of recency is the collection date. Fixes use all records."""

    model: str
    complete: bool
    gated: Sensitivity
    apart: Sensitivity
    accuracy_as_logged: float | None
    fixes: list[Fix]
    best_fix: str | None

    @property
    def finding(self) -> Finding:
        return self.gated.staleness.finding if self.gated.staleness else "inconclusive"


def _changed(trials: Sequence[Trial], first: str, second: str) -> Floats:
    asked = [trial for trial in trials if first in trial.answers and second in trial.answers]
    return np.array([trial.differs(first, second) for trial in asked], dtype=float)


def _right(trials: Sequence[Trial], arm: str) -> Floats:
    with_gold = [trial for trial in trials if trial.case.record.answers and arm in trial.answers]
    return np.array([trial.is_right(arm) for trial in with_gold], dtype=float)


def _share(values: Floats) -> float | None:
    return tidy(100 * values.mean()) if len(values) else None


def _effect(differences: Floats) -> Effect | None:
    return record_effect(differences) if len(differences) else None


def _sensitivity(trials: Sequence[Trial], may_be_shown: bool) -> Sensitivity:
    swappable = [trial for trial in trials if has_dates_to_swap(trial.case)]
    swap = _changed(swappable, LOGGED, SWAPPED)
    placebo = _changed(swappable, LOGGED, PLACEBO)
    accuracy = {arm: _share(_right(trials, arm)) for arm in (LOGGED, SWAPPED, PLACEBO, NEWER, OLDER)}
    return Sensitivity(
        records=len(trials),
        swap_changed=_share(swap),
        placebo_changed=_share(placebo),
        excess_flip_rate=_effect(swap - placebo) if len(placebo) else None,
        question_day_excess=_effect(_changed(trials, NEWER, OLDER) - _changed(trials, LOGGED, PLACEBO)),
        penalty=_effect(_right(trials, NEWER) - _right(trials, OLDER)),
        accuracy={arm: share for arm, share in accuracy.items() if share is not None},
        staleness=staleness(trials, may_be_shown),
    )


def _remedies(trials: Sequence[Trial], found: Staleness | None) -> dict[str, Remedy]:
    if found is None or found.finding != "affected":
        return {}
    was_asked = all(INSTRUCTED[SWAPPED] in trial.answers for trial in trials if trial.case.gated)
    return {name: remedy(name, trials, found) for name in FIXES} if was_asked else {}


def _fixes(trials: Sequence[Trial], remedies: dict[str, Remedy]) -> list[Fix]:
    gains = {name: _effect(_right(trials, name) - _right(trials, LOGGED)) for name in FIXES}
    corrected = dict(zip(gains, holm([gain.p for gain in gains.values() if gain]), strict=False))
    fixes = []
    for name in FIXES:
        changed = _share(_changed(trials, LOGGED, name)) or 0.0
        accuracy = _share(_right(trials, name))
        fixes.append(Fix(name, changed, accuracy, gains[name], corrected.get(name), remedies.get(name)))
    return fixes


def measure(trials: Sequence[Trial], model: str, complete: bool, may_be_shown: bool = False) -> Measurement:
    gated = _sensitivity([trial for trial in trials if trial.case.gated], may_be_shown)
    apart = _sensitivity([trial for trial in trials if not trial.case.gated], may_be_shown)
    remedies = _remedies(trials, gated.staleness)
    fixes = _fixes(trials, remedies) if trials and DROP in trials[0].answers else []
    return Measurement(model, complete, gated, apart, _share(_right(trials, LOGGED)), fixes, best_of(remedies))
