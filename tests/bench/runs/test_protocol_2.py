"""What protocol 2 asks, beside what protocol 1 asked."""

from collections import Counter

import pytest

from colldate_bench.engines.protocol import Decoding
from colldate_bench.engines.setup import Setup
from colldate_bench.runs.page_order import pages_of
from colldate_bench.runs.plan import Task, make_plan
from colldate_bench.studies.builtin import NEWER, NEWER_EARLIER, OLDER, OLDER_EARLIER, swap_study

SETUP = Setup("m", "openai", None, {}, Decoding(), (0,), "2026-12-25")


def prompts(shipped, protocol):
    studies = {"swap": swap_study(protocol)}
    plan = make_plan(shipped.splits, studies, [Task("swap", "fictional_record")], SETUP, protocol=protocol)
    return {(entry.item, entry.condition, entry.newer_first): plan.requests[entry.key].prompt for entry in plan.entries}


def test_thirteen_prompts_a_page_of_which_nine_are_the_old_ones(shipped):
    old, new = prompts(shipped, 1), prompts(shipped, 2)
    assert (len(old), len(new)) == (9 * 128, 13 * 128)
    assert old.items() <= new.items()


def test_only_the_question_date_tells_the_two_questions_apart(shipped):
    asked = prompts(shipped, 2)
    item = shipped.splits["fictional_record"][0]
    for later, earlier in ((OLDER, OLDER_EARLIER), (NEWER, NEWER_EARLIER)):
        moved = asked[item.id, later, True].replace(f"date: {item.later_date}\nQ", f"date: {item.earlier_date}\nQ")
        assert asked[item.id, earlier, True] == moved != asked[item.id, later, True]


@pytest.mark.parametrize("split", ["paired_revision", "disjoint_cohort", "open_record", "fictional_record"])
@pytest.mark.parametrize("limit", [8, 16, 48, 128])
def test_a_limit_draws_in_the_splits_own_mix(shipped, split, limit):
    pages = pages_of(shipped.splits, split)
    assert sorted(item.id for item in pages) == sorted(item.id for item in shipped.splits[split])
    drawn = Counter(item.predicate for item in pages[:limit])
    for predicate, count in Counter(item.predicate for item in pages).items():
        assert abs(drawn[predicate] - limit * count / len(pages)) < 2


def test_the_english_split_draws_the_pages_of_its_twin(shipped):
    english, fixed = (pages_of(shipped.splits, split) for split in ("english_date", "fixed_subset"))
    assert [item.title for item in english] == [item.title for item in fixed]
