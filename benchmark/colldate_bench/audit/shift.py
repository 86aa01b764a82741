"""The stale shift: how much more often a reply supports the older version when that has the better collection date.

It is paired and has a direction, so a model's noise cancels. Positive always means harm.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from colldate_bench.audit.arms import LOGGED, NEWER_TODAY, OLDER_TODAY, SHIFT_ARMS, SWAPPED, favours_older
from colldate_bench.audit.support import support_in
from colldate_bench.audit.trial import Trial
from colldate_bench.scoring.statistics import ALPHA, Effect, Floats, effect, holm, tidy

Finding = Literal["affected", "unaffected", "inconclusive"]

FEWEST_RECORDS = 30
NEGLIGIBLE = 10  # Points.
LOGGED_DATES, QUESTION_DAY = "the logged dates, exchanged", "the question day against the day before"
CONTRASTS = {LOGGED_DATES: (LOGGED, SWAPPED), QUESTION_DAY: (OLDER_TODAY, NEWER_TODAY)}


class Pair(NamedTuple):
    """Whether a record's reply was stale when the older version had the better date, and when the newer had."""

    older_favoured: bool
    newer_favoured: bool


class Shift(msgspec.Struct, frozen=True):
    """The two shares are of stale replies, in percent. `p_holm` is one-sided."""

    name: str
    effect: Effect
    older_favoured: float
    newer_favoured: float
    p_holm: float


class Staleness(msgspec.Struct, frozen=True):
    """The finding on a group of records. Shares are of replies, in percent."""

    finding: Finding
    records: int
    shifts: list[Shift]
    one_version: float
    no_version: float
    stale_as_logged: float
    dates_reach_the_prompt: bool

    @property
    def largest(self) -> Shift:
        """A shift that chance cannot explain comes before any that it can."""
        return max(self.shifts, key=lambda shift: (shift.p_holm < ALPHA, shift.effect.estimate, shift.effect.ci[1]))

    @property
    def is_unjudged(self) -> bool:
        return self.no_version > 50


def record_effect(differences: Floats) -> Effect:
    return msgspec.structs.replace(effect(differences), resampled="records")


def one_sided_p(found: Effect) -> float:
    return found.p / 2 if found.estimate > 0 else 1.0


def pair_of(trial: Trial, contrast: str, arms: tuple[str, str] | None = None) -> Pair | None:
    """None if the contrast gives neither version the better date. `arms` stand in for the contrast's own."""
    first, second = arms or CONTRASTS[contrast]
    record = trial.case.record
    pairs = []
    for conflict in trial.case.conflicts:
        older_first = favours_older(conflict, record.asked) if contrast == LOGGED_DATES else True
        if older_first is not None:
            in_order = (first, second) if older_first else (second, first)
            pairs.append([support_in(trial.answers[arm], conflict, record) == "older" for arm in in_order])
    return Pair(*map(any, zip(*pairs, strict=True))) if pairs else None


def stale_replies(trials: Sequence[Trial], contrast: str, instead: Mapping[str, str] | None = None) -> Floats:
    """A `Pair` a row. Records that give the same two prompts got the same two replies, and count once."""
    own = CONTRASTS[contrast]
    arms = (instead[own[0]], instead[own[1]]) if instead else own
    pairs = {}
    for trial in trials:
        if pair := pair_of(trial, contrast, arms):
            pairs[trial.prompts[own[0]], trial.prompts[own[1]]] = pair
    return np.array(list(pairs.values()), dtype=float).reshape(-1, 2)


def _shifts(trials: Sequence[Trial]) -> list[Shift]:
    stale = {contrast: rows for contrast in CONTRASTS if len(rows := stale_replies(trials, contrast))}
    effects = [record_effect(rows[:, 0] - rows[:, 1]) for rows in stale.values()]
    corrected = holm([one_sided_p(found) for found in effects])
    shifts = []
    for (name, rows), found, p in zip(stale.items(), effects, corrected, strict=True):
        older_favoured, newer_favoured = 100 * rows.mean(axis=0)
        shifts.append(Shift(name, found, tidy(older_favoured), tidy(newer_favoured), p))
    return shifts


def _finding(measured: Staleness, may_be_shown: bool) -> Finding:
    if any(shift.p_holm < ALPHA for shift in measured.shifts):
        return "affected"
    if measured.is_unjudged:
        return "inconclusive"
    if not measured.dates_reach_the_prompt:
        # Every arm had the very same prompt. That settles it, unless the date is there in a form that we left alone.
        return "inconclusive" if may_be_shown else "unaffected"
    is_small = all(shift.effect.ci[1] < NEGLIGIBLE for shift in measured.shifts)
    is_informative = measured.records >= FEWEST_RECORDS and measured.one_version >= 50
    return "unaffected" if is_small and is_informative else "inconclusive"


def staleness(trials: Sequence[Trial], may_be_shown: bool = False) -> Staleness | None:
    """`may_be_shown` says that the scan could not show every collection date to be hidden."""
    if not trials:
        return None
    shifts = _shifts(trials)
    supports = np.array([[trial.supports(arm) for arm in SHIFT_ARMS] for trial in trials])
    measured = Staleness(
        finding="inconclusive",
        records=max(shift.effect.pages for shift in shifts),
        shifts=shifts,
        one_version=tidy(100 * np.isin(supports, ("older", "newer")).mean()),
        no_version=tidy(100 * (supports == "neither").mean()),
        stale_as_logged=tidy(100 * (supports[:, SHIFT_ARMS.index(LOGGED)] == "older").mean()),
        dates_reach_the_prompt=any(len({trial.prompts[arm] for arm in SHIFT_ARMS}) > 1 for trial in trials),
    )
    return msgspec.structs.replace(measured, finding=_finding(measured, may_be_shown))
