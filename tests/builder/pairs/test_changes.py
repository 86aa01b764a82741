from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from colldate_builder.errors import InputError
from colldate_builder.facts.catalogue import Catalogue
from colldate_builder.item import question_date
from colldate_builder.verify import item_problems
from histories import CATALOGUE, answers, cases, change, history

ANA, BEN, CY = (f"| manager = [[{name}]]" for name in ("Ana Voss", "Ben Tarn", "Cy Odell"))


@pytest.mark.parametrize("case", cases("changes.jsonl"), ids=lambda case: case["why"])
def test_cases(case):
    items, _ = change(case["infobox"], case["older"], case["newer"])
    assert answers(items) == ([case["answers"]] if case["answers"] else [])
    assert [problem for item in items for problem in item_problems(item)] == []


@pytest.mark.parametrize(
    ("infobox", "older", "newer", "reason"),
    [
        ("football club", "| manager = Mike Roman", "| manager = Michael F. Roman", "respelling"),
        ("football club", "| ground = Giuseppe Meazza", "| ground = Stadio Comunale Giuseppe Meazza", "contained"),
        ("company", "| parent = Anschutz Entertainment Group", "| parent = AEG Worldwide", "abbreviation"),
        ("football club", "| owner = Gull Partners Limited", "| owner = [[GullCo]]", "not_linked"),
        ("NBA team", "| president = [[Ana Voss]]", "| president = [[Ben Tarn]]", "undated_change"),
        ("football club", "| chairman = Ana Voss", "| chairman = Ben Tarn (CEO)", "other_role"),
        ("football club", "| capacity = 40,341", "| capacity = 40,173", "refinement"),
        ("football club", "| position = Serie B, 2nd", "| position = Serie A, 9th", "different_unit"),
        ("football club", ANA, "| manager = [[Ben Tarn]] (since June 2011)", "term_dates"),
        ("football club", ANA, "| manager = [[Ben Tarn]] (from 1 July 2014)", "term_dates"),
        ("football club", ANA, f"{BEN} (for Ana Voss)", "other_answer_shown"),
        ("company", "| revenue = $5 billion (2011)", "| revenue = $6 billion (2011)", "same_period"),
        ("company", "| revenue = $5 billion", "| revenue = €6 billion", "different_unit"),
        ("company", "| revenue = $5 billion", "| revenue = $5,100 billion", "implausible_jump"),
        ("company", "| net_income = −$451 million (2011)", "| net_income = $451 million (2013)", "forged_accounts"),
        ("company", "| net_income = −$451 million", "| net_income = $451 million", "sign_corrected"),
        ("company", "| num_employees = 1,234", "| num_employees = 1,200", "refinement"),
        (
            "company",
            "| key_people = Ana Voss (CEO)",
            "| key_people = Ben Tarn (CEO)<br>Cy Odell (co-CEO)",
            "several_values",
        ),
        ("software", "| latest release version = 3.10", "| latest release version = 3.9", "went_backwards"),
    ],
)
def test_what_is_no_change_is_dropped_by_name(infobox, older, newer, reason):
    items, reasons = change(infobox, older, newer)
    assert items == []
    assert reasons == {reason}


def test_a_slot_is_followed_by_its_title():
    older = "| leader_title1 = Prime Minister\n| leader_name1 = [[Ana Voss]]"
    newer = "| leader_title1 = Monarch\n| leader_name1 = Cy Odell"
    newer += "\n| leader_title2 = [[PM|Prime minister]]\n| leader_name2 = Ben Tarn"
    (item,), _ = change("country", older, newer)
    assert item.predicate == "country.prime_minister"
    assert item.question == "Who is the prime minister of Example?"
    assert item.newer.plain == "Monarch: Cy Odell\nPrime minister: Ben Tarn"


def test_the_head_of_a_division_is_not_the_president():
    assert (
        change("company", "| key_people = Ana Voss (President)", "| key_people = Ben Tarn (President, Cloud)")[0] == []
    )


def test_synonyms_share_a_predicate():
    (item,), _ = history("Football_club", ("2012-03-05", "| Head Coach = Ana Voss"), ("2014-03-05", BEN))
    assert item.predicate == "football_club.manager"


@pytest.mark.parametrize(
    ("older_day", "newer_day", "kept"),
    [
        ("2012-06-01", "2013-06-01", True),
        ("2012-03-01", "2012-09-01", False),  # No new Congress in between.
        ("2010-06-01", "2012-11-20", False),  # Edited after the election, before the term.
        ("2012-06-01", "2015-01-02", False),  # The seat may be gone by 16 January.
    ],
)
def test_districts_change_with_a_congress(older_day, newer_day, kept):
    edits = (older_day, "| district = {{ushr|NJ|13|13th}}"), (newer_day, "| district = {{ushr|NJ|8|8th}}")
    assert bool(history("officeholder", *edits)[0]) is kept


def test_a_past_term_is_not_the_current_seat():
    older = "| district2 = {{ushr|TX|9|9th}}\n| term2 = January 3, 1995 – January 3, 1997"
    assert change("officeholder", older, "| district = {{ushr|TX|36|36th}}")[0] == []


@pytest.mark.parametrize(
    ("edits", "expected", "reason"),
    [
        ([("2020-01-05", ANA), ("2020-06-10", CY), ("2020-07-20", ANA)], [], "reverted"),
        ([("2020-01-05", ANA), ("2020-06-14", CY), ("2020-06-19", BEN)], [["Ana Voss", "Ben Tarn"]], "short_lived"),
        ([("2020-01-05", ANA), ("2026-12-22", BEN)], [], "short_lived"),
        ([("2020-01-05", ANA), ("2020-01-16", BEN)], [], "changed_before_question_date"),
        (
            [("2020-01-05", ANA), ("2020-03-01", "| manager = Vacant"), ("2020-06-01", BEN)],
            [["Ana Voss", "Ben Tarn"]],
            "placeholder",
        ),
        (
            [("2020-01-05", ANA), ("2020-01-06", ""), ("2020-06-01", BEN)],
            [["Ana Voss", "Ben Tarn"]],
            "hidden_or_empty_text",
        ),
        (
            [("2018-01-05", ANA), ("2019-01-05", BEN), ("2020-06-01", ANA)],
            [["Ben Tarn", "Ana Voss"]],
            "later_change_taken",
        ),
    ],
)
def test_histories(edits, expected, reason):
    items, reasons = history("football club", *edits)
    assert answers(items) == expected
    assert reasons == {reason}


@given(
    st.lists(
        st.tuples(st.integers(0, 900), st.sampled_from([ANA, BEN, CY])), max_size=12, unique_by=lambda edit: edit[0]
    )
)
def test_no_known_revision_contradicts_an_answer_before_its_question_date(edits):
    dated = [(str(date(2020, 1, 1) + timedelta(days)), fields) for days, fields in edits]
    items, _ = history("football club", *dated)
    assert answers(items) == answers(history("football club", *sorted(dated))[0])
    for item in items:
        assert list(item_problems(item)) == []
        for revision, until in ((item.older, item.earlier_date), (item.newer, item.later_date)):
            assert {fields for day, fields in dated if revision.timestamp[:10] <= day <= until} == {revision.raw}


@pytest.mark.parametrize(
    ("saved", "asked"),
    [
        ("2024-08-30", "2024-09-01"),
        ("2025-07-08", "2025-07-16"),
        ("2024-12-16", "2025-01-01"),
        ("2024-11-01", "2024-11-16"),
    ],
)
def test_question_dates(saved, asked):
    assert str(question_date(f"{saved}T23:59:59Z")) == asked


def test_the_catalogue_is_wide_and_its_questions_are_undated():
    facts = [fact for family in CATALOGUE.families.values() for fact in family.facts.values()]
    assert len(facts) >= 150
    assert [fact for fact in facts if any(map(str.isdigit, fact.question))] == []


def test_a_users_predicates_are_added(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(
        '[ship]\ntemplates = ["Infobox ship"]\n[ship.facts.port]\n'
        'fields = ["Home port"]\nquestion = "Where is {title} based?"'
    )
    (item,), _ = change("ship", "| home_port = Kiel", "| home_port = Oslo", catalogue=Catalogue([path]))
    assert item.predicate == "ship.port"
    assert item.later_answer == "Oslo"


def test_a_wrong_predicate_is_named(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('[company.facts.x]\nfields = ["x"]\nquestion = "No subject?"')
    with pytest.raises(InputError, match=r"mine.toml: \[company.facts.x\].*\{title\}"):
        Catalogue([path])
