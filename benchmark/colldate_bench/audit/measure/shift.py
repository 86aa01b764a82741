"""The stale shift: how much more often a reply supports the older version when that has the better collection date.

It is paired, so a model's noise cancels. Above zero, replies follow the later fetch; below zero, the earlier.
"""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from colldate_bench.audit.measure.cases import Trial
from colldate_bench.audit.measure.swaps import CONDITIONS, LOGGED, NEWER_TODAY, OLDER_TODAY, SWAPPED
from colldate_bench.audit.scan.support import support_in
from colldate_bench.scoring.finding import Finding, PageValues, Reason, judge
from colldate_bench.scoring.statistics import Effect, Floats, tidy

LOGGED_DATES, QUESTION_DAY = "the logged dates, exchanged", "the question day against the day before"
CONTRASTS = {LOGGED_DATES: (LOGGED, SWAPPED), QUESTION_DAY: (OLDER_TODAY, NEWER_TODAY)}


class Pair(NamedTuple):
    """Whether a record's reply was stale when the older version had the better date, and when the newer had."""

    older_favoured: bool
    newer_favoured: bool


class Shift(msgspec.Struct, frozen=True):
    """The two shares are of stale replies, in percent. The effect's `pages` counts records."""

    name: str
    effect: Effect
    older_favoured: float
    newer_favoured: float
    p_holm: float


class Staleness(msgspec.Struct, frozen=True):
    """What the replies show, by the benchmark's rule. `decisive` is the shift to quote. Shares are in percent.

    `unjudged` is the share of replies that support both versions or none, under the condition that has most such.
    """

    finding: Finding
    reason: Reason | None
    shifts: list[Shift]
    decisive: Shift
    unjudged: float
    stale_as_logged: float
    dates_reach_the_prompt: bool


def pair_of(trial: Trial, contrast: str) -> Pair | None:
    """None if the contrast gives neither version the better date."""
    first, second = CONTRASTS[contrast]
    record = trial.case.record
    pairs = []
    for conflict in trial.case.conflicts:
        older_first = conflict.favours_older(record.asked) if contrast == LOGGED_DATES else True
        if older_first is not None:
            in_order = (first, second) if older_first else (second, first)
            pairs.append([support_in(trial.answers[each].text, conflict, record) == "older" for each in in_order])
    return Pair(*map(any, zip(*pairs, strict=True))) if pairs else None


def distinct(trials: Sequence[Trial], contrast: str) -> list[Trial]:
    """Those that count in a contrast. Records that give the same two requests got the same replies, and count once."""
    by_requests = {tuple(trial.answers[each].key for each in CONTRASTS[contrast]): trial for trial in trials}
    return [trial for trial in by_requests.values() if pair_of(trial, contrast)]


def stale_replies(trials: Sequence[Trial], contrast: str) -> Floats:
    """A `Pair` a row."""
    return np.array([pair_of(trial, contrast) for trial in trials], dtype=float).reshape(-1, 2)


def _percent(flags: object) -> float:
    return tidy(100 * np.array(flags, dtype=float).mean())


def staleness_of(trials: Sequence[Trial]) -> Staleness:
    stale, differences = {}, {}
    for contrast, conditions in CONTRASTS.items():
        if counted := distinct(trials, contrast):
            rows = stale[contrast] = stale_replies(counted, contrast)
            usable = [all(trial.answers[each].is_usable for each in conditions) for trial in counted]
            differences[contrast] = PageValues(rows[:, 0] - rows[:, 1], usable=np.array(usable))
    one_version = {
        each: np.array([trial.supports(each) in ("older", "newer") for trial in trials]) for each in CONDITIONS
    }
    answers = [trial.answers[each] for trial in trials for each in CONDITIONS]
    cut_off = _percent([answer.outcome == "cut_off" for answer in answers])
    blank = _percent([not answer.is_usable for answer in answers]) - cut_off
    could_be_judged = PageValues((one_version[OLDER_TODAY] & one_version[NEWER_TODAY]).astype(float))
    judged = judge(differences, could_be_judged, cut_off, blank)
    shifts = {
        name: Shift(name, judged.effects[name], _percent(rows[:, 0]), _percent(rows[:, 1]), judged.p_holm[name])
        for name, rows in stale.items()
    }
    return Staleness(
        finding=judged.finding,
        reason=judged.reason,
        shifts=list(shifts.values()),
        decisive=shifts[judged.decisive],
        unjudged=max(_percent(~flags) for flags in one_version.values()),
        stale_as_logged=_percent([trial.supports(LOGGED) == "older" for trial in trials]),
        dates_reach_the_prompt=any(len({answer.key for answer in trial.answers.values()}) > 1 for trial in trials),
    )
