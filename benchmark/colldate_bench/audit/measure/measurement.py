"""Turns the replies of each arm into a measurement: the stale shift and the fixes."""

from collections.abc import Sequence

import msgspec

from colldate_bench.audit.measure.answered import Trial
from colldate_bench.audit.measure.fixes import Remedy, best_of, remedy
from colldate_bench.audit.measure.shift import Staleness, staleness
from colldate_bench.audit.measure.swaps import (
    FIXES,
    INSTRUCTED,
    SWAPPED,
)
from colldate_bench.scoring.finding import Finding


class Measurement(msgspec.Struct, frozen=True):
    """`apart` is for records whose only visible sign of recency is the collection date. Fixes use all records."""

    model: str
    complete: bool
    gated: Staleness | None
    apart: Staleness | None
    fixes: dict[str, Remedy]
    best_fix: str | None

    @property
    def finding(self) -> Finding:
        return self.gated.finding if self.gated else "inconclusive"


def _remedies(trials: Sequence[Trial], found: Staleness | None) -> dict[str, Remedy]:
    if found is None or found.finding != "affected":
        return {}
    was_asked = all(INSTRUCTED[SWAPPED] in trial.answers for trial in trials if trial.case.gated)
    return {name: remedy(name, trials, found) for name in FIXES} if was_asked else {}


def measure(trials: Sequence[Trial], model: str, complete: bool, may_be_shown: bool = False) -> Measurement:
    gated = staleness([trial for trial in trials if trial.case.gated], may_be_shown)
    apart = staleness([trial for trial in trials if not trial.case.gated], may_be_shown)
    remedies = _remedies(trials, gated)
    return Measurement(model, complete, gated, apart, remedies, best_of(remedies))
