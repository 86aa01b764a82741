"""Release 1.0.0 wrote the folders in tests/data/format-1, and 1.1.0 those in release-1.1.0. They never change."""

import json
import shutil

import msgspec
import pytest

import colldate_bench
from colldate_bench.scoring.protocol_1 import in_format_1
from colldate_builder import dataset
from example_log import follows_dates, records, write_log
from histories import DATA

LATER = "release-1.1.0"
RELEASES = ("format-1", LATER)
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
    return lambda name, release="format-1": shutil.copytree(DATA / release / name, tmp_path / name)


def results_in(folder):
    return json.loads((folder / "results.json").read_text())


def scored_again(folder):
    """Today's results of a stored run, under the keys that they had."""
    results = colldate_bench.read_results(folder)
    swaps = {split: in_format_1(swap) for split, swap in results.swap_penalty.items()}
    return json.loads(msgspec.json.encode(msgspec.structs.asdict(results) | {"format": 1, "swap_penalty": swaps}))


def test_a_changed_figure_is_noticed():
    assert lost({"a": [1, 3], "new": 0}, {"a": [1, 2]}) == [".a[1]: 2 became 3"]


@pytest.mark.parametrize(("name", "release"), [("run", "format-1"), ("run-all-studies", "format-1"), ("run", LATER)])
def test_a_stored_run_gives_its_figures_again(bench, stored, name, release):
    folder = stored(name, release)
    figures = results_in(folder)
    assert bench("report", folder).status == 0
    assert lost(scored_again(folder), figures) == []


@pytest.mark.parametrize(
    ("release", "flags"),
    [
        ("format-1", ("--limit", 1)),
        ("format-1", ("--limit", 1, "--dataset", "1.0")),
        (LATER, ("--limit", 3, "--split", "paired_revision")),
    ],
)
def test_a_stored_run_resumes(ask, server, stored, release, flags):
    folder = stored("run", release)
    figures = results_in(folder)
    assert ask(*flags).status == 0
    assert lost(scored_again(folder), figures) == []
    assert server.bodies == []


# Release 1.0.0 did not ask two of the stale shift's arms, for each of the two records.
@pytest.mark.parametrize(("release", "new_requests"), [("format-1", 4), (LATER, 0)])
def test_a_stored_audit_resumes(audit, server, stored, tmp_path, release, new_requests):
    folder = stored("audit", release)
    figures = results_in(folder)
    replies = (folder / "responses.jsonl").read_bytes()
    server.model = follows_dates
    log = write_log(tmp_path / "log.jsonl", records()[:2])
    result = audit(log, "--model", "scripted", "--base-url", server.url, "--out", folder, "--json")
    assert lost(json.loads(result.out)["scan"], figures["scan"]) == []
    assert json.loads((folder / "results-format-1.json").read_text()) == figures
    assert len(server.bodies) == new_requests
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


def test_an_imported_dataset_loads_whole(build, stored):
    folder = stored("dataset", LATER)
    assert len(dataset.load(folder).splits["imported"]) == 3
    assert build("verify", folder).status == 0


@pytest.mark.parametrize("release", RELEASES)
def test_a_stored_dataset_runs(ask, server, stored, release):
    server.model = lambda prompt: "Tam Orr"
    assert ask("--dataset", stored("dataset", release)).status == 0


@pytest.mark.parametrize("release", RELEASES)
def test_a_stored_submission_verifies_and_is_shown(board, stored, tmp_path, release):
    stored("board", release)
    assert board("verify").status == 0
    assert board("build", "--out", tmp_path / "site").status == 0
    assert any("scripted" in page.read_text() for page in (tmp_path / "site").rglob("*.html"))


def test_a_folder_from_a_newer_release_is_refused(bench, tmp_path):
    (tmp_path / "run.json").write_text('{"format": 99}')
    assert "from a newer colldate" in bench("report", tmp_path).err
