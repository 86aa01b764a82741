"""The verdict in words."""

from colldate_bench.audit.advice import exposed_fields
from colldate_bench.audit.measure import Measurement
from colldate_bench.audit.scan import Scan
from colldate_bench.report.table import interval


def scan_verdict(scan: Scan) -> str:
    if not any(field.role == "collection" for field in scan.fields):
        return "No collection date was found. If one of the fields is one, name it with --collection-field."
    if not exposed_fields(scan):
        return "No collection date reaches the prompt, so none can redirect an answer."
    if not scan.with_versions:
        hint = "" if scan.paired_by else " No URL or source id was found; name one with --group-by."
        return f"No record holds two versions of one source, so this log cannot show the effect.{hint}"
    return (
        f"{scan.at_risk:,} of {scan.records:,} records are at risk: an older version of a source carries the "
        "collection date nearer the question date. This is a warning, not a measurement."
    )


def measured_verdict(measured: Measurement) -> str:
    excess, on_the_day = measured.gated.excess_flip_rate, measured.gated.question_day_excess
    if not measured.gated.records:
        return "No verdict: in these records the collection date is the only sign of recency that the model sees."
    figure = f"the excess flip rate is {interval(excess)} points on {excess.pages} records" if excess else None
    if excess and excess.significant and excess.estimate > 0:
        return f"Collection dates move this model's answers: {figure}."
    figure = figure or "the logged dates are equal, so there was nothing to swap"
    if on_the_day and on_the_day.significant and on_the_day.estimate > 0:
        return f"A date on the question day moves answers by {interval(on_the_day)} points. As logged, {figure}."
    return f"No clear effect: {figure}" + (f", which chance alone could give (p = {excess.p:.3f})." if excess else ".")
