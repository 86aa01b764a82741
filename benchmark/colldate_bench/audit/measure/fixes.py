"""The three fixes: what each does to the documents, to the stale shift, and to right answers."""

from collections.abc import Callable, Sequence

import msgspec
import numpy as np

from colldate_bench.audit.measure.cases import Case, Trial
from colldate_bench.audit.measure.shift import CONTRASTS, distinct, stale_replies
from colldate_bench.audit.measure.swaps import LOGGED, Plan, swaps
from colldate_bench.audit.records.ages import Age
from colldate_bench.audit.records.edits import DROPPED
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.record import Record, Shown
from colldate_bench.audit.records.sources import is_vague, source_of
from colldate_bench.audit.scan.scanner import Scan
from colldate_bench.audit.scan.versions import Conflict, collection_dates
from colldate_bench.scoring.finding import NEGLIGIBLE
from colldate_bench.scoring.statistics import Effect, effect, tidy

HIDE, SHOW_REVISION, KEEP_NEWEST = "hide the fetch date", "show the revision date", "keep only the newest version"
REVISION_LABEL = "Last modified: "


class Remedy(msgspec.Struct, frozen=True):
    """A fix on an affected pipeline. `right` is in percent under the logged dates, and `right_gain` over no fix."""

    name: str
    stale_shift: Effect
    right: float
    right_gain: Effect
    helps: bool


def revision_field(record: Record, at: int) -> str | None:
    """A revision date in the metadata. One in the text is shown already."""
    names = (name for name, field in record.dates[at].items() if field.role == "revision")
    return next((name for name in names if name not in record.documents[at].header), None)


def _hidden(case: Case, shown: list[Shown]) -> list[Shown]:
    return [
        each._replace(
            document=each.document.changed(dict.fromkeys(collection_dates(case.record, each.origin), DROPPED))
        )
        for each in shown
    ]


def _with_revision(case: Case, shown: list[Shown]) -> list[Shown]:
    """At the head of the text, which every prompt shows."""
    fixed = []
    for each in shown:
        document = each.document
        if name := revision_field(case.record, each.origin):
            document = document.changed({}, f"{REVISION_LABEL}{document.fields[name]}\n{document.text}")
        fixed.append(each._replace(document=document))
    return fixed


def _newest(case: Case, shown: list[Shown]) -> list[Shown]:
    outdated = {at for conflict in case.conflicts if conflict.ordered_by for at in conflict.older}
    return [each for each in shown if each.origin not in outdated]


FIXES: dict[str, Callable[[Case, list[Shown]], list[Shown]]] = {
    HIDE: _hidden,
    SHOW_REVISION: _with_revision,
    KEEP_NEWEST: _newest,
}


def names_a_page(record: Record, conflict: Conflict, options: LogOptions) -> bool:
    """Whether a few lines of the user's code could tell the conflict's newest version, and no other page."""
    at = conflict.members[0]
    source = source_of(record.documents[at], options)
    order = record.dates[at].get(conflict.ordered_by or "")
    is_ordered = bool(conflict.ordered_by) and not (order and isinstance(order.stamp, Age))
    return is_ordered and source is not None and not is_vague(*source, options)


def fitting_fixes(cases: Sequence[Case], scan: Scan, options: LogOptions) -> list[str]:
    """Those that the log holds the means for, and that would change something."""
    conflicts = [(case.record, conflict) for case in cases for conflict in case.conflicts]
    has_revisions = any(revision_field(record, conflict.members[0]) for record, conflict in conflicts)
    are_shown = any(field.role == "revision" and field.in_prompt == "shown" for field in scan.fields)
    fits = {
        HIDE: True,
        SHOW_REVISION: has_revisions and not are_shown,
        KEEP_NEWEST: any(names_a_page(record, conflict, options) for record, conflict in conflicts),
    }
    return [name for name in FIXES if fits[name]]


def under_fix(case: Case, fix: str, contrast: str) -> Plan:
    plan = swaps(case)
    return {each: FIXES[fix](case, plan[each]) for each in (LOGGED, *CONTRASTS[contrast])}


def remedy(fix: str, before: Sequence[Trial], after: Sequence[Trial], contrast: str) -> Remedy:
    """`after` has the same cases as `before`, asked `under_fix`."""
    twins = {id(trial): twin for trial, twin in zip(before, after, strict=True)}
    counted = distinct(before, contrast)
    shift_before = np.subtract(*stale_replies(counted, contrast).T)
    shift_left = np.subtract(*stale_replies([twins[id(trial)] for trial in counted], contrast).T)
    right = np.array([trial.is_right(LOGGED) for trial in after], dtype=float)
    gain = effect(right - np.array([trial.is_right(LOGGED) for trial in before], dtype=float))
    is_smaller = abs(shift_left.mean()) < abs(shift_before.mean()) and effect(shift_before - shift_left).significant
    helps = is_smaller and right.any() and gain.estimate >= 0
    return Remedy(fix, effect(shift_left), tidy(100 * right.mean()), gain, bool(helps))


def best_first(remedies: Sequence[Remedy]) -> list[Remedy]:
    """Among those that help, one that leaves no shift to speak of comes first, and then the one most often right."""
    return sorted(
        remedies, key=lambda each: (not each.helps, abs(each.stale_shift.estimate) >= NEGLIGIBLE, -each.right)
    )
