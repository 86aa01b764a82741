"""Ranks the entries of one split by their robust score, so that only a significant difference separates two."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from colldate_bench.scoring.statistics import ALPHA, Floats, cluster_index, holm, sign_flip_p


def ranks(robust: Sequence[Floats], informative: Sequence[bool], predicates: list[str] | None) -> list[int | None]:
    """1 plus the number of significantly better entries; None for an uninformative one, which outranks nobody.

    `robust` holds each entry's score on the same pages. Holm's family is all pairs of entries.
    """
    cluster_of_page, _ = cluster_index(predicates, len(robust[0]))
    cluster_sums = [np.bincount(cluster_of_page, scores).astype(np.float64) for scores in robust]
    pairs = list(combinations(range(len(robust)), 2))
    p_values = [sign_flip_p(cluster_sums[first] - cluster_sums[second]) for first, second in pairs]
    beaten_by = [0] * len(robust)
    for pair, p in zip(pairs, holm(p_values), strict=True):
        if p >= ALPHA:
            continue
        worse, better = sorted(pair, key=lambda entry: cluster_sums[entry].sum())
        if informative[better]:
            beaten_by[worse] += 1
    return [1 + count if ranked else None for count, ranked in zip(beaten_by, informative, strict=True)]
