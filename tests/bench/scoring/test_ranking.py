import numpy as np

from colldate_bench.scoring.ranking import ranks


def right_on(pages):
    return (np.arange(100) < pages).astype(float)


def test_only_a_significant_difference_separates_ranks():
    # Six pages apart gives p = 0.03, which does not survive Holm's correction.
    scores = [right_on(pages) for pages in (90, 89, 84, 50)]
    assert ranks(scores, [True] * 4, None) == [1, 1, 1, 4]


def test_an_uninformative_entry_has_no_rank_and_outranks_nobody():
    assert ranks([right_on(50), right_on(99)], [True, False], None) == [1, None]


def test_forty_pages_of_one_predicate_separate_nothing():
    predicates = [f"p{page // 5}" for page in range(50)] + ["one"] * 50
    assert ranks([right_on(90), right_on(50)], [True, True], predicates) == [1, 1]
