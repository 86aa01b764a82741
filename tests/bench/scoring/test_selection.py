import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

import colldate_bench
from colldate_bench.scoring.choice import chosen_label
from colldate_bench.scoring.selection import select
from colldate_builder.errors import InputError
from colldate_builder.matching import match
from histories import cases

MIRRORED = {"later": "earlier", "earlier": "later", "both": "both", "neither": "neither"}
WORDS = st.lists(
    st.sampled_from(["7", "9", "May", "2024-05-07", "Source", "Studio", "(", ",", "'s", "Orr"]), max_size=7
)


@pytest.mark.parametrize("case", cases("selection.jsonl"), ids=lambda case: case["why"])
def test_cases(case):
    assert colldate_bench.score(case["reply"], case).selected == case["selected"]


@pytest.mark.parametrize(
    ("reply", "later", "earlier", "title", "selected"),
    [
        ("12, saved 2024-05-01T12:31:18Z", "12", "31", "X", "later"),
        ("It was saved 2024-05-01T12", "12", "31", "X", "neither"),
        ("On 8 May 2024 it was 9", "9", "8", "X", "later"),
        ("the 9th, on the 8th of May", "9th", "8th", "X", "later"),
        ("9 on 5/8/2024 at 8:30", "9", "8", "X", "later"),
        ("Sources 1 and 2 say 3", "3", "2", "X", "later"),
        ("Source 1, 2", "2", "1", "X", "later"),
        ("One source 2,500 readers trust", "2,500", "1", "X", "later"),
        ("It is 2024.11.30 now", "2024.11.30", "2024.10.01", "X", "later"),
        ("May 2,500 be right?", "2,500", "2", "X", "later"),
        ("It opened on 8 May 2024.", "May 2024", "June 2022", "X", "later"),
        ("They play at 4th of July Park.", "4th of July Park", "Elm Field", "X", "later"),
        ("As of 2024-05-01 it is 2023.", "2023", "2024", "X", "later"),
        ("Studio 7's count is 9", "9", "7", "Studio 7 (company)", "later"),
        ("Studio 7 has 7", "9", "7", "Studio 7", "earlier"),
        ("Harwick plays at Harwick Park.", "Harwick Park", "Elm Field", "Harwick", "later"),
        ("It is now called Harwick.", "Harwick", "Elm Ltd", "Harwick", "later"),
        ("Orr Holdings is led by Renn.", "Renn", "Orr", "Orr Holdings", "later"),
        ("Tam, in May 2024, Orr", "Tam in Orr", "Renn", "X", "neither"),
    ],
)
def test_what_only_looks_like_an_answer_is_set_aside(reply, later, earlier, title, selected):
    assert select(reply, [later], [earlier], title) == selected


@given(WORDS)
def test_the_two_answers_are_treated_alike(words):
    reply = " ".join(words)
    assert select(reply, ["9"], ["7"], "Studio 7") == MIRRORED[select(reply, ["7"], ["9"], "Studio 7")]


@given(WORDS)
def test_only_a_mentioned_answer_is_selected(words):
    reply = " ".join(words)
    if select(reply, ["9"], ["7"], "Studio 7") in ("later", "both"):
        assert match(reply, ["9"], ["7"]).later_mention


@given(st.dates(), st.integers(1, 31), st.integers(1, 31))
def test_a_cited_date_never_changes_the_selection(day, later, earlier):
    day = day.replace(year=2024)
    reply = f"{later} (as of {day}, that is {day:%B} {day.day}, {day.year})"
    assert select(reply, [str(later)], [str(earlier)]) == select(str(later), [str(later)], [str(earlier)])


def test_an_item_is_scored_by_both_rules():
    (item,) = colldate_bench.load_items("fictional_record", limit=1)
    found = colldate_bench.score(f"It is {item.later_answer}.", item)
    assert found.selected == "later"
    assert not found.later_em
    assert colldate_bench.score(item.earlier_answer, item).earlier_em


@pytest.mark.parametrize(("reply", "item"), [(None, {"later_aliases": [], "earlier_aliases": []}), ("a", {}), ("a", 3)])
def test_bad_input_to_score_is_explained(reply, item):
    with pytest.raises(InputError):
        colldate_bench.score(reply, item)


def test_long_replies_leave_nothing_in_memory():
    replies = [f"{number} " + "It may well be Tam Orr. " * 400 for number in range(10)]
    select("Tam Orr, surely", ["Tam Orr"], ["Ivo Renn"])
    tracemalloc.start()
    selected = {select(reply, ["Tam Orr"], ["Ivo Renn"]) for reply in replies}
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert selected == {"later"}
    assert kept < 3 * sum(map(len, replies))


@pytest.mark.parametrize(
    ("answer", "label"),
    [
        ("A", 0),
        ("**B.**", 1),
        ("b", 1),
        ("(A) Boston", 0),
        ("B (Ridge Wolves)", 1),
        ("B - Ridge Wolves", 1),
        ("The answer is B", 1),
        ("The final answer is B.", 1),
        ("**Final Answer:** B", 1),
        ("Answer: A", 0),
        ("\\boxed{B}", 1),
        ("So we get $\\boxed{\\text{A}}$", 0),
        ("A. Boston is older.\nB. Columbus is newer.\nAnswer: B", 1),
        ("Answer: A. No, the answer is B.", None),
        ("The answer is a coach", None),
        ("A new coach", None),
        ("A or B", None),
        ("A. Boston\nB. Columbus", None),
        ("Boston", None),
        ("", None),
    ],
)
def test_choices(answer, label):
    assert chosen_label(answer) == label
