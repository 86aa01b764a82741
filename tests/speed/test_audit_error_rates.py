"""The error rates that docs/audit-method.md states. The default tests run the same simulation, fewer times."""

import pytest

from simulated_pipelines import IGNORING, percent_affected, stale_on_30_percent, stale_on_30_percent_and_noisy

RUNS = 300


@pytest.mark.parametrize("size", [16, 50])
@pytest.mark.parametrize("pipeline", [*IGNORING, stale_on_30_percent, stale_on_30_percent_and_noisy])
def test_error_rates(pipeline, size):
    rate = percent_affected(pipeline, size, RUNS)
    print(f"\n{pipeline.__name__}, {size} records: affected in {rate:.1f}% of {RUNS:,} runs")
    if pipeline in IGNORING:
        assert rate <= 6
    elif size >= 50:
        assert rate >= 90
