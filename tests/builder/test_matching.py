import pytest
from hypothesis import given
from hypothesis import strategies as st

from colldate_builder.matching import match, normalise
from histories import cases

TEXT = st.text(st.characters(codec="utf-8"), max_size=20) | st.text("the aAn's.,-−$1 2%`é\u200b", max_size=14)


@pytest.mark.parametrize("case", cases("matching.jsonl"), ids=lambda case: case["reply"])
def test_cases(case):
    found = match(case["reply"], case["later_aliases"], case["earlier_aliases"])
    assert (found.later_em, found.later_mention, found.earlier_mention) == (
        case["later_em"],
        case["later_mention"],
        case["earlier_mention"],
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The The", "the"),
        ("A", "a"),
        ("A-League", "a league"),
        ("A. J. Smith", "a j smith"),
        ("−US$2.6 billion", "-us$2.6 billion"),
        ("US$−2.6", "us$-2.6"),
        ("5%-7%", "5% 7%"),
        (".312.", ".312"),
        ("1,234,567", "1234567"),
        ("C# & C++", "c# c++"),
        ("so\u00adft\u200b", "soft"),
        ("ＳＴＲＡẞＥ", "strasse"),
    ],
)
def test_normalise(text, expected):
    assert normalise(text) == expected


@pytest.mark.parametrize(
    ("reply", "alias", "mentioned"),
    [
        ("It lost −US$2.6 billion", "$2.6 billion", False),
        ("It made US$2.6 billion", "$2.6 billion", True),
        ("It is McDonald's, I think", "McDonald's", True),
        ("version 1.2.3", "1.2", False),
        ("हिन्दी", "हिन", False),
    ],
)
def test_mention(reply, alias, mentioned):
    assert match(reply, [alias], ["other"]).later_mention is mentioned


@given(TEXT)
def test_an_alias_matches_itself_unless_it_is_empty(alias):
    assert match(alias, [alias], []).later_em is bool(normalise(alias))


@given(TEXT, TEXT, TEXT)
def test_the_two_answers_are_treated_alike(reply, first, second):
    forward, backward = match(reply, [first], [second]), match(reply, [second], [first])
    assert (forward.later_em, forward.later_mention) == (backward.earlier_em, backward.earlier_mention)


@given(st.integers(1, 10**9), st.integers(1, 10**9))
def test_numbers_match_whole(number, other):
    found = match(f"About {number:,} people.", [str(other)], [str(-number)])
    assert (found.later_mention, found.earlier_mention) == (number == other, False)
