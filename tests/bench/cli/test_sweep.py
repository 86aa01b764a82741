"""Many models by one command. Each runs in a real process, against the scripted server."""

import json
import os
import re
import signal
import subprocess
import sys
import threading

import pytest

from colldate_bench.cli import commands
from colldate_bench.cli.parser import run_parser, sweep_parser
from colldate_bench.cli.sweep.command import _show_findings
from colldate_bench.cli.sweep.members import members_of
from colldate_bench.cli.sweep.process import Exit
from colldate_bench.cli.sweep.sweep_file import Listed, read_sweep
from colldate_bench.report.paper.scored_runs import gather
from colldate_bench.runs.folder import read_run
from colldate_builder.errors import InputError
from colldate_builder.support.locks import locked
from scripted_models import chance, takes_latest_fetch, takes_latest_revision
from scripted_runs import write_run
from scripted_server import DROP, error

SMALL = ("--split", "fictional_record", "--limit", "2")


@pytest.fixture
def in_process(monkeypatch):
    """A process a model takes seconds, which most of these tests can do without."""
    monkeypatch.setattr("colldate_bench.cli.sweep.command.run_apart", lambda given: Exit(commands.run(given), None))


@pytest.fixture
def sweep_file(tmp_path, server):
    def write(text):
        path = tmp_path / "models.toml"
        path.write_text(f'base-url = "{server.url}"\nsplit = ["fictional_record"]\nlimit = 2\n{text}')
        return path

    return write


def statuses(out):
    return {run["folder"]: run["status"] for run in json.loads((out / "sweep.json").read_text())["sweep"]}


def test_a_sweep_that_is_killed_resumes_and_goes_past_a_broken_model(bench, server, tmp_path):
    out = tmp_path / "sweep"
    flags = ["--model", "a", "--model", "broken", "--model", "b", "--base-url", server.url, *SMALL, "--out", str(out)]
    main = "import sys; from colldate_bench.cli import main; sys.exit(main())"
    process = subprocess.Popen([sys.executable, "-c", main, *flags, "--concurrency", "1"], stdout=subprocess.DEVNULL)
    run_has_ended = threading.Event()

    def kill_at_the_tenth(body):
        if len(server.bodies) < 10:
            return None
        os.kill(process.pid, signal.SIGKILL)
        run_has_ended.wait(60)
        return DROP

    server.fault = kill_at_the_tenth
    assert process.wait() == -signal.SIGKILL
    with locked(out / "a", 30):  # The model's process does not outlive the sweep.
        run_has_ended.set()
    saved = len((out / "a" / "responses.jsonl").read_text().splitlines())

    server.fault, server.bodies = lambda body: error(404, "none") if body["model"] == "broken" else None, []
    result = bench(*flags)
    assert result.status == 1
    assert [body["model"] for body in server.bodies] == ["a"] * (26 - saved) + ["broken"] + ["b"] * 26
    assert saved > 0
    assert statuses(out) == {"a": "complete", "broken": "failed", "b": "complete"}
    assert result.err.splitlines()[-1].startswith("failed: broken. 127.0.0.1")
    assert json.loads((out / "paper" / "paper.json").read_text())["runs"] == [str(out / "a"), str(out / "b")]


@pytest.mark.usefixtures("in_process")
def test_each_model_of_a_file_has_its_own_settings_and_an_array_can_share_them_out(bench, server, sweep_file, tmp_path):
    path = sweep_file("""
        temperature = 0.5
        seeds = [3]
        [[models]]
        model = "a"
        [[models]]
        model = "a"
        temperature = 0.9
        engine_arg = { memory = "7", depth = 2 }
    """)
    out = tmp_path / "sweep"
    assert bench("sweep", path, "--out", out, "--only", 2, "--limit", 1).status == 0
    assert len(server.bodies) == 13
    assert server.bodies[0].items() >= {"temperature": 0.9, "seed": 3, "memory": "7", "depth": 2}.items()
    assert not (out / "paper").exists()

    server.bodies.clear()
    result = bench("sweep", path, "--out", out, "--limit", 1)
    assert [body["temperature"] for body in server.bodies] == [0.5] * 13
    assert statuses(out) == {"a": "complete", "a-temperature-0.9": "complete"}
    assert "The whole sweep" in result.out


def test_a_dry_run_covers_every_model_and_writes_nothing(bench, server, sweep_file, tmp_path):
    path = sweep_file('models = ["a", {model = "b", limit = 4, output-price = 1000}, {model = "c", split = "none"}]')
    result = bench("sweep", path, "--out", tmp_path / "sweep", "--dry-run")
    assert "The whole sweep: 78 prompts" in result.out
    assert "at most 13.31, for the 1 of 2 models" in result.out
    assert (result.status, "c cannot run: Unknown split" in result.err) == (1, True)
    assert (server.bodies, (tmp_path / "sweep").exists()) == ([], False)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "lists no models"),
        ('[[models]]\nrevision = "v2"', "model 1: it needs a model"),
        ('models = ["a", {model = "b", modle = false}]', "model 2: modle is no flag"),
        ('models = [{model = "a", limit = 0}]', "model 1: limit"),
        ('models = [{model = "a", limit = [1, 2]}]', "limit takes one value"),
        ('out = "x"\nmodels = ["a"]', "belongs to the whole command"),
        ('models = ["a", "a"]', "would share the folder"),
        ("models = [7]", "must be a model's name"),
        ("models = [", "models.toml"),
    ],
)
def test_a_mistake_in_the_file_is_named_before_anything_runs(bench, sweep_file, tmp_path, text, words):
    result = bench("sweep", sweep_file(text), "--out", tmp_path / "sweep")
    assert result.status == 2
    assert words in result.err
    assert not (tmp_path / "sweep").exists()


def test_a_sweep_leaves_a_folder_that_is_not_its_own(bench, sweep_file, tmp_path):
    assert bench("sweep", sweep_file('models = ["a"]'), "--out", tmp_path).status == 2
    assert [path.name for path in tmp_path.iterdir()] == ["models.toml"]


def names(*words):
    return [member.name for member in members_of([Listed(run_parser().parse_args(list(map(str, words))))])]


def test_every_model_gets_a_folder_of_its_own():
    assert len(set(names("--model", "x/run/best", "--model", "y/run/best", "--model", "paper")) - {"paper"}) == 3
    assert names("--preset", "phi-4", "--preset", "qwen2.5-7b") == ["phi-4", "qwen2.5-7b"]


@pytest.fixture
def trained(tmp_path):
    for name in ("checkpoint-1000", "checkpoint-20", "checkpoint-300", "checkpoint-best", "logs"):
        (tmp_path / "tuned" / name).mkdir(parents=True)
    return tmp_path / "tuned"


def test_a_trainers_folder_is_its_checkpoints_unless_it_is_a_model_itself(trained, sweep_file):
    in_order = [f"tuned-checkpoint-{step}" for step in (20, 300, 1000)]
    assert names("--model", trained) == in_order
    assert names("--model", "base", "--adapter", trained) == [f"base-{name}" for name in in_order]
    (trained / "config.json").touch()
    assert len(names("--model", trained)) == 1
    assert names("--model", trained / "checkpoint-*") == in_order
    with pytest.raises(InputError, match="no folder named checkpoint-N"):
        names("--model", trained / "logs" / "checkpoint-*")
    path = sweep_file(f"[[models]]\nname = 'DPO'\nmodel = '{trained}/checkpoint-*'")
    assert members_of(read_sweep(path, sweep_parser().parse_args([str(path)])))[0].label == "DPO/checkpoint-20"


@pytest.mark.usefixtures("in_process")
def test_checkpoints_are_drawn_against_their_step(bench, server, trained, tmp_path):
    follows = server.model

    def by_step(body):
        server.model = follows if body["model"].endswith("-20") else lambda prompt: "no idea"

    server.fault = by_step
    assert bench("--model", trained, "--base-url", server.url, *SMALL, "--out", tmp_path / "sweep").status == 0
    paper = tmp_path / "sweep" / "paper"
    assert (paper / "figure-series-1.pdf").exists()
    described = "step 20, penalty 100.0, robust score 0.0; step 300, penalty 0.0, robust score 0.0; step 1000"
    assert described in (paper / "index.html").read_text()


@pytest.mark.parametrize(
    ("flag", "in_file", "usual"),
    [("engine", "openai", "auto"), ("concurrency", 2, 16), ("timeout", 5, 600), ("retries", 0, 6), ("repeat", 64, 0)],
)
def test_a_typed_flag_comes_before_the_file_even_with_its_usual_value(tmp_path, flag, in_file, usual):
    path = tmp_path / "sweep.toml"
    path.write_text(f"models = ['m']\n{flag} = {in_file!r}")

    def setting(*typed):
        (listed,) = read_sweep(path, sweep_parser().parse_args([str(path), *typed]))
        return getattr(listed.arguments, flag)

    assert (setting(), setting(f"--{flag}={usual}")) == (in_file, usual)


def test_the_last_table_does_not_clear_a_model_that_protocol_1_let_pass(tmp_path, capsys):
    def on_some_pages(prompt):
        is_one = chance(re.search("title: .*", prompt)[0]) < 1 / 3
        return takes_latest_fetch(prompt) if is_one else takes_latest_revision(prompt)

    sources = gather({"run": read_run(write_run(tmp_path, on_some_pages, "test/model", protocol=1))})
    assert sources[0].results.swap_penalty["fictional_record"].finding == "unaffected"
    _show_findings(sources)
    assert "affected" in capsys.readouterr().out.split()


def test_an_audit_refuses_a_second_model(audit, tmp_path):
    assert "one model" in audit(tmp_path / "log.jsonl", "--model", "a", "--model", "b").err
