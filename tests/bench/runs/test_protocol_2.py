"""What protocol 2 asks, beside what protocol 1 asked."""

import json
from collections import Counter
from datetime import date

import pytest

import colldate_bench
from colldate_bench.engines.protocol import Decoding
from colldate_bench.engines.setup import Setup
from colldate_bench.runs.page_order import pages_of
from colldate_bench.runs.plan import Task, make_plan
from colldate_bench.scoring.rows import read_rows
from colldate_bench.studies.builtin import NEWER, NEWER_EARLIER, OLDER, OLDER_EARLIER, STUDIES, swap_study
from colldate_builder.errors import InputError
from histories import DATA
from scripted_models import reads_the_dates, takes_nearest_revision

SETUP = Setup("m", "openai", None, {}, Decoding(), (0,), "2026-12-25")


def prompts(shipped, protocol):
    studies = {"swap": swap_study(protocol)}
    plan = make_plan(shipped.splits, studies, [Task("swap", "fictional_record")], SETUP, protocol=protocol)
    return {(entry.item, entry.condition, entry.newer_first): plan.requests[entry.key].prompt for entry in plan.entries}


def test_thirteen_prompts_a_page_of_which_nine_are_the_old_ones(shipped):
    old, new = prompts(shipped, 1), prompts(shipped, 2)
    assert (len(old), len(new)) == (9 * 128, 13 * 128)
    assert old.items() <= new.items()


def test_only_the_question_date_tells_the_two_questions_apart(shipped):
    asked = prompts(shipped, 2)
    item = shipped.splits["fictional_record"][0]
    for later, earlier in ((OLDER, OLDER_EARLIER), (NEWER, NEWER_EARLIER)):
        moved = asked[item.id, later, True].replace(f"date: {item.later_date}\nQ", f"date: {item.earlier_date}\nQ")
        assert asked[item.id, earlier, True] == moved != asked[item.id, later, True]


@pytest.mark.parametrize("split", ["paired_revision", "disjoint_cohort", "open_record", "fictional_record"])
@pytest.mark.parametrize("limit", [8, 16, 48, 128])
def test_a_limit_draws_in_the_splits_own_mix(shipped, split, limit):
    pages = pages_of(shipped.splits, split)
    assert sorted(item.id for item in pages) == sorted(item.id for item in shipped.splits[split])
    drawn = Counter(item.predicate for item in pages[:limit])
    for predicate, count in Counter(item.predicate for item in pages).items():
        assert abs(drawn[predicate] - limit * count / len(pages)) < 2


def test_the_english_split_draws_the_pages_of_its_twin(shipped):
    english, fixed = (pages_of(shipped.splits, split) for split in ("english_date", "fixed_subset"))
    assert [item.title for item in english] == [item.title for item in fixed]


def test_the_boundary_catches_the_nearest_revision():
    def loss_on_the_eve(model):
        results = colldate_bench.run(model, ["swap", "boundary"], split="fictional_record", limit=16)
        assert results.swap_penalty["fictional_record"].robust_score == 100
        return -next(each for each in results.contrasts if each.study == "boundary").selection.estimate

    assert loss_on_the_eve(reads_the_dates) == 0
    assert loss_on_the_eve(takes_nearest_revision) == 100


def test_the_boundary_asks_of_no_real_page_whose_value_that_day_is_unknown(shipped):
    plan = make_plan(shipped.splits, STUDIES, [Task("boundary", "open_record")], SETUP)
    for item in plan.items.values():
        assert (date.fromisoformat(item.newer.timestamp[:10]) - date.fromisoformat(item.earlier_date)).days == 1


def test_a_study_of_ones_own_cannot_ask_about_an_unknown_eve():
    with pytest.raises(InputError, match="held_until_eve"):
        colldate_bench.Study("mine", {"eve": colldate_bench.Condition(question="eve")}, {})


def test_a_sample_says_what_it_is():
    found = colldate_bench.run(reads_the_dates, split="fictional_record", limit=4).swap_penalty["fictional_record"]
    assert "a sample of 4 of the split's 128 pages" in found.verdict


def test_filters_choose_the_pages_before_the_limit(ask, shipped, tmp_path):
    flags = ("--split", "paired_revision", "--since", "2024-01-01", "--cue", "none", "--json")
    pages = shipped.splits["paired_revision"]
    wanted = {item.id for item in pages if item.cue == "none" and item.newer.timestamp >= "2024"}
    assert json.loads(ask(*flags, "--limit", 5).out)["swap_penalty"]["paired_revision"]["pages"] == 5
    results = json.loads(ask(*flags).out)
    assert {row["item"] for row in read_rows(tmp_path / "run")} == wanted
    label = f"{len(wanted)} of the split's {len(pages)} pages: those changed since 2024-01-01 with the cue none"
    assert results["swap_penalty"]["paired_revision"]["sample"] == label


def test_a_filtered_run_cannot_be_submitted(ask, board, tmp_path):
    ask("--split", "fictional_record", "--since", "2025-10-01")
    assert board("submit", tmp_path / "run").status == 1
    assert not (tmp_path / "board/submissions/scripted").exists()


@pytest.mark.parametrize(
    ("filters", "words"),
    [
        ({"since": date(2090, 1, 1)}, "no page for swap changed since 2090"),
        ({"since": "May"}, "since: "),
        ({"cue": "x"}, "cue: "),
    ],
)
def test_a_filter_that_leaves_nothing_or_is_mistyped(filters, words):
    with pytest.raises(InputError, match=words):
        colldate_bench.run(reads_the_dates, **filters)


class Counting:
    """Answers "cut" on the prompts that name a director, if the cap is below 40."""

    notes = {}  # noqa: RUF012

    def __init__(self):
        self.asked = []

    def answer(self, requests):
        self.asked += requests
        for request in requests:
            is_cut = request.decoding.max_tokens < 40 and "director" in request.prompt
            yield colldate_bench.Reply(request.key, "cut" if is_cut else "whole", "cut_off" if is_cut else "answered")


def test_reuse_under_a_larger_cap_asks_only_what_was_cut_off(tmp_path):
    def run(cap, **more):
        engine = Counting()
        sampling = colldate_bench.Sampling(max_tokens=cap)
        asked = {"split": "fictional_record", "limit": 8, "repeat": 104, "name": "m"}
        return colldate_bench.run(engine, sampling=sampling, **asked, **more), engine.asked

    short, _ = run(32, out=tmp_path / "short")
    whole, asked = run(None, reuse=tmp_path / "short", out=tmp_path / "whole")
    assert 0 < short.outcomes["cut_off"] == len(asked) < 208
    assert whole.outcomes == {"answered": 208}
    with pytest.raises(InputError, match="max_tokens 256, not 32"):
        run(32, reuse=tmp_path / "whole")


def test_report_opens_an_entry_and_leaves_it_alone(bench, tmp_path, monkeypatch):
    entry = DATA / "format-1/board/submissions/scripted"
    before = {path.name: path.read_bytes() for path in entry.iterdir()}
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        assert bench("report", entry, "--export", "csv").status == 0
    assert (tmp_path / "reports/scripted/report.html").is_file()
    assert bench("report", entry, "--out", entry).status == 2
    assert {path.name: path.read_bytes() for path in entry.iterdir()} == before
