"""Which fix to make, and how. Only one that was measured to help is named."""

from collections.abc import Sequence

from colldate_bench.audit.measure.cases import Case
from colldate_bench.audit.measure.fixes import HIDE
from colldate_bench.audit.measure.measuring import Measurement
from colldate_bench.audit.measure.subject import Subject
from colldate_bench.audit.report.code_changes import code_change
from colldate_bench.audit.report.template_changes import template_without_fetch_date
from colldate_builder.errors import option


def change_for(fix: str, cases: Sequence[Case], subject: Subject) -> str:
    """A template can hide a date. The other fixes belong before it, in the code."""
    template = subject.template
    new_template = None
    if fix == HIDE and template and template.is_jinja:
        new_template = template_without_fetch_date(template, [case.record for case in cases], subject.options)
    return new_template or code_change(fix, cases, subject.options)


def advice_on(measured: Measurement) -> str:
    if measured.finding == "inconclusive":
        return "No fix is named, since no harm has been shown."
    if measured.finding == "unaffected":
        return "This pipeline needs no fix for its collection dates."
    if not measured.fixes:
        return "The fixes could not be measured. Run the same command again."
    if measured.best_fix is None:
        none = "No fix lowered the stale shift without losing right answers, so none is advised."
        if 2 * measured.unordered > measured.records:
            return f"{none} Log when each page last changed, or name that field with {option('revision_field')}."
        return none
    assert measured.staleness
    best = measured.fixes[0]
    before = measured.staleness.decisive.effect.estimate
    return (
        f"The fix that did best: {best.name}. It took the stale shift from {before:z.0f} to "
        f"{best.stale_shift.estimate:z.0f} points, and right answers from "
        f"{best.right - best.right_gain.estimate:z.0f}% to {best.right:.0f}%. The change to make:"
    )
