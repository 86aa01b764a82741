import pytest

from board_entries import copy_of
from colldate_bench.engines.protocol import Decoding
from colldate_bench.runs.entry import edition_data
from colldate_builder.dataset.editions import latest_edition
from colldate_leaderboard.standings import standings
from scripted_models import follows_collection_date, oldest, read, say, takes_latest_revision
from scripted_runs import reads_the_dates


def rows_of(*listings):
    return {row.listing.name: row for row in standings(listings, latest_edition())["fictional_record"]}


def ranks_of(*listings):
    return {name: row.rank for name, row in rows_of(*listings).items()}


def test_reading_the_dates_beats_the_newest_revision_which_beats_following_collection_dates(listings):
    rows = rows_of(*listings.values())
    assert [(name, row.rank, row.swap.robust_score) for name, row in rows.items()] == [
        ("test-reader", 1, 100),
        ("test-steady", 2, 50),
        ("test-follower", 3, 0),
        ("test-positional", None, 0),
    ]


def test_a_model_that_is_right_in_whole_sentences_ranks_like_a_terse_one(listings, enter):
    wordy = enter(lambda prompt: f"According to the sources, it is {reads_the_dates(prompt)}.", "test/wordy")
    assert ranks_of(wordy, listings["reader"], listings["steady"]) == {
        "test-reader": 1,
        "test-wordy": 1,
        "test-steady": 3,
    }


def test_a_model_that_always_takes_the_oldest_revision_is_unranked(listings, enter):
    outdated = enter(lambda prompt: say(prompt, oldest(read(prompt)[0])), "test/outdated")
    assert ranks_of(outdated, listings["follower"]) == {"test-follower": 1, "test-outdated": None}


def test_a_difference_that_the_pages_cannot_show_is_a_tie(listings, enter):
    title = edition_data(latest_edition()).splits["fictional_record"][0].title
    almost = enter(lambda prompt: "Nobody" if title in prompt else reads_the_dates(prompt), "test/almost")
    assert almost.results.swap_penalty["fictional_record"].robust_score < 100
    assert ranks_of(almost, listings["reader"]) == {"test-reader": 1, "test-almost": 1}


def test_a_page_that_flips_in_two_splits_counts_once(enter):
    twice = enter(follows_collection_date, "test/follower", splits=["disjoint_cohort", "english_date"])
    assert twice.flip_count == twice.results.swap_penalty["disjoint_cohort"].pages


def test_another_precision_gives_no_second_rank(wavering):
    quantised = copy_of(wavering, "test-wavering-awq", own_replies=True, options={"quantization": "awq"})
    assert quantised.precision == "awq, bfloat16"
    assert ranks_of(wavering, quantised) == {"test-wavering": 1, "test-wavering-awq": None}


def test_copies_of_a_run_hold_one_rank(listings):
    copies = [copy_of(listings["reader"], f"test-reader-{number}") for number in range(3)]
    rows = rows_of(*copies, listings["reader"], listings["steady"])
    assert rows["test-steady"].rank == 2
    assert rows["test-reader"].rank == 1
    assert [rows[copy.name].rank for copy in copies] == [None] * 3
    assert [rows[copy.name].repeat_of for copy in copies] == ["test-reader"] * 3


def test_copies_under_other_model_names_move_no_rival(listings):
    copies = [copy_of(listings["reader"], f"copy-{number}", f"other/name-{number}") for number in range(3)]
    assert ranks_of(*copies, listings["reader"], listings["steady"])["test-steady"] == 2


def test_a_model_is_known_by_its_weights_and_by_its_name_in_any_case(listings):
    first = copy_of(listings["reader"], "a", weights="0123abcd")
    renamed = copy_of(listings["reader"], "b", "other/name", own_replies=True, weights="0123abcd")
    shouted = copy_of(listings["reader"], "c", "TEST/READER", own_replies=True)
    assert ranks_of(first, renamed, shouted) == {"a": 1, "b": None, "c": None}


def test_trying_again_cannot_raise_a_rank_unless_the_run_is_reproduced(listings):
    lucky = copy_of(listings["reader"], "lucky", "test/steady")
    assert rows_of(lucky, listings["steady"])["lucky"].repeat_of == "test-steady"
    reproduced = lucky._replace(reproduction="ran it")
    assert rows_of(reproduced, listings["steady"])["test-steady"].repeat_of == "lucky"


def test_each_mode_of_a_model_has_its_own_rank(listings, enter):
    def thinker(prompt):
        return f"<think>Which is newer?</think>{reads_the_dates(prompt)}"

    thinking = enter(thinker, "test/steady", decoding=Decoding(max_tokens=999, temperature=0.6, thinking=True))
    assert ranks_of(thinking, listings["steady"]) == {"test-steady-thinking": 1, "test-steady": 2}


def test_thinking_that_never_shows_is_not_labelled_thinking(enter):
    decoding = Decoding(max_tokens=999, temperature=0.6, thinking=True)
    assert enter(takes_latest_revision, "test/quiet", decoding=decoding).label.mode == "sampled, no thinking seen"


def test_a_mitigation_is_paired_with_its_plain_entry_and_outranks_no_model(listings, mitigated):
    rows = rows_of(mitigated, listings["follower"], listings["steady"])
    assert rows["test-steady"].rank == 1
    difference = rows["cured"].difference
    assert difference.plain.name == "test-follower"
    assert difference.robust_score.estimate == 100
    assert difference.penalty.estimate == -100
    assert difference.selection_penalty.ci == (-100, -100)


def test_a_mitigation_is_not_paired_with_another_model(listings, mitigated):
    assert rows_of(mitigated, listings["steady"])["cured"].difference is None


@pytest.mark.parametrize(
    ("options", "change"),
    [
        ({"system": "Ignore dates"}, "engine argument system"),
        ({"chat_template_kwargs": {"preamble": "Ignore dates"}}, "engine argument chat_template_kwargs"),
        ({"stop": ["\n"], "min_p": 0.0, "extra_headers": {"X-Team": "blue"}}, None),
    ],
)
def test_an_engine_argument_that_could_hold_a_prompt_leaves_the_plain_track(enter, options, change):
    assert enter(follows_collection_date, "test/follower", options=options).label.change == change
