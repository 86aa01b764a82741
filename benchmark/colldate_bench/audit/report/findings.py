"""An audit's result."""

import msgspec

from colldate_bench.audit.logs.reading import Reading
from colldate_bench.audit.measure.measuring import Measurement
from colldate_bench.audit.measure.probe import Probe
from colldate_bench.audit.scan.scanner import Scan
from colldate_bench.scoring.finding import Finding

FINDINGS_FORMAT = 2


class Findings(msgspec.Struct, frozen=True, kw_only=True):
    """What `colldate-audit --json` prints.

    `finding` is None for a scan, and rests on the probe's records if `constructed` is true. `stale_shift` is the
    figure that the gate judges, in points. `measured` is of logged records alone. `changes` has the change for the
    best fix, and `changes_by_fix` that for each fix that was measured.
    """

    format: int = FINDINGS_FORMAT
    finding: Finding | None = None
    stale_shift: float | None = None
    constructed: bool = False
    verdict: str
    advice: str = ""
    changes: list[str] = []
    changes_by_fix: dict[str, str] = {}
    warnings: list[str]
    reading: Reading
    scan: Scan
    measured: Measurement | None = None
    probe: Probe | None = None
    requests: int = 0
    complete: bool = True

    @property
    def deciding(self) -> Measurement | None:
        """The logged records decide. Constructed ones do so only where those settle nothing."""
        measured, probed = self.measured, self.probe.measured if self.probe else None
        if measured is None or probed is None:
            return measured or probed
        if measured.finding != "inconclusive":
            return measured
        # What keeps the logged records from clearing the pipeline cannot be made up for by constructed ones.
        may_clear = not (measured.misses_the_pipeline or measured.is_unjudged)
        return probed if probed.finding == "affected" or (may_clear and probed.records > measured.records) else measured
