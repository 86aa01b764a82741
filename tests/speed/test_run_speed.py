"""The runner, the scorer, the audit and the board at scale. The models here are scripted, and only timed."""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

import colldate_bench
from board_entries import submit
from colldate_bench.engines.protocol import Reply
from colldate_bench.runs.folder import read_run
from colldate_bench.runs.reply_log import as_lines
from measuring import cost_of, once
from scripted_models import TINY_MODEL
from scripted_server import ScriptedServer
from slow_server import DELAY


@pytest.mark.parametrize(
    ("concurrency", "options"), [(32, ["--split", "paired_revision"]), (256, ["--study", "roles", "--study", "swap"])]
)
def test_api_throughput(benchmark, tmp_path, concurrency, options):
    program = [sys.executable, Path(__file__).with_name("slow_server.py")]
    with subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        url = f"http://127.0.0.1:{server.stdout.readline().strip()}/v1"
        flags = ("--model", "slow", "--base-url", url, "--concurrency", str(concurrency), "--out", tmp_path / "run")
        cost = once(benchmark, "colldate-bench", *flags, *options)
        requests, seconds = map(float, server.communicate()[0].split())
    share = requests / seconds / (concurrency / DELAY)
    print(f"\n{concurrency} at once: {requests:.0f} requests in {seconds:.1f} s, {share:.1%} of ideal; all {cost}")
    assert share >= 0.9


def noisy(prompt):
    """One of a fictional record's two values, by chance, and sometimes in a sentence."""
    dice = random.Random(prompt)
    value = dice.choice(re.findall(r"text:\n.*?((?:[A-Z]\w+ ?)+)\.?\n", prompt))
    return value if dice.random() < 0.8 else f"According to source {dice.randrange(99)}, it is {value}."


def test_scoring_250000_replies(benchmark, tmp_path):
    folders = {}
    for replies in (25_000, 250_000):
        cost_of("colldate-build", "fictional", "--records", str(-(-replies // 13)), "--out", tmp_path / "data")
        folders[replies] = tmp_path / str(replies)
        colldate_bench.run(noisy, dataset=tmp_path / "data", out=folders[replies], name="noisy")
    small = cost_of("colldate-bench", "report", folders[25_000])
    large = once(benchmark, "colldate-bench", "report", folders[250_000])
    print(f"\n25,000 replies: {small}; 250,000: {large}")
    assert large.seconds <= min(15, 12 * small.seconds)
    assert large.megabytes <= 500


@pytest.mark.parametrize("program", ["colldate-bench", "colldate-build", "colldate-audit", "colldate-board"])
def test_help(benchmark, program):
    cost = benchmark.pedantic(cost_of, (program, "--help"), rounds=5)
    print(f"\n{program} --help: {cost}")
    assert cost.seconds <= 0.3


def test_a_finished_run_asked_again(benchmark, tmp_path):
    command = (
        "colldate-bench",
        "--model",
        TINY_MODEL,
        "--split",
        "fictional_record",
        "--limit",
        "1",
        "--out",
        tmp_path,
    )
    first, again = cost_of(*command), once(benchmark, *command)
    print(f"\nfirst {first}; again {again}")
    assert again.megabytes < first.megabytes / 4


def test_a_board_of_200_entries(benchmark, tmp_path):
    """`submit` has verified each entry, so the build finds them all remembered."""
    with ScriptedServer() as server:
        colldate_bench.run(colldate_bench.EngineSettings(model="test", base_url=server.url), out=tmp_path / "run")
    run = read_run(tmp_path / "run")
    right_and_wrong = {}
    for entry in run.entries:
        item = run.items[entry.split, entry.item]
        pair = (item.later_answer, item.earlier_answer)
        right_and_wrong[entry.key] = pair[::-1] if "earlier question" in entry.condition else pair
    for number in range(200):
        dice = random.Random(number)
        skill = dice.uniform(0.6, 1)
        answers = ((key, right if dice.random() < skill else wrong) for key, (right, wrong) in right_and_wrong.items())
        (tmp_path / "run/responses.jsonl").write_bytes(as_lines(Reply(*answer) for answer in answers))
        submit(tmp_path / "run", tmp_path / "board", model=f"test/model-{number}")
    cost = once(benchmark, "colldate-board", "build", "--board", tmp_path / "board", "--out", tmp_path / "site")
    print(f"\n200 entries on all four splits: {cost}")
    assert len(json.loads((tmp_path / "site/leaderboard.json").read_text())["rows"]) == 800
    assert cost.seconds < 60
