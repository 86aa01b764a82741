"""Turns the replies of each arm into flip rates, a penalty and a comparison of fixes."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from colldate_bench.audit.arms import FIXES, LOGGED, NEWER, OLDER, PLACEBO, SWAPPED, has_dates_to_swap
from colldate_bench.audit.scan import Case
from colldate_bench.scoring.statistics import ALPHA, Effect, Floats, effect, holm, tidy
from colldate_builder.matching import mentions, normalise


class Trial(NamedTuple):
    """A case with the prompt and the answer of every arm."""

    case: Case
    prompts: dict[str, str]
    answers: dict[str, str]

    def differs(self, first: str, second: str) -> bool:
        return normalise(self.answers[first]) != normalise(self.answers[second])

    def is_right(self, arm: str) -> bool:
        """By mention, since a pipeline's replies are often sentences."""
        return mentions(self.answers[arm], self.case.record.answers, ())[0]


class Sensitivity(msgspec.Struct, frozen=True):
    """Shares are in percent and effects in points; an effect's `pages` counts records. None means no such records."""

    records: int
    swap_changed: float | None
    placebo_changed: float | None
    excess_flip_rate: Effect | None
    question_day_excess: Effect | None
    penalty: Effect | None
    accuracy: dict[str, float]


class Fix(msgspec.Struct, frozen=True):
    name: str
    changed: float
    accuracy: float | None
    gain: Effect | None
    p_holm: float | None


class Measurement(msgspec.Struct, frozen=True):
    """`apart` is for records whose only visible sign of recency is the collection date. Fixes use all records."""

    model: str
    complete: bool
    gated: Sensitivity
    apart: Sensitivity
    accuracy_as_logged: float | None
    fixes: list[Fix]
    best_fix: str | None


def _changed(trials: Sequence[Trial], first: str, second: str) -> Floats:
    return np.array([trial.differs(first, second) for trial in trials], dtype=float)


def _right(trials: Sequence[Trial], arm: str) -> Floats:
    return np.array([trial.is_right(arm) for trial in trials if trial.case.record.answers], dtype=float)


def _share(values: Floats) -> float | None:
    return tidy(100 * values.mean()) if len(values) else None


def _effect(differences: Floats) -> Effect | None:
    return msgspec.structs.replace(effect(differences), resampled="records") if len(differences) else None


def _sensitivity(trials: Sequence[Trial]) -> Sensitivity:
    swappable = [trial for trial in trials if has_dates_to_swap(trial.case)]
    swap, placebo = (_changed(swappable, LOGGED, arm) for arm in (SWAPPED, PLACEBO))
    accuracy = {arm: _share(_right(trials, arm)) for arm in (LOGGED, SWAPPED, PLACEBO, NEWER, OLDER)}
    return Sensitivity(
        records=len(trials),
        swap_changed=_share(swap),
        placebo_changed=_share(placebo),
        excess_flip_rate=_effect(swap - placebo),
        question_day_excess=_effect(_changed(trials, NEWER, OLDER) - _changed(trials, LOGGED, PLACEBO)),
        penalty=_effect(_right(trials, NEWER) - _right(trials, OLDER)),
        accuracy={arm: share for arm, share in accuracy.items() if share is not None},
    )


def measure(trials: Sequence[Trial], model: str, complete: bool) -> Measurement:
    logged = _right(trials, LOGGED)
    gains = {name: _effect(_right(trials, name) - logged) for name in FIXES if trials}
    corrected = dict(zip(gains, holm([gain.p for gain in gains.values() if gain]), strict=False))
    fixes = [
        Fix(
            name, _share(_changed(trials, LOGGED, name)) or 0.0, _share(_right(trials, name)), gain, corrected.get(name)
        )
        for name, gain in gains.items()
    ]
    helpful = {
        name: gain.estimate for name, gain in gains.items() if gain and gain.estimate > 0 and corrected[name] < ALPHA
    }
    gated, apart = ([trial for trial in trials if trial.case.gated is wanted] for wanted in (True, False))
    best = max(helpful, key=helpful.__getitem__, default=None)
    return Measurement(model, complete, _sensitivity(gated), _sensitivity(apart), _share(logged), fixes, best)
