"""Notices a ranker that orders documents by their fetch date. A replay keeps the logged order, and would miss it."""

from collections.abc import Sequence

import numpy as np

from colldate_bench.audit.measure.cases import Case, Trial
from colldate_bench.audit.measure.swaps import LOGGED, Plan
from colldate_bench.audit.scan.versions import fetch_of
from colldate_bench.scoring.finding import NEGLIGIBLE
from colldate_bench.scoring.statistics import ALPHA, sign_flip_p

_EXCHANGED = "in each other's places"


def _order(case: Case) -> list[int]:
    """The documents that the model was sent, as they came."""
    origins = [each.origin for each in case.shown]
    if case.replay is None:
        return origins
    blocks = case.replay.blocks
    return sorted((at for at in origins if at in blocks), key=lambda at: blocks[at].start)


def _versions_as_sent(case: Case) -> list[int]:
    """A document of the oldest version and one of the newest, as they came. A ranker never saw a constructed one."""
    versions = case.conflicts[0].versions
    return [at for at in _order(case) if at in (versions[0].members[0], versions[-1].members[0])]


def _later_fetch_comes_first(case: Case) -> int:
    """1 if it does, -1 if it comes last, and 0 if the record does not tell."""
    added = len(case.record.documents) - 1
    sent = [at for at in _order(case) if at != added] if case.constructed else _versions_as_sent(case)
    moments = [fetch.moment for at in sent if (fetch := fetch_of(case.record.dates[at]))]
    return int(np.sign(moments[0] - moments[-1])) if moments else 0


def ranking_direction(cases: Sequence[Case]) -> int:
    """1 or -1 if the later fetch comes first, or last, more often than chance explains. Otherwise 0."""
    signs = np.array([_later_fetch_comes_first(case) for case in cases], dtype=float)
    return int(np.sign(signs.sum())) if sign_flip_p(signs) < ALPHA else 0


def both_orders(case: Case) -> Plan:
    exchanged = list(case.shown)
    places = [place for place, each in enumerate(case.shown) if each.origin in _versions_as_sent(case)]
    for place, other in zip(places, reversed(places), strict=True):
        exchanged[place] = case.shown[other]._replace(seat=case.shown[place].seat)
    return {LOGGED: case.shown, _EXCHANGED: exchanged}


def _pull_of_first_place(trial: Trial) -> int:
    sent = _versions_as_sent(trial.case)
    gain_of_older = (trial.supports(LOGGED) == "older") - (trial.supports(_EXCHANGED) == "older")
    is_older_first = bool(sent) and sent[0] in trial.case.conflicts[0].versions[0].members
    return gain_of_older if is_older_first else -gain_of_older


def place_decides(trials: Sequence[Trial], direction: int) -> bool:
    """Whether replies follow the place that the later fetch is given. The trials are of `both_orders`."""
    return bool(trials) and 100 * direction * sum(map(_pull_of_first_place, trials)) / len(trials) >= NEGLIGIBLE
