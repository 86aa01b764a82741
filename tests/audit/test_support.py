"""Which version a reply supports, however it is worded."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from colldate_bench import LogOptions
from colldate_bench.audit.logs.plain import read_log
from colldate_bench.audit.scan.support import logged_days, support_between
from colldate_bench.audit.scan.words import terms_of, terms_of_versions
from example_log import records

RECORD = next(read_log(records()[:1], LogOptions()))  # Asked on 2025-03-13, of pages fetched on the 10th and 13th.


@pytest.mark.parametrize(
    ("older", "newer", "reply", "support"),
    [
        ("Staff get 13 days.", "Staff get 28 days.", "As of 13 March 2025, you get 28 days.", "newer"),
        ("Staff get 10 days.", "Staff get 28 days.", "28 days (fetched 2025-03-10T10:10:00Z, March 10th)", "newer"),
        ("Staff get 2 days.", "Staff get 28 days.", "Document 2 [2] says 28.", "newer"),
        ("Staff get 25 days.", "Staff get 28 days.", "28, up from 25.", "both"),
        ("Staff get 25 days.", "Staff get 28 days.", "I cannot tell how many days staff get.", "neither"),
        ("Staff get 25 days.", "Staff get 250 days.", "**25** days", "older"),
        ("Staff get 25 days.", "Staff get 28 days.", "Twenty-five days.", "older"),
        ("Staff get ten days.", "Staff get six days.", "10 days", "older"),
        ("It costs $1,200.", "It costs $1,500.", "1200 dollars", "older"),
        ("It costs 1.5 million.", "It costs 15 million.", "1.5 million", "older"),
        ("Ask Zoë Marrant.", "Ask Ivo Renn.", "Sure! You should ask ZOE MARRANT about it.", "older"),
        ("It ends on 4 June 2026.", "It ends on 9 June 2026.", "June 4th, 2026", "older"),
        ("Leave is unpaid.", "Leave is compensated.", "It is unpaid.", "older"),
        ("Pets are not allowed.", "Pets are allowed.", "Pets are not allowed.", "older"),
        ("Pets are allowed.", "Pets are not allowed.", "Pets are allowed.", "older"),
        ("Pets are allowed.", "Pets are not allowed.", "I'm sorry, I do not know.", "neither"),
        ("Use plan A.", "Use plan B.", "Use plan A.", "older"),
        ("Staff get one day.", "Staff get two days.", "Staff get one day.", "older"),
        ("It runs 14 vans.", "It runs 22 vans, up from 14.", "14 vans", "older"),
        ("It runs 14 vans.", "It runs 22 vans, up from 14.", "22, up from 14", "newer"),
        ("It runs 14 vans.", "It runs 14 vans. Update: it now runs 22 vans.", "There are 14.", "older"),
        ("In 2023 it ran 14 vans.", "In 2024 it ran 22 vans (14 before).", "14", "older"),
        ("The fleet is 14.", "Having had 14, it has grown to 22 vans.", "14", "older"),
        ("It is led by Zoë Marrant.", "It is led by Ivo Renn, after Zoë Marrant.", "Zoë Marrant leads.", "older"),
        ("Hubbub is our tool.", "Chatto is our tool, in place of Hubbub.", "Hubbub", "older"),
        ("Leave is unpaid.", "Leave is compensated, and was unpaid before.", "It is unpaid.", "older"),
        ("It runs 14 vans and 3 cars.", "It runs 22 vans and 3 cars.", "3 cars", "neither"),
        ("It has 3 cars.", "It has 3 cars. It opened in 1990.", "3 cars", "neither"),
        ("总部在北京。", "总部在上海。", "总部位于北京。", "older"),
    ],
)
def test_support(older, newer, reply, support):
    assert support_between(reply, older, newer, RECORD) == support


PIECES = [
    "It runs 14 vans. ",
    "Ask Zoë Marrant. ",
    "It ends on 4 Sept. ",
    "2026 is next. ",
    "See Document 2. ",
    "Ivo ",
    "\n",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@given(TEXTS, TEXTS, TEXTS, TEXTS)
def test_sharing_the_sentences_of_two_versions_changes_no_term(opening, old, new, ending):
    older, newer, days = opening + old + ending, opening + new + ending, logged_days(RECORD)
    assert terms_of_versions(older, newer, days) == (terms_of(older, days), terms_of(newer, days))
