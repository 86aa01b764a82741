import json
import signal
import subprocess
import sys
import threading
from itertools import groupby

import pytest

import colldate_bench
from colldate_bench.scoring import scores
from colldate_builder.support.locks import locked
from scripted_models import follows_collection_date, takes_latest_revision
from scripted_server import error, prompt_of

SMALL = ("--split", "fictional_record", "--limit", 4, "--json")
PROMPTS = 52


def start(server, folder, before=""):
    arguments = ["--model", "scripted", "--base-url", server.url, "--out", folder, "--concurrency", 2, *SMALL]
    program = f"{before}\nimport sys, colldate_bench.cli as c; sys.exit(c.main())"
    return subprocess.Popen([sys.executable, "-c", program, *map(str, arguments)], stderr=subprocess.PIPE, text=True)


@pytest.fixture
def clean(ask, server, tmp_path):
    result = ask(*SMALL, "--out", tmp_path / "clean")
    server.bodies.clear()
    return result.out


def saved(folder):
    return (folder / "responses.jsonl").read_bytes().count(b"\n")


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_repeats_only_what_was_in_flight(ask, server, tmp_path, clean, stop):
    stalled, release = threading.Semaphore(0), threading.Event()

    def stall_after_ten(body):
        if server.bodies.index(body) >= 10:
            stalled.release()
            release.wait(60)

    server.fault = stall_after_ten
    with start(server, tmp_path / "run", "import signal; signal.signal(2, signal.default_int_handler)") as process:
        for _ in range(2):
            assert stalled.acquire(timeout=60)
        while saved(tmp_path / "run") < 10:
            release.wait(0.01)
        assert "Another process" in ask(*SMALL).err
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1]
    release.set()
    assert ask(*SMALL)[:2] == (0, clean)
    assert len(server.bodies) == PROMPTS + 2


@pytest.mark.parametrize(("lost_bytes", "asked_again"), [(1, 0), (30, 1)])
def test_a_torn_last_line(ask, server, tmp_path, clean, lost_bytes, asked_again):
    log = tmp_path / "clean/responses.jsonl"
    log.write_bytes(log.read_bytes()[:-lost_bytes])
    assert ask(*SMALL, "--out", tmp_path / "clean").out == clean
    assert len(server.bodies) == asked_again
    assert ask(*SMALL, "--limit", 5, "--out", tmp_path / "clean").status == 0
    assert len([json.loads(line) for line in log.read_bytes().splitlines()]) == 65


def test_a_full_disk(ask, server, tmp_path, clean):
    # The system then refuses to grow any file, from the moment that the reply log opens.
    fill_the_disk = """
import resource, colldate_bench.runs.reply_log as log
enter = log.ReplyLog.__enter__
log.ReplyLog.__enter__ = lambda self: (resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)), enter(self))[1]
"""
    with start(server, tmp_path / "run", fill_the_disk) as process:
        message = process.communicate()[1]
    assert process.returncode == 1
    assert "Free some space" in message
    kept = saved(tmp_path / "run")
    server.bodies.clear()
    assert ask(*SMALL).out == clean
    assert 0 < len(server.bodies) == PROMPTS - kept < PROMPTS


def test_a_damaged_line_is_named(ask, tmp_path, clean):
    log = tmp_path / "clean/responses.jsonl"
    log.write_bytes(b"{oops\n" + log.read_bytes())
    assert "responses.jsonl, line 1 is damaged" in ask(*SMALL, "--out", tmp_path / "clean").err


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (("--model", "other"), "model 'scripted', not 'other'"),
        (("--temperature", 0.5), "decoding temperature 0.0, not 0.5"),
        (("--seeds", "3,4"), "seeds [0], not [3, 4]"),
        (("--engine", "anthropic"), "engine 'openai', not 'anthropic'"),
        (("--engine-arg", "stop=x"), "options stop None, not 'x'"),
        (("--shard", "1/2"), "shard None, not 1/2"),
    ],
)
def test_a_folder_is_never_resumed_under_other_settings(ask, server, change, named):
    ask(*SMALL)
    result = ask(*SMALL, *change)
    assert result.status == 2
    assert len(server.bodies) == PROMPTS
    assert named in result.err


def test_nor_on_another_dataset(ask, build, tmp_path):
    ask(*SMALL)
    build("fictional", "--out", tmp_path / "other", "--acquired", "2026-12-25")
    assert "dataset hash" in ask(*SMALL, "--dataset", tmp_path / "other").err


def test_a_start_that_got_no_reply_does_not_claim_the_folder(ask, server):
    server.fault = lambda body: error(404, "") if body["model"] == "typo" else None
    assert [ask(*SMALL, "--model", model).status for model in ("typo", "scripted")] == [2, 0]


def test_a_folder_in_use_or_with_other_files_is_refused(ask, tmp_path):
    (tmp_path / "run").mkdir()
    with locked(tmp_path / "run"):
        assert ask(*SMALL).status == 2
    (tmp_path / "run/results.json").write_text("mine")
    assert ask(*SMALL).status == 2
    assert (tmp_path / "run/results.json").read_text() == "mine"


def test_a_failed_arm_drops_its_whole_page_until_it_is_asked_again(ask, server, clean):
    def fails_one_prompt(body):
        return error(500, "oops") if len(server.bodies) == 3 else None

    server.fault = fails_one_prompt
    preview = ask(*SMALL, "--retries", 0, "--concurrency", 1)
    results = json.loads(preview.out)
    assert preview.status == 1
    assert not results["complete"]
    assert results["swap_penalty"]["fictional_record"]["pages"] == 3
    assert "drops 1 whole pages" in preview.err
    assert ask(*SMALL)[:2] == (0, clean)
    assert prompt_of(server.bodies[-1]) == prompt_of(server.bodies[2])
    assert len(server.bodies) == PROMPTS + 1


def test_a_small_run_does_not_finish_a_large_one_unasked(ask, server):
    server.fault = lambda _: error(429, "insufficient_quota") if len(server.bodies) == 3 else None
    assert ask("--split", "paired_revision", "--concurrency", 1).status == 1
    result = ask(*SMALL)
    assert result.status == 0
    assert len(server.bodies) == 3 + PROMPTS
    assert "leaving out the unfinished swap on paired_revision" in result.err


def test_the_arms_of_a_page_are_asked_together(ask, server):
    ask(*SMALL, "--concurrency", 1)
    pages = [prompt_of(body).rpartition("Question: ")[2] for body in server.bodies[1:]]
    assert len(list(groupby(pages))) == 4


def test_a_scorer_that_raises_gives_no_score(ask, tmp_path, monkeypatch):
    monkeypatch.setattr(scores, "match", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        ask(*SMALL)
    assert saved(tmp_path / "run") == PROMPTS
    assert not (tmp_path / "run/results.json").exists()


def test_repeat_counts_changed_replies(ask, server):
    server.model = lambda prompt: "other" if list(map(prompt_of, server.bodies)).count(prompt) > 1 else "first"
    result = ask(*SMALL[:-1], "--repeat", 5)
    assert "5 of 5" in result.out
    assert len(server.bodies) == PROMPTS + 5
    server.model = follows_collection_date
    assert colldate_bench.run(server.model, limit=1, repeat=4).repeats.changed == 0


def test_merged_shards_equal_the_unsharded_run(ask, bench, server, tmp_path):
    server.model = lambda prompt: (follows_collection_date if len(prompt) % 3 else takes_latest_revision)(prompt)
    options = ("--study", "swap", "--study", "closed-book", "--limit", 12, "--repeat", 9, "--json")
    whole = ask(*options).out
    asked = len(server.bodies)
    shards = [tmp_path / f"shard{index}" for index in (1, 2, 3)]
    assert [ask(*options, "--shard", f"{at}/3", "--out", shard).status for at, shard in enumerate(shards, 1)] == [0] * 3
    assert len(server.bodies) == 2 * asked
    assert bench("merge", *shards[::-1], "--out", tmp_path / "merged", "--json")[:2] == (0, whole)

    ask(*options, "--shard", "3/3", "--out", tmp_path / "warm", "--temperature", 1)
    (shards[0] / "responses.jsonl").rename(tmp_path / "aside")
    for folders, status, words in (
        (shards[1:], 1, "Missing shard 1/3"),
        (shards, 1, "still lacks"),
        ([shards[1], shards[1]], 2, "given twice"),
        ([shards[1], tmp_path / "warm"], 2, "temperature 1.0, not 0.0"),
        ([tmp_path / "run"], 2, "not a shard"),
    ):
        result = bench("merge", *folders, "--out", tmp_path / "refused")
        assert words in result.err
        assert result.status == status
        assert not (tmp_path / "refused").exists()


def test_compare_pairs_the_pages_that_both_runs_have(bench, tmp_path):
    for name, model, limit in (("a", follows_collection_date, 12), ("b", takes_latest_revision, 10)):
        colldate_bench.run(model, split="paired_revision", limit=limit, out=tmp_path / name, name=name)
    (found,) = json.loads(bench("compare", tmp_path / "a", tmp_path / "b", "--json").out)["comparisons"]
    assert (found["first"], found["second"], found["estimate"], found["pages"]) == (-100, 0, -100, 10)
    assert found["p"] == pytest.approx(2 / 2**10)
    assert "-100.0 [-100.0, -100.0]" in bench("compare", tmp_path / "a", tmp_path / "b").out


def test_a_dry_run_counts_prices_and_shows_but_sends_nothing(ask, server, tmp_path):
    counted = ask(*SMALL, "--dry-run", "--input-price", 0, "--output-price", 1e6).out
    shown = ask(*SMALL, "--show", colldate_bench.load_items("fictional_record")[0].title).out
    assert server.bodies == []
    assert not (tmp_path / "run").exists()
    assert "Prompts to ask: 52" in counted
    assert "13,312.00 in all" in counted
    ask(*SMALL, "--limit", 1)
    assert all(prompt_of(body) in shown for body in server.bodies)
    assert "Prompts to ask: 39" in ask(*SMALL, "--dry-run").out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("--study", "swapp"), "Choose from: swap, grid"),
        (("--split", "train"), "Choose from: paired_revision"),
        (("--limit", "0"), "1 or more"),
        (("--shard", "0/2"), "from 1 to N"),
        (("--dataset", "./nowhere"), "no dataset at"),
        (("--base-url", "localhost:8000"), "must start with http"),
        (("--tensor-parallel-size", "2"), "Add --engine vllm"),
    ],
)
def test_bad_input_is_explained(ask, arguments, words):
    result = ask(*arguments)
    assert words in result.err
    assert result.status == 2


@pytest.mark.parametrize(
    "module", ["colldate_builder", "colldate_bench", "colldate_bench.audit", "colldate_leaderboard"]
)
def test_help_imports_nothing_heavy(module):
    program = f"import sys, {module}.cli; print(sorted({{'numpy', 'pyarrow', 'rich', 'msgspec'}} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
