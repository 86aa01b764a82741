"""The folders in tests/data/format-1 were written by release 1.0.0, and are never written again."""

import json
import shutil

import pytest

from colldate_builder import dataset
from example_log import follows_dates, records, write_log
from histories import DATA

PROSE = ("verdict", "warnings")


def lost(new, old, place=""):
    """The stored figures that are no longer there. A later release may add keys, and reword its sentences."""
    if isinstance(old, dict):
        kept = [key for key in old if key not in PROSE]
        return [found for key in kept for found in lost(new.get(key), old[key], f"{place}.{key}")]
    if isinstance(old, list) and len(new) == len(old):
        return [found for at, value in enumerate(old) for found in lost(new[at], value, f"{place}[{at}]")]
    return [] if new == old else [f"{place}: {old!r} became {new!r}"]


@pytest.fixture
def stored(tmp_path):
    return lambda name: shutil.copytree(DATA / "format-1" / name, tmp_path / name)


def results_in(folder):
    return json.loads((folder / "results.json").read_text())


def test_a_changed_figure_is_noticed():
    assert lost({"a": [1, 3], "new": 0}, {"a": [1, 2]}) == [".a[1]: 2 became 3"]


@pytest.mark.parametrize("name", ["run", "run-all-studies"])
def test_a_stored_run_gives_its_figures_again(bench, stored, name):
    folder = stored(name)
    figures = results_in(folder)
    assert lost(json.loads(bench("report", folder, "--json").out), figures) == []


@pytest.mark.parametrize("flags", [(), ("--dataset", "1.0")])
def test_a_stored_run_resumes(ask, server, stored, flags):
    figures = results_in(stored("run"))
    assert lost(json.loads(ask("--limit", 1, *flags, "--json").out), figures) == []
    assert server.bodies == []


def test_a_stored_audit_resumes(audit, server, stored, tmp_path):
    folder = stored("audit")
    figures = results_in(folder)
    replies = (folder / "responses.jsonl").read_bytes()
    server.model = follows_dates
    log = write_log(tmp_path / "log.jsonl", records()[:2])
    result = audit(log, "--model", "scripted", "--base-url", server.url, "--out", folder, "--json")
    assert lost(json.loads(result.out)["scan"], figures["scan"]) == []
    # Every stored reply is used. Only the stale shift's two new arms are asked, for each of the two records.
    assert len(server.bodies) == 4
    assert (folder / "responses.jsonl").read_bytes().startswith(replies)


def test_a_stored_dataset_loads_whole(build, stored):
    folder = stored("dataset")
    splits = dataset.load(folder).splits
    assert {name: len(items) for name, items in splits.items()} == {
        "paired_revision": 1,
        "disjoint_cohort": 1,
        "english_date": 1,
        "fictional_record": 8,
    }
    assert splits["paired_revision"][0].later_answer in ("Tam Orr", "Zoë Marsk")
    assert build("verify", folder).status == 0


def test_a_stored_dataset_runs(ask, server, stored):
    server.model = lambda prompt: "Tam Orr"
    assert ask("--dataset", stored("dataset")).status == 0


def test_a_stored_submission_verifies_and_is_shown(board, stored, tmp_path):
    stored("board")
    assert board("verify").status == 0
    assert board("build", "--out", tmp_path / "site").status == 0
    assert any("scripted" in page.read_text() for page in (tmp_path / "site").rglob("*.html"))


def test_a_folder_from_a_newer_release_is_refused(bench, tmp_path):
    (tmp_path / "run.json").write_text('{"format": 99}')
    assert "from a newer colldate" in bench("report", tmp_path).err
