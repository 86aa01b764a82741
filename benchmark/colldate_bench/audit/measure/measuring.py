"""Measures a set of records: the swaps, a check for a ranker, and for an affected pipeline the fixes."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import msgspec

from colldate_bench.audit.measure.asking import Asker
from colldate_bench.audit.measure.cases import Case, Obstacle, Trial
from colldate_bench.audit.measure.fixes import Remedy, best_first, fitting_fixes, remedy, under_fix
from colldate_bench.audit.measure.ranking import both_orders, place_decides, ranking_direction
from colldate_bench.audit.measure.shift import Staleness, staleness_of
from colldate_bench.audit.measure.subject import AskedWith, Subject
from colldate_bench.audit.measure.swaps import LOGGED, WITHHELD, Plan, swaps, withheld
from colldate_bench.audit.scan.scanner import Scan
from colldate_bench.scoring.finding import NEGLIGIBLE, Finding
from colldate_builder.errors import InputError

_RECORDS_CHECKED = 5


class Measurement(msgspec.Struct, frozen=True):
    """`staleness` is what the replies show. `finding` is never `unaffected` if they were not the pipeline's own.

    They are not where too many records met `obstacles` (`on_a_stand_in`), or where the logged order of the documents
    follows their fetch dates and decides the replies (`is_ranked`), or where a target `ignores_documents` that it is
    given. `records` were answered, and in `unordered` of them only the collection date says which version is newer.
    `fixes` has the best first.
    """

    model: str
    asked_with: AskedWith
    finding: Finding
    records: int
    unordered: int
    staleness: Staleness | None
    obstacles: dict[Obstacle, int]
    on_a_stand_in: bool
    is_ranked: bool
    ignores_documents: bool
    may_be_at_risk: bool
    fixes: list[Remedy]
    best_fix: str | None

    @property
    def is_unjudged(self) -> bool:
        return self.staleness is not None and self.staleness.unjudged > 50

    @property
    def misses_the_pipeline(self) -> bool:
        return self.on_a_stand_in or self.is_ranked or self.ignores_documents


def _are_few_obstructed(cases: Sequence[Case]) -> bool:
    """Too few to hide a shift that matters, even if the pipeline went stale on each."""
    obstructed = sum(case.obstacle is not None for case in cases)
    return not obstructed or 100 * obstructed < NEGLIGIBLE * len(cases)


class Measurer:
    """`trials` has the swaps of all that was measured. `left_out` counts the records for which a request failed."""

    def __init__(self, subject: Subject, asker: Asker, scan: Scan) -> None:
        self._subject, self._asker, self._scan = subject, asker, scan
        self.trials: list[Trial] = []
        self.left_out = 0

    def ask(self, cases: Sequence[Case], plan_of: Callable[[Case], Plan]) -> list[Trial]:
        trials = self._asker.trials(cases, plan_of)
        self.left_out += len(cases) - len(trials)
        return trials

    def _is_ranked(self, cases: Sequence[Case]) -> bool:
        if self._subject.target:  # It does its own ranking, under each swap.
            return False
        direction = ranking_direction(cases)
        return bool(direction) and place_decides(self.ask(cases, both_orders), direction)

    def _ask_with_less(self, cases: Sequence[Case], plan_of: Callable[[Case], Plan]) -> list[Trial]:
        """Without a date or a document. A target may well fail on that, which is no reason to lose the finding."""
        target = self._subject.target
        if target:
            target.may_fail = True
        trials = self.ask(cases, plan_of)
        if target:
            target.may_fail = False
        return trials

    def _ignores_documents(self, trials: Sequence[Trial]) -> bool:
        """A service that retrieves for itself is unmoved by any swap. It still gives a version that is withheld."""
        if not self._subject.target:
            return False
        still_given = []
        for version in ("older", "newer"):
            cases = [trial.case for trial in trials if trial.supports(LOGGED) == version][:_RECORDS_CHECKED]
            if cases:
                again = self._ask_with_less(cases, partial(withheld, newest=version == "newer"))
                still_given += [trial.supports(WITHHELD) == version for trial in again]
        return 2 * sum(still_given) > len(still_given)

    def _remedies(self, trials: Sequence[Trial], contrast: str) -> list[Remedy]:
        cases = [trial.case for trial in trials]
        remedies = []
        for fix in fitting_fixes(cases, self._scan, self._subject.options):
            plan_of = partial(under_fix, fix=fix, contrast=contrast)
            try:
                self._subject.request(cases[0], next(iter(plan_of(cases[0]).values())))
            except InputError:  # The user's template cannot do without what the fix drops.
                continue
            if len(fixed := self._ask_with_less(cases, plan_of)) == len(trials):
                remedies.append(remedy(fix, trials, fixed, contrast))
        return best_first(remedies)

    def measure(self, cases: Sequence[Case]) -> Measurement:
        risky = [case for case in cases if case.may_be_at_risk]
        is_own = _are_few_obstructed(cases) and _are_few_obstructed(risky)
        if is_own:
            asked = [case for case in cases if case.obstacle is None]
        else:
            asked = [case for case in cases if case.obstacle != "newest_not_sent"]
        trials = self.ask(asked, swaps)
        self.trials += trials
        staleness = staleness_of(trials) if trials else None
        is_ranked = is_own and self._is_ranked([trial.case for trial in trials])
        finding = staleness.finding if staleness else "inconclusive"
        remedies = self._remedies(trials, staleness.decisive.name) if staleness and finding == "affected" else []
        measured = Measurement(
            model=self._subject.model.setup.model,
            asked_with=self._subject.asked_with,
            finding=finding,
            records=len(trials),
            unordered=sum(not trial.case.is_ordered for trial in trials),
            staleness=staleness,
            obstacles=dict(Counter(case.obstacle for case in cases if case.obstacle).most_common()),
            on_a_stand_in=not is_own,
            is_ranked=is_ranked,
            ignores_documents=finding == "unaffected" and self._ignores_documents(trials),
            may_be_at_risk=bool(risky),
            fixes=remedies,
            best_fix=remedies[0].name if remedies and remedies[0].helps else None,
        )
        if finding == "unaffected" and (measured.misses_the_pipeline or measured.is_unjudged):
            return msgspec.structs.replace(measured, finding="inconclusive")
        return measured
