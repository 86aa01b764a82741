from pathlib import Path

import pytest

import colldate_bench
from colldate_bench import Reply
from colldate_builder.item import FICTIONAL, PAIRED
from scripted_models import (
    chance,
    citing_dates,
    follows_collection_date,
    noisy,
    read,
    reads_the_dates,
    takes_last_source,
    takes_latest_revision,
    wordy,
)
from simulated_pages import MODELS, finding_rates

MANNERS = {"terse": lambda model: model, "wordy": wordy, "citing dates": citing_dates, "noisy": noisy}


def swap(model, split=FICTIONAL, limit=None):
    return colldate_bench.run(model, split=split, limit=limit).swap_penalty[split]


@pytest.mark.parametrize("split", [PAIRED, FICTIONAL])
@pytest.mark.parametrize("manner", MANNERS)
@pytest.mark.parametrize(
    ("model", "finding"),
    [
        (follows_collection_date, "affected"),
        (reads_the_dates, "unaffected"),
        (takes_latest_revision, "unaffected"),
        (takes_last_source, "inconclusive"),
    ],
)
def test_the_finding_does_not_depend_on_the_manner(model, finding, manner, split):
    assert swap(MANNERS[manner](model), split).finding == finding


@pytest.mark.parametrize("manner", ["terse", "wordy", "citing dates"])
@pytest.mark.parametrize(
    ("model", "score"),
    [(reads_the_dates, 100), (takes_latest_revision, 50), (follows_collection_date, 0), (takes_last_source, 0)],
)
def test_the_robust_score(model, score, manner):
    assert swap(MANNERS[manner](model), PAIRED, 40).robust_score == score


def test_a_wordy_follower_has_a_penalty_by_selection_alone():
    found = swap(wordy(follows_collection_date), limit=12)
    assert found.estimate == 0
    assert found.selection.estimate == 100
    assert "redirected" in found.verdict


def test_a_penalty_from_formatting_is_no_finding():
    def chatty_when_misled(prompt):
        answer = takes_latest_revision(prompt)
        return answer if answer == follows_collection_date(prompt) else f"It is {answer}"

    found = swap(chatty_when_misled, limit=32)
    assert found.estimate == 100
    assert found.finding == "unaffected"
    assert "may be formatting" in found.verdict


def test_hedging_under_the_swap_is_an_effect_but_no_redirection():
    def hedges_when_misled(prompt):
        return " or ".join({takes_latest_revision(prompt), follows_collection_date(prompt)})

    found = swap(hedges_when_misled, limit=12)
    assert found.finding == "affected"
    assert "do not clearly move" in found.verdict


class Refuser:
    notes = {}  # noqa: RUF012

    def answer(self, requests):
        return [Reply(request.key, "", "refused") for request in requests]


@pytest.mark.parametrize(
    ("model", "limit", "reason", "advice"),
    [
        (reads_the_dates, 12, "too_few_pages", "About 20 more pages, by a higher --limit"),
        (follows_collection_date, 4, "too_few_pages", "About 10 more pages"),
        (takes_last_source, 40, "by_position", "comes last"),
        (lambda prompt: read(prompt)[0][0].answer, 40, "by_position", "comes first"),
        (lambda _: "No idea", 40, "seldom_right", "--study likelihood"),
        (lambda _: "<think>Hm", 40, "refusals", "left empty 100%"),
        (Refuser(), 40, "refusals", "refused"),
    ],
)
def test_an_inconclusive_finding_says_why_and_what_would_settle_it(model, limit, reason, advice):
    found = swap(model, limit=limit)
    assert found.reason == reason
    assert advice in found.verdict


def test_the_pages_that_it_asks_for_do_settle_it():
    assert swap(reads_the_dates, limit=12 + 20).finding == "unaffected"
    assert swap(follows_collection_date, limit=4 + 10).finding == "affected"


def test_the_penalty_by_year_and_by_cue():
    items = colldate_bench.load_items()
    recent = {item.question for item in items if item.newer.timestamp >= "2024"}

    def misled_by_recent_pages(prompt):
        is_recent = prompt.rpartition("Question: ")[2] in recent
        return (follows_collection_date if is_recent else reads_the_dates)(prompt)

    found = swap(misled_by_recent_pages, PAIRED)
    misled = {year: effect.estimate for year, effect in found.by_year.items() if effect.estimate}
    assert misled == {"2024": 100, "2025": 100}
    assert sum(effect.pages for effect in found.by_year.values()) == len(items)
    cues = [item.cue for item in items if item.cue]
    assert {cue: effect.pages for cue, effect in found.by_cue.items()} == {cue: cues.count(cue) for cue in cues}


def test_every_study_has_selection_beside_exact_match():
    results = colldate_bench.run(wordy(follows_collection_date), ["grid", "prompts"], limit=4)
    swaps = [each for each in results.contrasts if each.name in ("swap", "original")]
    assert [(each.estimate, each.selection.estimate) for each in swaps] == [(0, -100)] * 2
    assert all(each.selection_p_cluster_holm >= each.selection.p_cluster for each in results.contrasts)


@pytest.mark.parametrize(
    ("model", "study", "words"),
    [
        (Refuser(), "swap", "100% of prompts were refused"),
        (lambda prompt: "" if chance(prompt) < 0.5 else "x", "swap", "are empty or unfinished thinking"),
        (lambda _: "Who can say?", "choice", "100% of the replies to choice pick neither A nor B"),
    ],
)
def test_many_useless_replies_get_a_warning(model, study, words):
    warnings = colldate_bench.run(model, study, split=FICTIONAL, limit=4).warnings
    assert [warning for warning in warnings if words in warning]


def test_a_stored_run_gains_the_new_figures():
    results = colldate_bench.read_results(Path(__file__).parents[3] / "examples/granite-sample")
    found = results.records()[0]
    assert found["selection"] == -results.swap_penalty[PAIRED].selection.estimate
    assert results.swap_penalty[PAIRED].finding == "affected"


@pytest.mark.parametrize("model", ["prompts flip", "predicates differ"])
def test_a_model_that_ignores_the_dates_is_seldom_called_affected(model):
    assert finding_rates(model, pages=64, penalty=0, runs=300)["affected"] <= 0.05


@pytest.mark.parametrize("model", MODELS)
def test_a_true_penalty_of_15_is_seldom_called_unaffected(model):
    assert finding_rates(model, pages=64, penalty=0.15, runs=300)["unaffected"] <= 0.05
