from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from colldate_builder.facts.aliases import aliases
from colldate_builder.facts.readings import READERS
from colldate_builder.funnel import Dropped
from colldate_builder.matching import exact_match
from colldate_builder.wikitext.infobox import find_infobox
from colldate_builder.wikitext.rendering import render_lines

PIECES = "{{ }} [[ ]] | = <ref> </ref> <!-- --> <br> '' ( ) nowrap ushr US$ 12 .5 th Ana"
MARKUP = st.lists(st.sampled_from([*PIECES.split(), " ", "\n"]), max_size=14).map("".join)
CLEAN_VALUES = [
    ("entity", "Ana Voss"),
    ("number", "1,200"),
    ("amount", "US$3.9 billion"),
    ("rank", "12th"),
    ("version", "3.10"),
]
DRESSINGS = [
    "{{nowrap|%s}}",
    "''%s''",
    "<small>%s</small>",
    "{{increase}} %s",
    "%s<ref>a|b</ref>",
    "<!-- }} -->%s",
    "%s{{efn|{{b}}}}",
]


def read(kind, wikitext):
    return READERS[kind](render_lines(wikitext))


def read_field(kind, wikitext):
    infobox = find_infobox(f"{{{{Infobox x\n| a = {wikitext}\n}}}}")
    return read(kind, infobox.value("a"))


@pytest.mark.parametrize(
    ("kind", "wikitext", "reason"),
    [
        ("entity", "{{English football updater|Arsenal}}", "unknown_template"),
        ("entity", "[[Ana Voss", "broken_markup"),
        ("entity", "TBA", "placeholder"),
        ("entity", "[[Ana Voss]] and [[Ben Tarn]]", "several_values"),
        ("entity", "[[Ana Voss]] (1923–1946)", "not_in_office"),
        ("entity", "[[Ana Voss]] (designate)", "not_in_office"),
        ("number", "30,000 – 40,000", "several_values"),
        ("number", "10,14", "not_a_number"),
        ("amount", "596.4 million", "not_an_amount"),
        ("amount", "{{color|red|US$2 billion}}", "unclear_sign"),
        ("rank", "{{ushr|NJ|13|8th}}", "link_disagrees"),
        ("version", "April 29", "not_a_version"),
    ],
)
def test_what_cannot_be_read_is_dropped_with_a_reason(kind, wikitext, reason):
    with pytest.raises(Dropped) as dropped:
        read(kind, wikitext)
    assert dropped.value.reason == reason


@pytest.mark.parametrize(
    ("kind", "wikitext", "right", "wrong"),
    [
        ("entity", "[[José Núñez (coach)|Pepe Núñez]]", ["Pepe Nunez", "José Núñez", "Jose Nunez"], ["Núñez"]),
        ("entity", "Gen. [[Tim Haugh]], [[United States Air Force|USAF]]", ["Tim Haugh"], ["USAF"]),
        ("entity", "[[General Motors Company]]", ["General Motors Company"], ["Motors Company"]),
        ("entity", "[[J. J. Redick]]", ["JJ Redick", "J. J. Redick"], ["Redick"]),
        ("entity", "[[2023 Gulls season|Harbor Gulls]]", ["Harbor Gulls"], ["2023 Gulls season"]),
        (
            "amount",
            "{{US$|3.9&nbsp;billion}}",
            ["$3.9 billion", "3,900 million USD", "$3.9B"],
            ["€3.9 billion", "$39 billion"],
        ),
        ("amount", "{{US$|-2.6 billion}}", ["-$2.6 billion", "US$−2.6 billion"], ["$2.6 billion"]),
        ("number", "{{circa|2,300,000}} (2023)", ["2300000", "2.3 million"], ["2023", "2 million"]),
        ("number", ".299", [".299", "0.299"], ["299"]),
        ("number", "4.50%", ["4.5%", "4.50 percent"], ["45%"]),
        ("rank", "{{ushr|NJ|12|12th}}", ["12", "12th district", "twelfth", "New Jersey's 12th"], ["2nd"]),
        ("version", "iOS 17.1 (October 2023)", ["17.1", "iOS 17.1"], ["17"]),
    ],
)
def test_aliases(kind, wikitext, right, wrong):
    names = aliases(read(kind, wikitext), "congressional district" if kind == "rank" else "")
    assert [reply for reply in right + wrong if exact_match(reply, names)] == right


@given(st.integers(-(10**6), 10**6).filter(bool), st.sampled_from(["", " million", " billion"]))
def test_every_spelling_of_an_amount_reads_as_that_amount(thousandths, scale):
    value = read("amount", f"€{Decimal(thousandths) / 1000}{scale}")
    # A reply may put the sign last, but in an infobox we read only the code there.
    spellings = [alias.replace(" €", " EUR") for alias in aliases(value)]
    assert {read("amount", spelling).size for spelling in spellings} == {value.size}


@given(MARKUP, st.sampled_from(sorted(READERS)))
def test_any_markup_gives_a_clean_answer_or_a_reason(wikitext, kind):
    try:
        answer = read_field(kind, wikitext).answer
    except Dropped as dropped:
        assert dropped.reason.isidentifier()
    else:
        assert answer.strip()
        assert [mark for mark in ("{{", "[[", "<ref", "\ue000") if mark in answer] == []


@given(st.sampled_from(CLEAN_VALUES), st.lists(st.sampled_from(DRESSINGS), max_size=4, unique=True))
def test_markup_that_a_reader_does_not_see_leaves_the_answer(clean, dressings):
    kind, answer = clean
    wikitext = answer
    for dressing in dressings:
        wikitext = dressing % wikitext
    assert read_field(kind, wikitext).answer == answer
