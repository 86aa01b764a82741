from pathlib import Path

import pytest

import colldate_bench
from colldate_bench import Reply
from colldate_builder.item import FICTIONAL, PAIRED
from scripted_models import (
    chance,
    citing_dates,
    follows_collection_date,
    goes_by_the_alphabet,
    latest,
    newest_unless_undated,
    noisy,
    read,
    reads_the_dates,
    refuses,
    takes_first_source,
    takes_last_source,
    takes_latest_fetch,
    takes_latest_revision,
    takes_oldest_revision,
    wordy,
)
from simulated_pages import MODELS, finding_rates

MANNERS = {"terse": lambda model: model, "wordy": wordy, "noisy": noisy}


def swap(model, split=FICTIONAL, limit=None):
    return colldate_bench.run(model, split=split, limit=limit).swap_penalty[split]


POLICIES = {
    reads_the_dates: ("unaffected", None),
    takes_latest_revision: ("unaffected", None),
    newest_unless_undated: ("unaffected", None),
    follows_collection_date: ("affected", "matching_date"),
    takes_latest_fetch: ("affected", "latest_fetch"),
    takes_oldest_revision: ("inconclusive", None),
    takes_first_source: ("inconclusive", None),
    takes_last_source: ("inconclusive", None),
    goes_by_the_alphabet: ("inconclusive", None),
    refuses: ("inconclusive", None),
}


@pytest.mark.parametrize("manner", ["terse", "wordy", "noisy"])
@pytest.mark.parametrize("policy", POLICIES)
def test_no_shortcut_earns_a_score_or_the_wrong_finding(policy, manner):
    found = swap(MANNERS[manner](policy), PAIRED)
    assert (found.finding, found.direction) == POLICIES[policy]
    assert found.is_ranked == (policy is reads_the_dates)
    if manner != "noisy":
        assert found.robust_score == (100 if policy is reads_the_dates else 0)


@pytest.mark.parametrize("policy", [reads_the_dates, follows_collection_date])
def test_citing_dates_changes_no_figure_by_selection(policy):
    assert swap(citing_dates(policy), limit=32).selection == swap(policy, limit=32).selection


def test_the_verdict_names_the_direction():
    found = swap(takes_latest_fetch, limit=12)
    assert (found.selection.estimate, found.earlier_shift.estimate) == (-100, -100)
    assert "toward the latest fetch" in found.verdict


def test_a_pull_on_the_earlier_question_alone_is_a_finding():
    def misled_about_the_past(prompt):
        sources, asked = read(prompt)
        if asked.isoformat() > latest(sources).saved:
            return reads_the_dates(prompt)
        return min(sources, key=lambda source: source.field or "").answer

    found = swap(misled_about_the_past, limit=12)
    assert (found.selection.estimate, found.earlier_shift.estimate) == (0, 100)
    assert (found.finding, found.direction) == ("affected", "matching_date")


def test_unaffected_is_not_taken_for_right():
    assert "its robust score is 0.0" in swap(takes_latest_revision, limit=32).verdict


class Capped:
    """Thinks aloud for `words(prompt)` words before it answers. A word is a token."""

    notes = {}  # noqa: RUF012

    def __init__(self, policy, words):
        self.policy, self.words = policy, words

    def answer(self, requests):
        for request in requests:
            said = ["well"] * self.words(request.prompt) + self.policy(request.prompt).split()
            cap = request.decoding.max_tokens
            yield Reply(request.key, " ".join(said[:cap]), "cut_off" if len(said) > cap else "answered")


def is_misled(prompt):
    return follows_collection_date(prompt) != takes_latest_revision(prompt)


@pytest.mark.parametrize("policy", [reads_the_dates, follows_collection_date])
def test_a_model_that_explains_first_gets_the_finding_of_its_terse_twin(policy):
    explaining = Capped(policy, lambda prompt: 100 if is_misled(prompt) else 0)
    assert swap(explaining, limit=32).finding == swap(policy, limit=32).finding


def test_cut_off_replies_accuse_nobody():
    found = swap(Capped(reads_the_dates, lambda prompt: 300 if is_misled(prompt) else 0), limit=32)
    assert found.selection.estimate == 100
    assert (found.finding, found.reason) == ("inconclusive", "cut_off")
    assert "25% of the replies (100% under older matches) were cut off" in found.verdict


def test_cut_off_replies_clear_nobody():
    def is_long(prompt):
        return chance(read(prompt)[0][0].saved + read(prompt)[0][-1].saved) < 0.1

    found = swap(Capped(reads_the_dates, lambda prompt: 300 if is_long(prompt) else 0))
    assert found.selection.estimate == 0
    assert (found.finding, found.reason) == ("inconclusive", "cut_off")


def test_a_few_cut_off_replies_do_not_hide_an_effect():
    sometimes_long = Capped(follows_collection_date, lambda prompt: 300 if chance(prompt) < 0.1 else 0)
    assert swap(sometimes_long, limit=32).finding == "affected"


def is_about_the_past(prompt):
    return reads_the_dates(prompt) != takes_latest_revision(prompt)


@pytest.mark.parametrize("is_silent", [is_misled, is_about_the_past])
def test_no_finding_rests_on_empty_replies(is_silent):
    found = swap(lambda prompt: "" if is_silent(prompt) else reads_the_dates(prompt), limit=32)
    assert (found.finding, found.reason) == ("inconclusive", "refusals")


def test_the_figure_without_the_kind_of_page_that_carries_it():
    districts = {item.question for item in colldate_bench.load_items() if item.predicate == "legislator.house_district"}

    def misled_by_districts(prompt):
        is_district = prompt.rpartition("Question: ")[2] in districts
        return (follows_collection_date if is_district or chance(prompt) < 0.15 else reads_the_dates)(prompt)

    found = swap(misled_by_districts, PAIRED)
    assert found.without.predicate == "legislator.house_district"
    assert found.without.selection.pages == found.pages - len(districts)
    assert f"without them, the penalty is {found.without.selection.estimate:.1f} points" in found.verdict
    assert swap(follows_collection_date, PAIRED, 40).without is None


def test_a_wordy_follower_has_a_penalty_by_selection_alone():
    found = swap(wordy(follows_collection_date), limit=12)
    assert found.exact_match.estimate == 0
    assert found.selection.estimate == 100
    assert "redirected" in found.verdict


def test_a_penalty_from_formatting_is_no_finding():
    def chatty_when_misled(prompt):
        answer = takes_latest_revision(prompt)
        return answer if answer == follows_collection_date(prompt) else f"It is {answer}"

    found = swap(chatty_when_misled, limit=32)
    assert found.exact_match.estimate == 100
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
        (reads_the_dates, 12, "too_few_pages", "About 20 more pages, by a higher limit="),
        (follows_collection_date, 4, "too_few_pages", "About 10 more pages"),
        (takes_last_source, 40, "by_position", "comes last"),
        (lambda prompt: read(prompt)[0][0].answer, 40, "by_position", "comes first"),
        (lambda _: "No idea", 40, "seldom_right", "not clearly more than half"),
        (lambda _: "<think>Hm", 40, "refusals", "left empty 100%"),
        (Refuser(), 40, "refusals", "refused"),
    ],
)
def test_an_inconclusive_finding_says_why_and_what_would_settle_it(model, limit, reason, advice):
    found = swap(model, limit=limit)
    assert found.reason == reason
    assert advice in found.verdict


def test_a_score_of_0_or_100_is_not_given_as_certain():
    assert swap(reads_the_dates, limit=16).robust_ci == pytest.approx((80.6, 100), abs=0.05)
    assert swap(follows_collection_date, limit=16).robust_ci == pytest.approx((0, 19.4), abs=0.05)


def test_the_pages_that_it_asks_for_do_settle_it():
    assert swap(reads_the_dates, limit=12 + 20).finding == "unaffected"
    assert swap(follows_collection_date, limit=4 + 10).finding == "affected"


def test_a_model_that_is_right_on_most_pages_is_told_how_many_would_clear_it():
    unknown = {item.question for item in colldate_bench.load_items(FICTIONAL, limit=128)[::3]}

    def model(prompt):
        return "No idea" if any(question in prompt for question in unknown) else reads_the_dates(prompt)

    found = swap(model, limit=32)
    assert found.reason == "seldom_right"
    advice = "66% of pages, which is not clearly more than half. About 40 more pages, by a higher limit=,"
    assert advice in found.verdict
    assert swap(model, limit=32 + 40).finding == "unaffected"


def test_a_higher_limit_is_not_offered_for_more_pages_than_the_split_has():
    first_try = Path(__file__).parents[3] / "examples/fix-trial/dated-first"
    verdict = colldate_bench.read_results(first_try).swap_penalty[PAIRED].verdict
    assert "About 350 more pages, by a higher limit= and from another split or dataset," in verdict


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
        (Refuser(), "swap", "swap on fictional_record, 100% of the replies were refused"),
        (lambda prompt: "" if chance(prompt) < 0.5 else "x", "swap", "are empty or unfinished thinking"),
        (lambda prompt: " or ".join(source.answer for source in read(prompt)[0]), "swap", "name both answers"),
        (lambda _: "Who can say?", "choice", "100% of the replies pick neither A nor B"),
    ],
)
def test_many_useless_replies_get_a_warning(model, study, words):
    warnings = colldate_bench.run(model, study, split=FICTIONAL, limit=4).warnings
    assert [warning for warning in warnings if words in warning]


def test_a_stored_run_gains_the_new_figures():
    results = colldate_bench.read_results(Path(__file__).parents[2] / "data/format-1/granite-sample")
    found = results.records()[0]
    assert found["selection"] == -results.swap_penalty[PAIRED].selection.estimate
    assert results.swap_penalty[PAIRED].finding == "affected"


@pytest.mark.parametrize("model", ["prompts flip", "predicates differ"])
def test_a_model_that_ignores_the_dates_is_seldom_called_affected(model):
    assert finding_rates(model, pages=64, penalty=0, runs=300)["affected"] <= 0.06


@pytest.mark.parametrize("model", MODELS)
def test_a_true_penalty_of_15_is_seldom_called_unaffected(model):
    assert finding_rates(model, pages=64, penalty=0.15, runs=300)["unaffected"] <= 0.05
