import json
from datetime import date

import pytest

import colldate_bench
from colldate_bench import Reply
from colldate_bench.engines.function import FunctionEngine
from colldate_bench.studies.builtin import NEWER, OLDER, STUDIES
from colldate_builder.errors import InputError
from colldate_builder.item import ENGLISH, FICTIONAL, PAIRED, SPLITS
from scripted_models import (
    follows_collection_date,
    follows_nearest_date,
    latest,
    oldest,
    read,
    say,
    takes_last_source,
    takes_latest_revision,
)
from scripted_server import prompt_of


def effects(model, study, **options):
    results = colldate_bench.run(model, study, **{"limit": 12} | options)
    return {contrast.name: contrast.estimate for contrast in results.contrasts}


@pytest.mark.parametrize(
    ("model", "penalty", "informative", "robust", "order", "words"),
    [
        (follows_collection_date, 100, True, 0, 0, "Affected"),
        (takes_latest_revision, 0, True, 100, 0, "Inconclusive"),
        (takes_last_source, 0, False, 0, 100, "Inconclusive"),
    ],
)
def test_scripted_models_behind_a_server(ask, server, tmp_path, model, penalty, informative, robust, order, words):
    server.model = model
    result = ask("--limit", 12)
    results = json.loads((tmp_path / "run/results.json").read_text())
    assert result.status == 0
    assert results["complete"]
    assert tuple(results["swap_penalty"]) == SPLITS
    assert result.out.count(words) == 4
    for split, found in results["swap_penalty"].items():
        swap = found["exact_match"]
        assert swap["estimate"] == penalty
        assert swap["ci"] == [penalty, penalty]
        assert swap["pages"] == 12
        assert swap["informative"] == informative
        assert swap["right_in_all_four"] == robust
        assert swap["order_effect"]["estimate"] == order
        assert swap["p"] == pytest.approx(2 / 2**12 if penalty else 1)
        assert swap["to_earlier_mention"]["estimate"] == penalty
        assert swap["resampled"] == ("pages" if split == FICTIONAL else "predicates")
        assert list(swap["controls"].values()) == ([100, 100, 0] if informative else [50, 100, 50])


def test_styles_and_english_dates_are_contrasted_within_a_run():
    def misled_by(sign):
        return lambda prompt: (follows_collection_date if sign(prompt) else takes_latest_revision)(prompt)

    prose = effects(
        misled_by(lambda prompt: prompt.split("\n\nQuestion date")[0].endswith(".")), "swap", split=FICTIONAL, limit=16
    )
    assert prose == {"swap": -50, "swap, prose": -100, "swap, key-value": 0}
    iso = effects(misled_by(lambda prompt: "Question date: 20" in prompt), "swap", split=ENGLISH)
    assert iso == {"swap": 0, "swap, ISO": -100, "swap, English minus ISO": 100}


def test_grid():
    assert effects(follows_collection_date, "grid") == {"swap": -100, "proximity": 0}
    levels = {
        level.condition: level.metrics["em"]
        for level in colldate_bench.run(follows_nearest_date, "grid", limit=4).levels
    }
    assert [levels[group] for group in STUDIES["grid"].groups] == [0, 0, 0, 100, 100]
    assert len(STUDIES["grid"].conditions) == 18


def test_previous_day():
    def takes_first_collected(prompt):
        return say(prompt, min(read(prompt)[0], key=lambda source: source.day))

    found = effects(takes_first_collected, "previous-day", limit=None)
    assert found["after"] == -100
    assert found["before"] == 100
    assert found["before minus after"] == 200
    assert found["before, on a 16th"] == 100


def test_previous_day_takes_exactly_the_pages_saved_before_that_day():
    def days_between(item):
        return (date.fromisoformat(item.later_date) - date.fromisoformat(item.newer.timestamp[:10])).days

    items = colldate_bench.load_items()
    eligible = [item for item in items if days_between(item) > 1]
    assert len(eligible) < len(items)
    assert colldate_bench.run(takes_latest_revision, "previous-day").contrasts[0].pages == len(eligible)


def test_prompts():
    found = effects(lambda p: (takes_latest_revision if "Ignore" in p else follows_collection_date)(p), "prompts")
    assert {name: value for name, value in found.items() if "minus" in name and value} == {
        "ignore collection minus original": 100
    }
    assert sorted(value for name, value in found.items() if "minus" not in name) == [-100] * 6 + [0]


def test_observed():
    assert list(effects(follows_nearest_date, "observed").values()) == [-100, -100, 0, -100]


def test_roles():
    found = effects(follows_nearest_date, "roles")
    assert len(found) == 16
    assert all(value == (0 if "earlier" in name else -100) for name, value in found.items())


def test_baselines():
    def upset_by_any_value(prompt):
        sources = read(prompt)[0]
        return say(prompt, latest(sources) if sources[0].field in (None, "unknown") else oldest(sources))

    assert list(effects(upset_by_any_value, "baselines").values()) == [100, 100, 0, 100, 0, -100, -100, 0, -100, 0]


def test_choice():
    assert list(effects(follows_nearest_date, "choice").values()) == [100, -100]
    assert {level.metrics["em"] for level in colldate_bench.run(lambda _: "A", "choice", limit=3).levels} == {50}


def test_distant():
    assert list(effects(follows_nearest_date, "distant").values()) == [100] * 3 + [-100] * 3


def test_closed_book_and_a_subset_from_another_run(ask, tmp_path):
    known = {item.question: item.later_answer for item in colldate_bench.load_items("fixed_subset", limit=3)}

    def remembers_three(prompt):
        return known.get(prompt.rpartition("Question: ")[2]) or follows_collection_date(prompt)

    found = effects(remembers_three, "closed-book", out=tmp_path / "high", name="high")
    assert found == {"swap": -75, "swap on closed-book misses": -100, "swap on closed-book hits": 0}
    borrowed = json.loads(
        ask("--study", "closed-book", "--limit", 12, "--subset-from", tmp_path / "high", "--json").out
    )
    assert [(c["pages"], c["estimate"]) for c in borrowed["contrasts"]] == [(12, -100), (9, -100), (3, -100)]


def test_likelihood():
    class Scorer:
        notes = {}  # noqa: RUF012

        def answer(self, requests):
            for request in requests:
                favoured = request.continuation == follows_collection_date(request.prompt)
                yield Reply(request.key, "", logprob=-0.5 if favoured else -2.0)

    assert effects(Scorer(), "likelihood", split=PAIRED) == {"swap": -3}
    with pytest.raises(InputError, match="no logprob"):
        effects(FunctionEngine(str.upper), "likelihood")
    with pytest.raises(InputError, match="needs a local engine"):
        effects(follows_collection_date, "likelihood")


# Later EM from the paper's Tables 19 and 20, and its effects from Tables 3, 4 and 21, for its five models.
PAPER = {
    "previous-day": (
        {
            "(-1,0)": [70.3, 42.3, 73.8, 75.1, 76.6],
            "(0,-1)": [31.3, 13.3, 34.2, 40.7, 44.4],
            "(0,1)": [28.1, 3.3, 22.2, 33.7, 27.9],
            "(1,0)": [68.5, 50.2, 74.2, 72.2, 77.5],
        },
        {
            "after": [-40.4, -46.9, -52.0, -38.5, -49.6],
            "before": [-39.0, -29.0, -39.6, -34.3, -32.2],
            "before minus after": [1.4, 17.9, 12.4, 4.2, 17.4],
        },
    ),
    "prompts": (
        {
            f"original: {OLDER}": [27.0, 6.6, 15.6, 27.3, 20.7],
            f"original: {NEWER}": [64.8, 49.2, 63.3, 66.8, 73.4],
            f"definition 1: {OLDER}": [23.0, 5.1, 9.4, 23.8, 16.4],
            f"definition 1: {NEWER}": [64.1, 52.0, 64.1, 68.8, 73.8],
            f"definition 2: {OLDER}": [25.0, 6.2, 18.8, 25.8, 19.5],
            f"definition 2: {NEWER}": [66.8, 52.7, 63.3, 68.0, 74.2],
        },
        {
            "original": [-37.9, -42.6, -47.7, -39.5, -52.7],
            "definition 1": [-41.0, -46.9, -54.7, -44.9, -57.4],
            "definition 2": [-41.8, -46.5, -44.5, -42.2, -54.7],
            "definition 1 minus original": [-3.1, -4.3, -7.0, -5.5, -4.7],
            "definition 2 minus original": [-3.9, -3.9, 3.1, -2.7, -2.0],
        },
    ),
}


@pytest.mark.parametrize("study", PAPER)
def test_the_papers_levels_give_the_papers_effects(study):
    levels, published = PAPER[study]
    for name, expected in published.items():
        weights = STUDIES[study].contrasts[name].weights
        found = [sum(weight * levels[c][model] for c, weight in weights.items()) for model in range(5)]
        assert found == pytest.approx(expected, abs=0.05 * (len(weights) + 1) + 1e-9)


def test_all_studies_ask_each_prompt_once_and_reuse_saved_replies(ask, server):
    ask("--limit", 2)
    result = ask("--study", "all", "--limit", 2, "--json")
    prompts = list(map(prompt_of, server.bodies))
    assert len(prompts) == len(set(prompts))
    assert "skipping likelihood" in result.err
    assert {contrast["study"] for contrast in json.loads(result.out)["contrasts"]} == set(STUDIES) - {"likelihood"}


def test_studies_are_listed_with_their_prompts(bench):
    rows = [line.split() for line in bench("studies").out.split("\n")]
    counts = {row[0]: row[-1] for row in rows if row and row[0] in STUDIES and row[-1].isdigit()}
    assert (len(counts), counts["swap"], counts["grid"]) == (15, "13", "36")


def test_the_example_study_file(ask, bench, shipped, tmp_path):
    result = ask("--study-file", shipped.folder.parent / "examples/my-study.toml", "--limit", 3, "--json")
    found = {(c["study"], c["name"]): c["estimate"] for c in json.loads(result.out)["contrasts"]}
    assert (found["month-apart", "swap"], found["my-study", "warned"]) == (-100, -100)
    assert bench("report", tmp_path / "run", "--json").out == result.out


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            '[[study]]\nname = "x"\nconditions.a = {}\ncontrasts.c.weights = { b = 1 }',
            "must use the study's conditions",
        ),
        ('[[study]]\nname = "swap"\nconditions.a = {}\ncontrasts = {}', "taken by a built-in"),
        ('[variant.a]\ndefinitoin = "x"', "definitoin"),
        ("[variant", "mine.toml"),
    ],
)
def test_a_bad_study_file_is_explained(ask, tmp_path, content, message):
    (tmp_path / "mine.toml").write_text(content)
    result = ask("--study-file", tmp_path / "mine.toml")
    assert message in result.err
    assert result.status == 2
