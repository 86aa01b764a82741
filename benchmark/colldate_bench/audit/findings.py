"""An audit's result."""

import msgspec

from colldate_bench.audit.measure import Measurement
from colldate_bench.audit.scan import Scan

FINDINGS_FORMAT = 1


class Findings(msgspec.Struct, frozen=True):
    """What `colldate-audit --json` prints. `measured` is None without a model, or with nothing to measure."""

    format: int
    verdict: str
    scan: Scan
    measured: Measurement | None
    advice: str
    changes: list[str]
    warnings: list[str]

    @property
    def excess_flip_rate(self) -> float | None:
        """In points, on the records that the gate judges."""
        excess = self.measured and self.measured.gated.excess_flip_rate
        return excess.estimate if excess else None
