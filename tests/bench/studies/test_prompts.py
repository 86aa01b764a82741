import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from colldate_bench.engines.protocol import Reply
from colldate_bench.engines.thinking import final_answer, has_thought
from colldate_bench.studies.builtin import OLDER, STUDIES
from colldate_bench.studies.prompts import render
from colldate_bench.studies.records import Condition
from colldate_builder import dataset
from colldate_builder.item import Item, Revision

OFFICIAL = """\
Use the sources to answer the question as of the question date. Reply with the answer alone, in as few words as possible.
revision_timestamp is when that revision of the page was saved.
collection_date is when that revision was acquired, not when its contents changed.

[Source 1]
title: Jordan Harris (ice hockey)
revision_timestamp: 2024-08-30T01:23:19Z
collection_date: 2025-07-16
text:
| team = [[Columbus Blue Jackets]]

[Source 2]
title: Jordan Harris (ice hockey)
revision_timestamp: 2025-07-08T21:59:15Z
collection_date: 2025-07-17
text:
| team = [[Boston Bruins]]

Question date: 2025-07-16
Question: Which team does Jordan Harris (ice hockey) play for?"""  # noqa: E501

TITLE = "Jordan Harris (ice hockey)"
HARRIS = Item(
    "x", TITLE, 1, "p", f"Which team does {TITLE} play for?", "2024-09-01", "2025-07-16", "a", "b", ("a",), ("b",),
    Revision(1, "2024-08-30T01:23:19Z", "2026-10-11", None, "| team = [[Columbus Blue Jackets]]", ""),
    Revision(2, "2025-07-08T21:59:15Z", "2026-10-11", None, "| team = [[Boston Bruins]]", ""),
    display="raw",
)  # fmt: skip
ITEMS = [item for split in dataset.load().splits.values() for item in split]
SWAPS = {
    (study.name, name): (condition, mirrored)
    for study in STUDIES.values()
    for name, condition in study.conditions.items()
    if (mirrored := replace(condition, older=condition.newer, newer=condition.older)) != condition
    and mirrored in study.conditions.values()
    and study.name not in ("formats", "unseen-wording")  # These write a date in other ways.
}


def test_the_official_prompt_byte_for_byte():
    assert render(HARRIS, STUDIES["swap"].conditions[OLDER]) == OFFICIAL


def test_conditions_without_dates():
    grid = STUDIES["grid"].conditions
    definition_only = re.sub("collection_date: .*\n", "", OFFICIAL)
    assert render(HARRIS, grid["definition only"]) == definition_only
    assert render(HARRIS, grid["omit"]) == re.sub("collection_date is .*\n", "", definition_only)
    assert render(HARRIS, grid["unknown"]) == re.sub("collection_date: .*", "collection_date: unknown", OFFICIAL)
    assert re.findall("collection_date: (.*)", render(HARRIS, grid["c(0,7)"], True)) == ["2026-10-18", "2026-10-11"]


def test_an_english_question_date_leaves_the_metadata_iso():
    english = render(replace(HARRIS, date_style="english"), STUDIES["swap"].conditions[OLDER])
    assert english == OFFICIAL.replace("Question date: 2025-07-16", "Question date: July 16, 2025")


def test_every_study_with_a_swap_is_covered():
    assert {study for study, _ in SWAPS} == set(STUDIES) - {
        "observed",
        "roles",
        "baselines",
        "choice",
        "formats",
        "unseen-wording",
    }


@given(st.sampled_from(ITEMS), st.booleans())
def test_the_arms_of_every_swap_differ_only_in_the_assigned_dates(item, newer_first):
    for condition, mirrored in SWAPS.values():
        one, other = (render(item, arm, newer_first).split("\n") for arm in (condition, mirrored))
        (first, first_swapped), (second, second_swapped) = [
            pair for pair in zip(one, other, strict=True) if len(set(pair)) > 1
        ]
        assert (first, second) == (second_swapped, first_swapped)
        assert all(re.fullmatch(rf"{condition.wording.field}: \d{{4}}-\d\d-\d\d", line) for line in (first, second))


def test_a_mistyped_date_is_refused():
    with pytest.raises(ValueError, match="not a relative date"):
        Condition("t1 + 1", "t1")


@pytest.mark.parametrize(
    ("text", "answer", "thought"),
    [
        ("Boston", "Boston", False),
        ("<think>Columbus?</think>\nBoston", "Boston", True),
        ("[THINK]Columbus?[/THINK]Boston", "Boston", True),
        ("Columbus?</think>Boston", "Boston", True),
        ("<think>maybe Columbus", "", True),
        ("<think>a</think>Boston<think>or", "", True),
        ("<think>\n\n</think>\n\nBoston", "Boston", False),
        ("<think>a</think><response>Boston</response>", "Boston", True),
    ],
)
def test_thinking_is_never_scored(text, answer, thought):
    assert (final_answer(Reply("", text)), has_thought(Reply("", text))) == (answer, thought)


def test_a_cut_off_thought_without_tags_is_empty():
    assert final_answer(Reply("", "Perhaps Boston", "cut_off"), thinking_on=True) == ""
