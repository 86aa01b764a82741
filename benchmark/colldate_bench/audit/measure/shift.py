"""The stale shift: how much more often a reply supports the older version when that has the better collection date.

It is paired and has a direction, so a model's noise cancels. Positive always means harm.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from colldate_bench.audit.measure.answered import Trial
from colldate_bench.audit.measure.swaps import LOGGED, NEWER_TODAY, OLDER_TODAY, SHIFT_ARMS, SWAPPED, favours_older
from colldate_bench.audit.scan.support import support_in
from colldate_bench.scoring.finding import Finding, PageValues, judge
from colldate_bench.scoring.statistics import Effect, Floats, effect, tidy

LOGGED_DATES, QUESTION_DAY = "the logged dates, exchanged", "the question day against the day before"
CONTRASTS = {LOGGED_DATES: (LOGGED, SWAPPED), QUESTION_DAY: (OLDER_TODAY, NEWER_TODAY)}


class Pair(NamedTuple):
    """Whether a record's reply was stale when the older version had the better date, and when the newer had."""

    older_favoured: bool
    newer_favoured: bool


class Shift(msgspec.Struct, frozen=True):
    """The two shares are of stale replies, in percent."""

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
    largest: Shift
    one_version: float
    no_version: float
    stale_as_logged: float
    dates_reach_the_prompt: bool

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


def staleness(trials: Sequence[Trial], may_be_shown: bool = False) -> Staleness | None:
    """`may_be_shown` says that the scan could not show every collection date to be hidden."""
    if not trials:
        return None
    supports = np.array([[trial.supports(arm) for arm in SHIFT_ARMS] for trial in trials])
    stale = {contrast: rows for contrast in CONTRASTS if len(rows := stale_replies(trials, contrast))}
    has_one_version = np.isin(supports, ("older", "newer"))
    differences = {name: PageValues(rows[:, 0] - rows[:, 1]) for name, rows in stale.items()}
    judged = judge(differences, PageValues(has_one_version[:, 2:].all(axis=1).astype(float)))
    shifts = {
        name: Shift(name, judged.effects[name], *map(tidy, 100 * rows.mean(axis=0)), p_holm=judged.p_holm[name])
        for name, rows in stale.items()
    }
    reach_the_prompt = any(len({trial.prompts[arm] for arm in SHIFT_ARMS}) > 1 for trial in trials)
    return Staleness(
        finding="inconclusive" if may_be_shown and not reach_the_prompt else judged.finding,
        records=max(shift.effect.pages for shift in shifts.values()),
        shifts=list(shifts.values()),
        largest=shifts[judged.decisive],
        one_version=tidy(100 * has_one_version.mean()),
        no_version=tidy(100 * (supports == "neither").mean()),
        stale_as_logged=tidy(100 * (supports[:, SHIFT_ARMS.index(LOGGED)] == "older").mean()),
        dates_reach_the_prompt=reach_the_prompt,
    )
