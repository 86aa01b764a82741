import pytest

from board_entries import copy_of
from colldate_builder.dataset.editions import latest_edition
from colldate_leaderboard.edition_view import edition_view
from colldate_leaderboard.headline import findings_sentence, leader_sentence, limits_of


@pytest.fixture
def view(listings):
    """The view of some scripted models. A name that comes twice stands for another model with the same results."""

    def of(names):
        chosen = []
        for at, name in enumerate(names.split()):
            twin = copy_of(listings[name], f"twin-{at}", f"test/twin-{at}", own_replies=True)
            chosen.append(twin if name in names.split()[:at] else listings[name])
        return edition_view(chosen, latest_edition())

    return of


@pytest.mark.parametrize(
    ("names", "sentence"),
    [
        ("follower", "Collection dates mislead follower, the only model entered, at a cost of 100 points."),
        ("positional", "The result of positional, the only model entered, is inconclusive."),
        ("follower follower", "Collection dates mislead both models here, at a cost of 100 points."),
        ("positional positional positional", "The results of all 3 models here are inconclusive."),
        ("reader steady", "Both models here are unaffected by collection dates, on the splits that they ran."),
        ("reader positional", "Of the 2 models here, 1 is inconclusive and 1 is shown to be unaffected."),
        (
            "follower positional",
            "Collection dates mislead 1 of the 2 models here, at a cost of 100 points; "
            "1 is inconclusive and none is shown to be unaffected.",
        ),
        (
            "follower reader steady",
            "Collection dates mislead 1 of the 3 models here, at a cost of 100 points; 2 are shown to be unaffected.",
        ),
    ],
)
def test_the_first_sentence_counts_the_findings(view, names, sentence):
    assert findings_sentence(view(names)) == sentence


def test_the_cost_is_the_range_over_the_affected(listings, wavering):
    both = edition_view([listings["follower"], wavering, listings["reader"]], latest_edition())
    penalty = wavering.results.swap_penalty["fictional_record"].selection.estimate
    assert f"at a cost of {penalty:.0f} to 100 points;" in findings_sentence(both)


def test_a_leader_that_is_affected_is_called_so(listings, wavering):
    sentence = leader_sentence(edition_view([listings["follower"], wavering], latest_edition()))
    assert "by wavering. The swap still costs it" in sentence


def test_a_mitigation_does_not_count_as_a_model(mitigated):
    only_mitigated = edition_view([mitigated], latest_edition())
    assert findings_sentence(only_mitigated).startswith("No model has been entered")
    assert leader_sentence(only_mitigated) is None


def test_the_first_of_poor_entries_is_not_praised(view):
    assert leader_sentence(view("follower positional")) == (
        "None is robust on fictional_record, where the best ranked score is 0.0 of 100. "
        "Always taking the newest revision would score 50."
    )


def test_a_shared_first_rank_is_no_win(view):
    assert "by reader, tied with 1 other." in leader_sentence(view("reader reader steady"))


def test_nobody_leads_where_nobody_is_ranked(view):
    assert leader_sentence(view("positional")) is None


@pytest.mark.parametrize(
    ("names", "texts"),
    [
        ("follower positional", ["no rival", "unranked"]),
        ("follower follower", ["all tied", "all tied"]),
        ("reader reader steady", ["=1 of 3", "=1 of 3", "3 of 3"]),
    ],
)
def test_a_rank_says_among_how_many(view, names, texts):
    assert [line.rank_text for line in view(names).plain_lines("fictional_record")] == texts


def test_the_limits_name_what_nobody_ran(view):
    limits = " ".join(limits_of(view("reader")))
    assert "every entry here is on invented records" in limits
    assert "Anything about paired_revision, disjoint_cohort" in limits
    assert "a maintainer has run none of these entries again" in limits
    assert "inconclusive" not in limits


def test_a_model_that_is_misled_on_only_some_splits_is_called_so(listings, enter):
    elsewhere = enter(lambda prompt: "Nobody", "test/follower", entry="elsewhere", splits=["paired_revision"])
    sentence = findings_sentence(edition_view([listings["follower"], elsewhere], latest_edition()))
    assert sentence.endswith("the only model entered, on one split or more, at a cost of 100 points.")
