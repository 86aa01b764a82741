from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from colldate_bench.scoring.statistics import effect, holm, share_change, share_interval, sign_flip_p


def brute_force_p(differences):
    sums = np.array(list(product((-1, 1), repeat=len(differences)))) @ differences
    return np.mean(np.abs(sums) >= abs(differences.sum()) - 1e-9)


@given(st.lists(st.integers(-12, 12), min_size=1, max_size=11), st.sampled_from([1, 2, 3, 4, 12]))
def test_the_exact_test_equals_brute_force(steps, denominator):
    differences = np.array(steps) / denominator
    assert sign_flip_p(differences) == pytest.approx(brute_force_p(differences))


@pytest.mark.parametrize("pages", [1, 16, 148])
@pytest.mark.parametrize("share", [0, 1])
def test_a_share_on_which_all_pages_agree_gets_wilsons_interval(share, pages):
    wilson = stats.binomtest(share * pages, pages).proportion_ci(method="wilson")
    assert share_interval(np.full(pages, float(share))) == pytest.approx(100 * np.array(wilson), abs=1e-5)


def test_a_share_keeps_the_wider_interval_of_predicates_that_go_together():
    shares = np.repeat([0.0, 1.0] * 6, 10)
    predicates = [str(page // 10) for page in range(len(shares))]
    assert share_interval(shares, predicates) == effect(shares, predicates).ci
    assert share_change(shares, predicates) == effect(shares, predicates)


@given(st.lists(st.sampled_from([-1.0, 0.0, 1.0]), min_size=1, max_size=20))
def test_a_change_of_a_share_is_never_certain_or_impossible(pages):
    found = share_change(np.array(pages))
    low, high = found.ci
    assert -100 <= low <= found.estimate <= high <= 100
    assert low < high


@pytest.mark.parametrize(("gained", "lost"), [(0.03, 0.0), (0.95, 0.0), (0.9, 0.05), (0.1, 0.05), (0.5, 0.1)])
def test_a_change_of_a_share_on_few_pages_holds_the_true_one(gained, lost):
    """Exact, over every sample of 16 pages. The bootstrap alone holds the first of these 39% of the time."""
    covered = 0.0
    for up, down in product(range(17), repeat=2):
        if up + down <= 16:
            counts = [up, down, 16 - up - down]
            low, high = share_change(np.repeat([1.0, -1.0, 0.0], counts)).ci
            if low <= 100 * (gained - lost) <= high:
                covered += stats.multinomial.pmf(counts, 16, [gained, lost, 1 - gained - lost])
    assert covered >= 0.95


def test_the_exact_test_holds_in_the_far_tail():
    differences = np.array([1.0] * 2300 + [-1.0] * 1700)
    assert sign_flip_p(differences) == pytest.approx(stats.binomtest(2300, 4000).pvalue, rel=1e-8, abs=0)


def test_differences_off_any_lattice_are_sampled():
    differences = np.random.default_rng(1).normal(0.4, 1, 12)
    assert sign_flip_p(differences) == pytest.approx(brute_force_p(differences), abs=0.015)


def test_p_cluster_flips_whole_predicates():
    predicates = [f"p{page // 5}" for page in range(50)]
    differences = np.repeat([1.0] * 7 + [-1.0] * 3, 5)
    found = effect(differences, predicates)
    assert found.p == pytest.approx(stats.binomtest(35, 50).pvalue)
    assert found.p_cluster == pytest.approx(stats.binomtest(7, 10).pvalue)
    assert (found.resampled, effect(differences[:45], predicates[:45]).resampled) == ("predicates", "pages")


@pytest.mark.parametrize(("pages", "predicates"), [(120, None), (2000, None), (400, 30)])
def test_the_bootstrap_agrees_with_scipy(pages, predicates):
    rng = np.random.default_rng(2)
    labels = rng.zipf(1.5, pages) % predicates if predicates else np.arange(pages)
    differences = rng.integers(-1, 3, pages) / 2 * (labels % 2)
    _, index = np.unique(labels, return_inverse=True)
    theirs = stats.bootstrap(
        (np.bincount(index, differences), np.bincount(index)),
        lambda sums, sizes, axis: 100 * sums.sum(axis) / sizes.sum(axis),
        paired=True,
        method="percentile",
        batch=1000,
        rng=rng,
    ).confidence_interval
    ours = effect(differences, list(map(str, labels)) if predicates else None)
    assert ours.ci == pytest.approx(theirs, abs=0.04 * (theirs.high - theirs.low))


def test_intervals_cover_the_truth_when_predicates_differ():
    rng = np.random.default_rng(3)
    labels = [f"p{page % 60}" for page in range(300)]
    covered = []
    for _ in range(400):
        chances = rng.beta(0.6, 0.9, 60)  # The mean is 0.4.
        low, high = effect(rng.binomial(2, np.tile(chances, 5)) / 2, labels).ci
        covered.append(low <= 40 <= high)
    assert 0.92 <= np.mean(covered) <= 0.975


@settings(max_examples=12)  # statsmodels collects garbage on every call.
@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_equals_statsmodels(p_values):
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])
