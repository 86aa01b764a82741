"""The rounds of asking: the probe's plain replies, the arms, and for an affected pipeline the fixes."""

from collections.abc import Iterable, Sequence
from functools import partial

from colldate_bench.audit.measure.answered import Trial
from colldate_bench.audit.measure.asking import Asker
from colldate_bench.audit.measure.measurement import Measurement, measure
from colldate_bench.audit.measure.probe import Probe, Prober
from colldate_bench.audit.measure.swaps import LOGGED, Variant, planned_arms
from colldate_bench.audit.records.record import Record
from colldate_bench.audit.scan.scanner import Case


def _as_logged(case: Case) -> dict[str, Variant]:
    return {LOGGED: Variant(case.record.question, case.record.documents)}


class Rounds:
    """`left_out` counts the records for which a request failed."""

    def __init__(self, asker: Asker, model: str, may_be_shown: bool) -> None:
        self._asker = asker
        self._measure = partial(measure, model=model, may_be_shown=may_be_shown)
        self.trials: list[Trial] = []
        self.left_out = 0

    def measure(self, cases: Sequence[Case]) -> Measurement:
        trials = self._asker.trials(cases, partial(planned_arms, with_fixes=False))
        measured = self._measure(trials, complete=len(trials) == len(cases))
        answered = len(trials)
        if measured.finding == "affected":
            with_fixes = self._asker.trials(cases, partial(planned_arms, with_fixes=True))
            answered = len(with_fixes)
            trials = with_fixes or trials
            measured = self._measure(trials, complete=answered == len(cases))
        self.left_out += len(cases) - answered
        self.trials += trials
        return measured

    def probe(self, prober: Prober, log: Iterable[Record]) -> Probe:
        prober.find_versions(log)
        plain = self._asker.trials(prober.plain, _as_logged)
        self.left_out += len(prober.plain) - len(plain)
        cases = [case for trial in plain if (case := prober.case(trial.case, trial.answers[LOGGED]))]
        measured = self.measure(cases) if cases else None
        return Probe(len(plain), prober.origins["paired"], prober.origins["derived"], measured)
