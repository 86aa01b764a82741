"""Stored runs under versions from the past and the future, and with damage."""

import json
import shutil

import msgspec
import pytest

import colldate_bench
from colldate_bench import experiment
from colldate_bench.runs import folder as run_folder
from colldate_bench.studies import prompts
from colldate_builder.errors import InputError
from colldate_builder.item import Item
from histories import DATA


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(DATA / "format-1/run", tmp_path / "run")


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_an_unknown_protocol_is_refused_by_name(bench, stored):
    edit_json(stored / "run.json", protocol=99)
    result = bench("report", stored)
    assert result.status == 2
    assert "protocol 99, from a newer colldate" in result.err


@pytest.mark.parametrize("name", ["items.jsonl", "plan.jsonl", "responses.jsonl"])
def test_a_row_from_the_future_is_not_called_damaged(bench, stored, name):
    (stored / name).write_text('{"format": 7, "reshaped": true}\n')
    assert "format 7, from a newer colldate" in bench("report", stored).err


def test_a_run_resumes_under_its_own_protocol(ask, server, stored, monkeypatch):
    monkeypatch.setitem(prompts.PROTOCOLS, 2, lambda *asked: prompts.render(*asked) + " Trial.")
    monkeypatch.setattr(experiment, "PROTOCOL", 2)
    assert ask("--limit", 1, "--dataset", "1.0").status == 0
    assert server.bodies == []
    assert json.loads((stored / "run.json").read_text())["protocol"] == 1


def test_a_trial_column_leaves_a_stored_run_as_it_was(stored, monkeypatch):
    before = colldate_bench.read_results(stored)
    wider = msgspec.defstruct("Item", [("trial", str, "none")], bases=(Item,), frozen=True)
    row = msgspec.defstruct("Row", [("split", str), ("item", wider), ("format", int, 1)])
    monkeypatch.setattr(run_folder, "_ItemRow", row)
    assert colldate_bench.read_results(stored) == before


@pytest.mark.parametrize("name", ["run", "run-all-studies"])
def test_a_plan_cut_at_any_lines_end_is_named(tmp_path, name):
    folder = shutil.copytree(DATA / "format-1" / name, tmp_path / "run")
    lines = (folder / "plan.jsonl").read_bytes().splitlines(keepends=True)
    for kept in range(len(lines)):
        (folder / "plan.jsonl").write_bytes(b"".join(lines[:kept]))
        with pytest.raises(InputError, match=r"plan\.jsonl does not fit"):
            colldate_bench.read_results(folder)


def test_the_same_command_mends_a_cut_plan(ask, server, stored):
    (stored / "plan.jsonl").write_text("")
    assert ask("--limit", 1, "--dataset", "1.0").status == 0
    assert server.bodies == []
    assert colldate_bench.read_results(stored).complete
