"""What `--fail-above` makes of an audit."""

from typing import NamedTuple

from colldate_bench.audit.report.findings import Findings


class Gate(NamedTuple):
    passed: bool
    message: str


def _judged_nothing(findings: Findings) -> bool:
    """A pipeline that answers nothing has no stale shift, and must not pass for that."""
    if deciding := findings.deciding:
        staleness = deciding.gated or deciding.apart
        return bool(staleness and staleness.is_unjudged)
    return bool(findings.probe and findings.probe.tried)


def gate(findings: Findings, most: float, strict: bool) -> Gate:
    shift = findings.stale_shift
    if findings.finding == "affected" and shift is not None and abs(shift) > most:
        return Gate(False, f"Gate failed: the stale shift is {shift:.1f} points; the most allowed is {most:g}.")
    if _judged_nothing(findings):
        return Gate(
            False, "Gate failed: nothing could be judged. Most replies are empty, refused or off the documents."
        )
    if findings.finding == "affected":
        return Gate(True, f"Gate passed: affected, but the stale shift of {shift:.1f} points is within {most:g}.")
    if findings.finding == "unaffected":
        return Gate(True, "Gate passed: the pipeline is unaffected.")
    reason = "the finding is inconclusive"
    if shift is None:
        reason = "no record was fit for the gate, so --fail-above judged nothing"
    if strict:
        return Gate(False, f"Gate failed under --strict: {reason}.")
    return Gate(True, f"warning: {reason}. With --strict this would fail.")
