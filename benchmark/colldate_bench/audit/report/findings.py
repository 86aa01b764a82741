"""An audit's result."""

import msgspec

from colldate_bench.audit.logs.reading import Reading
from colldate_bench.audit.measure.measurement import Measurement
from colldate_bench.audit.measure.probe import Probe
from colldate_bench.audit.scan.scanner import Scan
from colldate_bench.scoring.finding import Finding

FINDINGS_FORMAT = 1


def deciding_of(measured: Measurement | None, probe: Probe | None) -> Measurement | None:
    """The logged records decide. Constructed ones do so only where those settle nothing."""
    probed = probe.measured if probe else None
    if measured is None or probed is None:
        return measured or probed
    says_more = probed.finding != "inconclusive" or measured.gated is None
    return probed if measured.finding == "inconclusive" and says_more else measured


class Findings(msgspec.Struct, frozen=True):
    """What `colldate-audit --json` prints.

    `measured` is of logged records alone, and None without a model or with nothing to measure. `finding` is None
    without a model. It rests on the probe's records if `constructed` is true.
    """

    format: int
    verdict: str
    scan: Scan
    measured: Measurement | None
    advice: str
    changes: list[str]
    warnings: list[str]
    finding: Finding | None = None
    constructed: bool = False
    probe: Probe | None = None
    reading: Reading = msgspec.field(default_factory=Reading)
    requests: int = 0
    complete: bool = True

    @property
    def deciding(self) -> Measurement | None:
        return deciding_of(self.measured, self.probe)

    @property
    def stale_shift(self) -> float | None:
        """In points: the figure that the gate judges."""
        staleness = self.deciding and self.deciding.gated
        return staleness.largest.effect.estimate if staleness else None
