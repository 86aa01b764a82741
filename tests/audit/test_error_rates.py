import pytest

from simulated_pipelines import IGNORING, coin_flip, percent_affected, stale_on_30_percent


@pytest.mark.parametrize("pipeline", IGNORING)
def test_a_pipeline_that_ignores_the_dates_is_seldom_called_affected(pipeline):
    assert percent_affected(pipeline, 16, runs=100) <= 6


def test_nor_on_more_records():
    assert percent_affected(coin_flip, 50, runs=100) <= 6


def test_a_pipeline_that_goes_stale_on_30_percent_of_records_is_caught():
    assert percent_affected(stale_on_30_percent, 50, runs=50) >= 90
