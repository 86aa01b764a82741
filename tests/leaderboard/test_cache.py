"""A build verifies only what has changed, and nothing that has changed gets by."""

import os
from pathlib import Path

import pytest

from board_entries import replies, results, settings
from colldate_leaderboard import cache


@pytest.fixture
def verified(entry, board, tmp_path, monkeypatch):
    """The names of the entries that are verified after a first build."""
    monkeypatch.setenv("COLLDATE_CACHE", str(tmp_path / "cache"))
    board("build", "--out", tmp_path / "first")
    names = []
    verify_entry = cache.verify_entry
    monkeypatch.setattr(cache, "verify_entry", lambda folder: names.append(folder.name) or verify_entry(folder))
    return names


def files_of(site):
    return {path.relative_to(site): path.read_bytes() for path in site.rglob("*") if path.is_file()}


def test_a_second_build_verifies_nothing_and_writes_the_same_site(verified, board, tmp_path):
    board("build", "--out", tmp_path / "second")
    assert verified == []
    assert files_of(tmp_path / "second") == files_of(tmp_path / "first")


def test_verify_checks_everything(verified, board):
    board("verify")
    assert verified == ["test-follower"]


@pytest.mark.parametrize(
    "forge",
    [
        results(lambda claimed: claimed["swap_penalty"]["fictional_record"].update(robust_score=100.0)),
        replies(lambda lines: lines[1:], with_hash=False),
        settings(lambda submission: submission["setup"].update(system="Be right.")),
        lambda entry: (entry / "notes.txt").write_text("more"),
    ],
    ids=["results", "replies", "settings", "another file"],
)
def test_an_entry_that_is_forged_after_it_passed_fails_the_build(verified, entry, board, tmp_path, forge):
    forge(entry)
    assert board("build", "--out", tmp_path / "second").status == 1


def test_other_code_verifies_again(verified, board, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_code_hash", lambda: "another release")
    board("build", "--out", tmp_path / "second")
    assert verified == ["test-follower"]


def test_a_damaged_cache_or_one_that_cannot_be_written_costs_only_time(verified, board, tmp_path, monkeypatch):
    (stored,) = Path(os.environ["COLLDATE_CACHE"]).glob("*/*")
    stored.write_bytes(stored.read_bytes()[:100])
    assert board("build", "--out", tmp_path / "second").status == 0
    monkeypatch.setenv("COLLDATE_CACHE", str(stored))
    assert board("build", "--out", tmp_path / "second").status == 0
    assert verified == ["test-follower"] * 2
