"""Ranks the entries of one split by robust EM, so that only a significant difference separates two."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from colldate_bench.scoring.statistics import ALPHA, Floats, cluster_index, holm, sign_flip_p


def ranks(robust: Sequence[Floats], informative: Sequence[bool], predicates: list[str] | None) -> list[int | None]:
    """1 plus the number of significantly better entries; None for an uninformative one, which outranks nobody.

    `robust` holds each entry's score on the same pages. Holm's family is all pairs of entries.
    """
    index, _ = cluster_index(predicates, len(robust[0]))
    sums = [np.bincount(index, scores).astype(np.float64) for scores in robust]
    pairs = list(combinations(range(len(sums)), 2))
    beaten_by = [0] * len(sums)
    for pair, p in zip(pairs, holm([sign_flip_p(sums[a] - sums[b]) for a, b in pairs]), strict=True):
        if p < ALPHA:
            worse, better = sorted(pair, key=lambda entry: sums[entry].sum())
            beaten_by[worse] += informative[better]
    return [1 + count if ranked else None for count, ranked in zip(beaten_by, informative, strict=True)]
