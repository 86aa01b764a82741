"""What `--fail-above` makes of an audit."""

from typing import NamedTuple

from colldate_bench.audit.report.findings import Findings


class Gate(NamedTuple):
    passed: bool
    message: str


def _failure(findings: Findings, most: float) -> str | None:
    shift, deciding = findings.stale_shift, findings.deciding
    if findings.finding == "affected" and shift is not None and abs(shift) > most:
        return f"the stale shift is {shift:.1f} points, and the most allowed is {most:g} either way"
    if deciding and deciding.ignores_documents:
        return "the target does not answer from the documents that it is given"
    measured = findings.measured
    if measured is None:
        is_missed = bool(findings.scan.at_risk or findings.scan.at_risk_if_ranked)
    else:
        is_missed = measured.misses_the_pipeline and measured.may_be_at_risk
    if is_missed:
        return "records are at risk, and they could not be measured as your pipeline would ask them"
    # A pipeline that answers nothing has no stale shift, and must not pass for that.
    if deciding.is_unjudged if deciding else findings.probe and findings.probe.tried:
        return "nothing could be judged. Most replies are empty, refused, or support both versions or none"
    return None


def gate(findings: Findings, most: float, strict: bool) -> Gate:
    if failure := _failure(findings, most):
        return Gate(False, f"Gate failed: {failure}.")
    if findings.finding == "unaffected":
        return Gate(True, "Gate passed: the pipeline is unaffected.")
    if findings.finding == "affected":
        return Gate(True, f"Gate passed: affected, but the shift of {findings.stale_shift:.1f} is within {most:g}.")
    reason = "the finding is inconclusive" if findings.deciding else "no record could be measured"
    if strict:
        return Gate(False, f"Gate failed under --strict: {reason}.")
    return Gate(True, f"warning: {reason}, so the gate has cleared nothing. With --strict this would fail.")
