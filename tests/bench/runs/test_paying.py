"""A command pays only for what it names, and for nothing that it can reuse."""

import json
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from colldate_bench.runs import folder as run_folder
from colldate_bench.runs.folder import read_run
from colldate_bench.runs.resume import plan_of
from colldate_bench.runs.reuse import reusable
from colldate_builder.dataset import load_edition
from colldate_builder.errors import InputError
from histories import DATA

ONE = ("--split", "fictional_record", "--limit", 1)
STUDY = '[[study]]\nname = "mine"\nconditions.a = {{ older = "{}" }}\ncontrasts.c.weights = {{ a = 1 }}'


@pytest.fixture
def disk_fills_at(monkeypatch, ask):
    def run(name, *arguments):
        write = run_folder.write_atomically

        def failing(path, content):
            if path.name == name:
                raise OSError(28, "No space left on device")
            write(path, content)

        with monkeypatch.context() as patch:
            patch.setattr(run_folder, "write_atomically", failing)
            assert ask(*arguments).status == 1

    return run


@pytest.mark.parametrize("name", ["items.jsonl", "plan.jsonl"])
def test_a_study_that_a_full_disk_stopped_is_not_asked_unnamed(ask, server, disk_fills_at, name):
    ask(*ONE)
    disk_fills_at(name, "--study", "grid")
    assert ask(*ONE).status == 0
    assert len(server.bodies) == 13


def test_a_failed_write_under_a_smaller_limit_does_not_wedge_the_folder(ask, server, disk_fills_at):
    ask("--split", "fictional_record", "--split", "paired_revision", "--limit", 3)
    disk_fills_at("plan.jsonl", *ONE)
    result = ask(*ONE, "--json")
    assert json.loads(result.out)["swap_penalty"]["paired_revision"]["pages"] == 3
    assert len(server.bodies) == 78


def test_an_edited_study_is_asked_only_where_it_is_named(ask, server, tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(STUDY.format("t1"))
    ask("--study-file", path, "--split", "paired_revision", "--limit", 10)
    server.bodies.clear()
    path.write_text(STUDY.format("t0"))
    assert ask("--study-file", path, *ONE).status == 0
    assert len(server.bodies) == 2


def test_an_earlier_repeat_is_kept_only_while_it_is_free(ask, server):
    ask(*ONE, "--repeat", 4)
    assert json.loads(ask(*ONE, "--json").out)["repeats"]["asked"] == 4
    server.bodies.clear()
    ask(*ONE, "--limit", 5)
    assert len(server.bodies) == 52


def test_the_drafts_of_a_killed_run_are_cleared(ask, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/.run.json.123.tmp").touch()
    assert ask(*ONE).status == 0
    assert list((tmp_path / "run").glob("*.tmp")) == []


def test_reuse_asks_only_for_the_rest(ask, server, tmp_path):
    ask(*ONE, "--out", tmp_path / "first")
    assert "Prompts to ask: 26" in ask(*ONE, "--limit", 3, "--reuse", tmp_path / "first", "--dry-run").out
    result = ask(*ONE, "--limit", 3, "--reuse", tmp_path / "first", "--json")
    assert "reusing 13 of 39" in result.err
    assert len(server.bodies) == 39
    assert result.out == ask(*ONE, "--limit", 3, "--json", "--out", tmp_path / "fresh").out


def test_an_entry_of_protocol_1_leaves_only_the_new_prompts_to_ask(ask, server, tmp_path):
    entry = DATA / "format-1/board/submissions/scripted"
    result = ask("--split", "fictional_record", "--reuse", entry, "--same-model", "--json")
    stored = json.loads((entry / "results.json").read_text())["swap_penalty"]["fictional_record"]
    assert json.loads(result.out)["swap_penalty"]["fictional_record"]["exact_match"]["ci"] == stored["ci"]
    assert json.loads((tmp_path / "run/run.json").read_text())["observed"]["notes"]["served_model"] == "scripted"
    assert len(server.bodies) == 4 * 128


@pytest.mark.parametrize("change", [("--model", "other"), ("--temperature", 0.5), ("--system", "Hello")])
def test_another_models_replies_are_never_reused(ask, server, tmp_path, change):
    ask(*ONE, "--out", tmp_path / "first")
    result = ask(*ONE, "--reuse", tmp_path / "first", *change)
    assert "--reuse needs the same model and settings" in result.err
    assert len(server.bodies) == 13


@pytest.mark.parametrize(("dtype", "is_reused"), [("float32", True), ("bfloat16", False)])
def test_naming_the_precision_that_a_run_had_by_default(dtype, is_reused):
    sample = Path(__file__).parents[2] / "data/format-1/granite-sample"
    spec = read_run(sample).spec
    named = replace(spec, setup=replace(spec.setup, options={"dtype": dtype}))
    requests = plan_of(spec, load_edition(spec.dataset.edition)).requests
    if is_reused:
        assert len(reusable([sample], named, requests, {}, False).replies) == len(requests)
    else:
        with pytest.raises(InputError, match="dtype"):
            reusable([sample], named, requests, {}, False)


def test_a_folder_goes_on_with_its_own_edition(ask, server, tmp_path):
    shutil.copytree(DATA / "format-1/run", tmp_path / "run")
    assert json.loads(ask("--limit", 1, "--json").out)["dataset"]["edition"] == "1.0"
    assert server.bodies == []


def test_split_all_takes_every_split_of_the_dataset(ask, shipped):
    results = json.loads(ask("--split", "all", "--limit", 1, "--json").out)
    assert list(results["swap_penalty"]) == list(shipped.splits)
