"""Which fix to make. Only one that was measured to help is named."""

from collections.abc import Iterator

from colldate_bench.audit.measure.fixes import Remedy
from colldate_bench.audit.measure.measurement import Measurement
from colldate_bench.audit.measure.swaps import DROP
from colldate_bench.audit.prompts.template import PromptTemplate
from colldate_bench.audit.report.changes import code_changes, template_changes
from colldate_bench.audit.scan.scanner import Scan


def exposed_fields(scan: Scan) -> list[str]:
    return [field.name for field in scan.fields if field.role == "collection" and field.in_prompt != "hidden"]


def change_to_make(
    scan: Scan, fix: str, template: PromptTemplate | None = None, is_pipeline: bool = False
) -> Iterator[str]:
    """In the template where it names the field, and otherwise in the code of the log's framework."""
    fields = exposed_fields(scan)
    if is_pipeline:  # A function may rank by a field that it keeps out of the prompt.
        fields = [field.name for field in scan.fields if field.role == "collection"]
    elif template and template.is_jinja:
        changes, fields = template_changes(template, fields, fix)
        yield from changes
    if fields:
        yield from code_changes(scan, fields, fix, is_pipeline)


def _outcome(name: str, remedy: Remedy, before: float) -> str:
    right = remedy.right
    return (
        f"The fix that did best: {name}. It took the stale shift from {before:.0f} to "
        f"{remedy.stale_shift.estimate:z.0f} points, and right answers from "
        f"{right - remedy.right_gain.estimate:z.0f}% to {right:.0f}%. The change to make:"
    )


def fix_verdict(measured: Measurement | None) -> tuple[str, str]:
    """A sentence, and the fix that it speaks of. Print that fix's change only if it is `measured.best_fix`."""
    if measured is None:
        return "No fix is named until it has been measured. Add --model to do so.", DROP
    staleness = measured.gated
    if staleness is None or staleness.finding == "inconclusive":
        return "No fix is named, since no harm has been shown.", DROP
    if staleness.finding == "unaffected":
        return "This pipeline needs no fix for its collection dates.", DROP
    if best := measured.best_fix:
        return _outcome(best, measured.fixes[best], staleness.largest.effect.estimate), best
    if not measured.fixes:
        return "The fixes could not be measured. Run the same command again.", DROP
    return "None of the three fixes lowered the stale shift without losing right answers, so none is advised.", DROP
