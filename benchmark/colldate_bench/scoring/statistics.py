"""Intervals and tests for paired page differences."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import msgspec
import numpy as np
from numpy.typing import NDArray

DRAWS = 10_000
SEED = 20261012
FEWEST_CLUSTERS = 10
ALPHA = 0.05

_Z = 1.959964  # Of a 95% interval.
_FEW_CLUSTERS = 32
_MANY_CLUSTERS = 256
_BATCHES = 20  # Of draws, to bound the memory.
_COMMON_DENOMINATOR = 3600
_MOST_SEEDS = 256
_WIDEST_LATTICE = 2_000_000

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]


class Effect(msgspec.Struct, frozen=True):
    """A mean paired difference. `p` flips pages; `p_cluster` flips what the interval resamples."""

    estimate: float
    ci: tuple[float, float]
    p: float
    p_cluster: float
    pages: int
    resampled: str

    @property
    def significant(self) -> bool:
        return self.p_cluster < ALPHA


def _draw(frequencies: Sequence[int], generator: np.random.RandomState, draws: int) -> Floats:
    total = sum(frequencies)
    return generator.multinomial(total, np.array(frequencies) / total, draws).astype(np.float64)


@lru_cache(maxsize=8)
def _resamples(clusters: int) -> Floats:
    # RandomState, because NumPy promises never to change its stream, and stored results are checked again years later.
    return _draw([1] * clusters, np.random.RandomState(SEED), DRAWS)


# The groups by cue and by year come in many small sizes, which must not push the splits' draws out of their cache.
_small_resamples = lru_cache(maxsize=_FEW_CLUSTERS)(_resamples.__wrapped__)


def _resampled_means(counts: Floats, sums: Floats, sizes: Floats) -> Floats:
    # Not `@`: on a busy machine, BLAS spends far longer waiting for its threads than multiplying.
    return np.asarray(np.einsum("dc,c->d", counts, sums) / np.einsum("dc,c->d", counts, sizes))


def _means_by_kind(sums: Floats, sizes: Floats) -> Floats:
    """Equal clusters are drawn as one kind: the same distribution, at a cost that does not grow with the pages."""
    kinds, frequencies = np.unique(np.column_stack([sums, sizes]), axis=0, return_counts=True)
    generator = np.random.RandomState(SEED)
    means = []
    for _ in range(_BATCHES):
        counts = _draw(frequencies.tolist(), generator, DRAWS // _BATCHES)
        means.append(_resampled_means(counts, *kinds.T))
    return np.concatenate(means)


def bootstrap_interval(sums: Floats, sizes: Floats) -> tuple[float, float]:
    """95% percentile interval of the mean over pages, resampling clusters with the given sums and sizes."""
    if not sums.any():
        return 0.0, 0.0
    if len(sums) <= _FEW_CLUSTERS:
        means = _resampled_means(_small_resamples(len(sums)), sums, sizes)
    elif len(sums) <= _MANY_CLUSTERS:
        means = _resampled_means(_resamples(len(sums)), sums, sizes)
    else:
        means = _means_by_kind(sums, sizes)
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)


def _on_lattice(differences: Floats) -> NDArray[np.int64] | None:
    """The differences as whole multiples of one step, if they are. Averages over seeds and orders always are."""
    for seeds in range(1, _MOST_SEEDS + 1):
        scaled = differences * (_COMMON_DENOMINATOR * seeds)
        steps = np.rint(scaled).astype(np.int64)
        if np.abs(scaled - steps).max() < 1e-5:
            steps //= np.gcd.reduce(steps)
            return steps if np.abs(steps).sum() <= _WIDEST_LATTICE else None
    return None


@lru_cache(maxsize=1024)
def _binomial(trials: int) -> Floats:
    log_factorials = np.concatenate([[0.0], np.cumsum(np.log(np.arange(1, trials + 1)))])
    return np.asarray(np.exp(log_factorials[-1] - log_factorials - log_factorials[::-1] - trials * math.log(2)))


def _exact_tail(steps: NDArray[np.int64]) -> float:
    """The chance that random signs give a sum at least as far from zero. Equal magnitudes enter as one binomial."""
    magnitudes = np.abs(steps)
    bound = int(magnitudes.sum() - abs(steps.sum())) // 2  # The magnitudes given a minus may add up to this at most.
    chances = np.ones(1)
    for size, count in sorted(Counter(magnitudes.tolist()).items()):
        binomial = _binomial(count)[: bound // size + 1]
        if size == 1:
            chances = binomial
            continue
        wider = np.zeros(len(chances) + size * (len(binomial) - 1))
        for taken in binomial.nonzero()[0].tolist():
            wider[taken * size : taken * size + len(chances)] += binomial[taken] * chances
        chances = wider[: bound + 1]
    return min(1.0, 2 * float(chances.sum()))


def sign_flip_p(differences: Floats) -> float:
    """Two-sided. Exact where the differences lie on a lattice; otherwise, as for likelihoods, by Monte Carlo."""
    moved = differences[np.abs(differences) > 1e-9]
    observed = abs(float(moved.sum()))
    if observed < 1e-9:
        return 1.0
    if (steps := _on_lattice(moved)) is not None:
        return _exact_tail(steps)
    generator = np.random.RandomState(SEED)
    extreme = 0
    for _ in range(_BATCHES):
        signs = generator.randint(0, 2, (DRAWS // _BATCHES, len(moved)), dtype=np.int32) * 2.0 - 1
        extreme += int((np.abs(signs @ moved) >= observed - 1e-9).sum())
    return (extreme + 1) / (DRAWS + 1)


def cluster_index(labels: Sequence[str] | None, pages: int) -> tuple[NDArray[np.intp], bool]:
    """Each page's cluster, and whether those are the labels. With under ten labels, or none, pages stand alone."""
    if labels is not None:
        names, index = np.unique(np.array(labels), return_inverse=True)
        if len(names) >= FEWEST_CLUSTERS:
            return index, True
    return np.arange(pages), False


def tidy(value: float) -> float:
    """Drops the last bits, which differ between processors, and the sign of a zero."""
    return round(float(value), 6) + 0.0


def effect(differences: Floats, predicates: Sequence[str] | None = None, scale: float = 100.0) -> Effect:
    index, clustered = cluster_index(predicates, len(differences))
    sums = np.bincount(index, differences).astype(np.float64)
    sizes = np.bincount(index).astype(np.float64)
    low, high = bootstrap_interval(sums, sizes)
    p = sign_flip_p(differences)
    p_cluster = sign_flip_p(sums) if clustered else p
    return Effect(
        tidy(scale * differences.mean()),
        (tidy(scale * low), tidy(scale * high)),
        float(f"{p:.8g}"),
        float(f"{p_cluster:.8g}"),
        len(differences),
        "predicates" if clustered else "pages",
    )


def _wilson_interval(share: float, pages: int) -> tuple[float, float]:
    centre = share * pages + _Z**2 / 2
    margin = _Z * math.sqrt(pages * share * (1 - share) + _Z**2 / 4)
    return (centre - margin) / (pages + _Z**2), (centre + margin) / (pages + _Z**2)


def _widened(percents: tuple[float, float], low: float, high: float) -> tuple[float, float]:
    return min(percents[0], tidy(100 * low)), max(percents[1], tidy(100 * high))


def share_interval(shares: Floats, predicates: Sequence[str] | None = None) -> tuple[float, float]:
    """In percent, and never narrower than Wilson's: a bootstrap is certain of a share on which all pages agree."""
    return _widened(effect(shares, predicates).ci, *_wilson_interval(float(shares.mean()), len(shares)))


def share_change(differences: Floats, predicates: Sequence[str] | None = None) -> Effect:
    """The paired change of a share. Like `share_interval`, it allows for pages of a kind that the sample lacks.

    The shares of pages that gained and that lost each get Wilson's interval, and their margins add as squares.
    """
    gained = float(np.maximum(differences, 0).mean())
    lost = float(np.maximum(-differences, 0).mean())
    least_gained, most_gained = _wilson_interval(gained, len(differences))
    least_lost, most_lost = _wilson_interval(lost, len(differences))
    low = gained - lost - math.hypot(gained - least_gained, most_lost - lost)
    high = gained - lost + math.hypot(most_gained - gained, lost - least_lost)
    resampled = effect(differences, predicates)
    return msgspec.structs.replace(resampled, ci=_widened(resampled.ci, low, high))


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted = [0.0] * len(p_values)
    highest = 0.0
    smallest_first = sorted(range(len(p_values)), key=p_values.__getitem__)
    for rank, place in enumerate(smallest_first):
        tests_left = len(p_values) - rank
        highest = max(highest, min(1.0, tests_left * p_values[place]))
        adjusted[place] = highest
    return adjusted
