import pytest

from board_entries import copy_of
from colldate_builder.dataset.editions import latest_edition
from colldate_leaderboard.headline import answer, largest_effect, limits_of, tally
from colldate_leaderboard.standings import board_of

NOBODY = "No model here has shown that it can be trusted with dated documents."


def board_with(*listings):
    return board_of(listings, latest_edition())


@pytest.fixture
def named(listings, shortcut):
    """The board of some scripted models. A name that comes twice stands for another model with the same results."""
    known = listings | {"shortcut": shortcut}

    def of(names):
        chosen = []
        for at, name in enumerate(names.split()):
            twin = copy_of(known[name], f"twin-{at}", f"test/twin-{at}", own_replies=True)
            chosen.append(twin if name in names.split()[:at] else known[name])
        return board_with(*chosen)

    return of


@pytest.mark.parametrize("names", ["follower", "positional", "steady", "shortcut", "follower steady shortcut"])
def test_no_shortcut_is_trusted(named, names):
    assert answer(named(names)) == NOBODY


def test_a_model_that_reads_the_dates_passes(named):
    assert answer(named("follower reader steady")) == (
        "Only reader passes this test: on fictional_record, reader is unaffected "
        "and has a robust score of 100.0 (95% interval 97.1 to 100.0)."
    )
    assert answer(named("reader reader")).startswith("reader and 1 other pass this test")


def test_a_model_that_passes_only_on_a_later_split_is_not_buried(listings, on_real_pages):
    assert answer(board_with(on_real_pages, listings["reader"])).startswith("Only reader passes")


def test_a_model_that_is_affected_on_one_split_passes_on_none(listings, on_real_pages):
    assert answer(board_with(copy_of(on_real_pages, "real", "test/reader"), listings["reader"])) == NOBODY


def test_a_mitigation_does_not_count_as_a_model(mitigated):
    assert answer(board_with(mitigated)).startswith("No model has been entered")
    assert tally(board_with(mitigated)) == ""


@pytest.mark.parametrize(
    ("names", "sentence"),
    [
        ("follower", "Of 1 model, 1 is affected by collection dates."),
        ("positional positional", "Of 2 models, 2 are inconclusive."),
        (
            "follower reader steady positional",
            "Of 4 models, 1 is affected by collection dates, 2 are unaffected and 1 is inconclusive.",
        ),
        (
            "steady",
            "Of 1 model, 1 is unaffected. To pass, an unaffected model also needs a robust score clearly above 50.",
        ),
    ],
)
def test_the_findings_are_counted(named, names, sentence):
    assert tally(named(names)) == sentence


def test_the_largest_effect_is_that_of_the_first_split_with_one(listings, wavering, on_real_pages):
    assert largest_effect(board_with(wavering, listings["follower"])) == (
        "On fictional_record, swapping two dates takes follower from 100.0% right to 0.0%, "
        "a penalty of 100.0 points (95% interval 100.0 to 100.0), the largest change on that split."
    )
    assert largest_effect(board_with(wavering, on_real_pages)).startswith("On paired_revision")
    assert largest_effect(board_with(listings["reader"])) == ""


def test_the_limits_name_what_nobody_ran(named):
    limits = " ".join(limits_of(named("reader")))
    assert "every entry here is on invented records" in limits
    assert "Anything about paired_revision, disjoint_cohort" in limits
    assert "a maintainer has run none of these entries again" in limits
    assert "inconclusive" not in limits
