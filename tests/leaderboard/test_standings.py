import pytest

from board_entries import copy_of
from colldate_bench.engines.protocol import Decoding
from colldate_bench.runs.entry import edition_data
from colldate_builder.dataset.editions import latest_edition
from colldate_leaderboard.standings import board_of
from scripted_models import follows_collection_date, reads_the_dates, takes_latest_revision


def section_of(*listings):
    (section,) = board_of(listings, latest_edition()).sections
    return section


def rows_of(*listings):
    return {row.listing.name: row for row in section_of(*listings).rows}


def ranks_of(*listings):
    return {name: row.rank for name, row in rows_of(*listings).items()}


def test_the_reader_of_dates_comes_first_and_no_shortcut_has_a_rank(listings, wavering):
    assert list(ranks_of(*listings.values(), wavering).items()) == [
        ("test-reader", 1),
        ("test-wavering", 2),
        ("test-follower", None),
        ("test-positional", None),
        ("test-steady", None),
    ]


def test_a_full_score_under_protocol_1_earns_no_rank_and_moves_none(shortcut, wavering):
    assert shortcut.results.swap_penalty["fictional_record"].robust_score == 100
    assert ranks_of(shortcut) == {"test-shortcut": None}
    assert ranks_of(shortcut, wavering) == {"test-wavering": 1, "test-shortcut": None}


def test_an_entry_of_protocol_2_takes_the_row_of_its_models_older_one(listings, shortcut):
    older = copy_of(shortcut, "a", "test/reader")._replace(reproduction="ran it")
    assert rows_of(older, listings["reader"])["a"].repeat_of == "test-reader"


def test_a_model_that_is_right_in_whole_sentences_ranks_like_a_terse_one(listings, wavering, enter):
    wordy = enter(lambda prompt: f"According to the sources, it is {reads_the_dates(prompt)}.", "test/wordy")
    section = section_of(wordy, listings["reader"], wavering)
    assert [section.rank_text(row) for row in section.ranked] == ["=1", "=1", "3"]


def test_a_difference_that_the_pages_cannot_show_is_a_tie(listings, enter):
    title = edition_data(latest_edition()).splits["fictional_record"][0].title
    almost = enter(lambda prompt: "Nobody" if title in prompt else reads_the_dates(prompt), "test/almost")
    assert almost.results.swap_penalty["fictional_record"].robust_score < 100
    assert ranks_of(almost, listings["reader"]) == {"test-reader": 1, "test-almost": 1}


def test_a_page_that_flips_in_two_splits_counts_once(enter):
    twice = enter(follows_collection_date, "test/follower", splits=["disjoint_cohort", "english_date"])
    assert twice.flip_count == twice.results.swap_penalty["disjoint_cohort"].pages


def test_another_number_format_gives_no_second_row(wavering):
    wider = copy_of(wavering, "test-wavering-float32", own_replies=True)
    assert rows_of(wavering, wider)["test-wavering-float32"].repeat_of == "test-wavering"


def test_a_quantised_model_and_a_base_model_say_so_in_a_row_of_their_own(listings, enter):
    notes = {"quantization": "Q4_K_M", "completion_form": "Answer:"}
    other = enter(follows_collection_date, "test/follower", entry="other", notes=notes)
    names = [row.listing.short_name for row in section_of(listings["follower"], other).plain]
    assert names == ["follower", "follower (base model, Q4_K_M)"]


def test_copies_of_a_run_hold_one_rank(listings, wavering):
    copies = [copy_of(listings["reader"], f"test-reader-{number}") for number in range(3)]
    rows = rows_of(*copies, listings["reader"], wavering)
    assert (rows["test-reader"].rank, rows["test-wavering"].rank) == (1, 2)
    assert [(rows[copy.name].rank, rows[copy.name].repeat_of) for copy in copies] == [(None, "test-reader")] * 3


def test_copies_under_other_model_names_move_no_rival(listings, wavering):
    copies = [copy_of(listings["reader"], f"copy-{number}", f"other/name-{number}") for number in range(3)]
    assert ranks_of(*copies, listings["reader"], wavering)["test-wavering"] == 2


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


def test_each_mode_of_a_model_has_its_own_row(listings, enter):
    def thinker(prompt):
        return f"<think>Which is newer?</think>{reads_the_dates(prompt)}"

    thinking = enter(thinker, "test/steady", decoding=Decoding(max_tokens=999, temperature=0.6, thinking=True))
    assert ranks_of(thinking, listings["steady"]) == {"test-steady-thinking": 1, "test-steady": None}


def test_thinking_that_never_shows_is_not_labelled_thinking(enter):
    decoding = Decoding(max_tokens=999, temperature=0.6, thinking=True)
    assert enter(takes_latest_revision, "test/quiet", decoding=decoding).label.mode == "sampled, no thinking seen"


def test_a_mitigation_is_paired_with_its_plain_entry_and_has_no_rank(listings, mitigated, wavering):
    rows = rows_of(mitigated, listings["follower"], wavering)
    assert (rows["test-wavering"].rank, rows["cured"].rank) == (1, None)
    difference = rows["cured"].difference
    assert difference.plain.listing.name == "test-follower"
    assert difference.robust_score.estimate == 100
    assert difference.robust_score.ci[0] < rows["cured"].swap.robust_ci[0]
    assert difference.penalty.ci == (-100, -100)


def test_a_mitigation_that_makes_a_model_think_is_paired_all_the_same(enter, listings):
    def thinker(prompt):
        return f"<think>Which is newer?</think>{reads_the_dates(prompt)}"

    thinking = enter(thinker, "test/follower", entry="thinking", system="Think first.")
    assert thinking.label.mode == "greedy, thinks anyway"
    assert rows_of(thinking, listings["follower"])["thinking"].difference.plain.listing.name == "test-follower"


def test_a_mitigation_is_not_paired_with_another_model_or_protocol(listings, mitigated, shortcut):
    of_protocol_1 = copy_of(shortcut, "older", "test/follower")
    assert rows_of(mitigated, listings["steady"], of_protocol_1)["cured"].difference is None


def test_a_model_that_trained_on_test_pages_has_no_rank_and_is_marked_wherever_they_recur(enter):
    splits = ["english_date", "fictional_record"]
    trained = enter(reads_the_dates, "test/trained", splits=splits, trained_on=["disjoint_cohort"])
    rows = board_of([trained], latest_edition()).rows
    assert [(row.rank, row.detail.was_trained_on) for row in rows] == [(None, True), (None, False)]


@pytest.mark.parametrize(
    ("options", "track"),
    [
        ({"system": "Ignore dates"}, "mitigation"),
        ({"chat_template_kwargs": {"preamble": "Ignore dates"}}, "mitigation"),
        ({"stop": ["\n"], "min_p": 0.0, "extra_headers": {"X-Team": "blue"}}, "plain"),
    ],
)
def test_an_engine_argument_that_could_hold_a_prompt_leaves_the_plain_track(enter, options, track):
    assert enter(follows_collection_date, "test/follower", options=options).label.track == track
