import math

import pytest

import colldate_bench
from colldate_bench import Reply
from colldate_bench.exports.swap_task import SwapTask, figures_of, is_right, new_task, prompts_of
from colldate_builder.errors import InputError
from scripted_models import follows_collection_date, takes_latest_revision

TASK = SwapTask("fictional_record", pages=3)


def replies_of(model, task=TASK):
    return [Reply(prompt.key, model(prompt.text)) for prompt in prompts_of(task).values()]


@pytest.mark.parametrize("split", ["paired_revision", "english_date"])
def test_the_figures_are_those_of_a_run(uneven_model, harness_figures, split):
    task = SwapTask(split, pages=12)
    swap = colldate_bench.run(uneven_model, split=split, limit=12).swap_penalty[split]
    assert figures_of(task, replies_of(uneven_model, task))._asdict() == harness_figures(swap)


def test_each_target_is_right():
    assert all(is_right(TASK, Reply(prompt.key, prompt.target)) for prompt in prompts_of(TASK).values())


def test_a_page_cut_short_is_left_out_whole():
    assert figures_of(TASK, replies_of(follows_collection_date)[:-1]).pages == 2


def test_no_whole_page_gives_no_penalty():
    assert math.isnan(figures_of(TASK, replies_of(follows_collection_date)[:4]).swap_penalty)


def test_empty_replies_show_beside_their_penalty_of_zero():
    figures = figures_of(TASK, replies_of(lambda prompt: ""))
    assert figures.swap_penalty == 0
    assert figures.empty_replies == 100


def test_further_epochs_are_averaged():
    replies = replies_of(follows_collection_date) + replies_of(takes_latest_revision)
    assert figures_of(TASK, replies).swap_penalty == 50


def test_an_edition_may_come_as_a_number():
    assert new_task("paired_revision", 1.0).dataset == "1.0"


@pytest.mark.parametrize(
    ("arguments", "complaint"), [(["paired"], "paired_revision"), (["english_date", None, 0], "pages")]
)
def test_bad_arguments_are_named(arguments, complaint):
    with pytest.raises(InputError, match=complaint):
        prompts_of(new_task(*arguments))
