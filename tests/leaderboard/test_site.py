"""The site's files. test_browser.py looks at its pages."""

import csv
import html
import re
import shlex
import shutil

import pytest

from board_entries import copy_of, read_json
from colldate_builder.support.folders import LEDGER
from colldate_leaderboard.reported import reported_beside
from colldate_leaderboard.site import write_site
from folders import files_in
from scripted_models import follows_collection_date
from scripted_server import chat


def test_the_downloads_hold_every_entry_with_numbers_as_numbers(listings, mitigated, shortcut, tmp_path):
    formula = copy_of(listings["reader"], "formula", "=1+1")
    write_site([formula, listings["follower"], mitigated, shortcut], tmp_path)
    rows = read_json(tmp_path / "leaderboard.json")["rows"]
    columns = ("entry", "rank", "finding", "robust_score", "selection_penalty", "selection_penalty_change")
    assert [[row[column] for column in columns] for row in rows] == [
        ["formula", 1, "unaffected", 100, 0, None],
        ["test-follower", None, "affected", 0, 100, None],
        ["test-shortcut", None, "unaffected", None, 0, None],
        ["cured", None, "unaffected", 100, 0, -100],
    ]
    table = list(csv.DictReader((tmp_path / "leaderboard.csv").read_text().splitlines()))
    assert table[0]["model"] == "'=1+1"
    assert table[3]["selection_penalty_change"] == "-100.0"
    assert table[3]["mitigation"] == "system message: Ignore <b>collection</b> dates."


def test_each_p_value_of_the_downloads_is_of_the_metric_that_its_column_names(enter, tmp_path):
    wordy = enter(lambda prompt: f"It is {follows_collection_date(prompt)}.", "test/wordy")
    write_site([wordy], tmp_path)
    (row,) = read_json(tmp_path / "leaderboard.json")["rows"]
    assert row["selection_penalty_p_cluster"] < 0.001
    assert row["exact_match_penalty_p_cluster"] == 1
    assert {"p", "p_cluster", "penalty"}.isdisjoint(row)


@pytest.mark.parametrize("split", ["paired_revision", "fictional_record"])
def test_the_papers_levels_differ_by_the_penalty_beside_them(split):
    rows = reported_beside(split).rows
    assert len(rows) == 5
    for row in rows:
        assert row.newer_matches - row.older_matches == pytest.approx(row.penalty.value, abs=0.11)


def test_a_rebuild_drops_the_pages_of_a_removed_entry(entry, board, tmp_path):
    board("build", "--out", tmp_path / "site")
    assert (tmp_path / "site/models/test-follower.html").exists()
    shutil.rmtree(entry)
    assert board("build", "--out", tmp_path / "site").status == 0
    assert list((tmp_path / "site/models").iterdir()) == []
    assert "No model has been entered" in (tmp_path / "site/index.html").read_text()


def test_the_steps_to_submit_run_from_the_install_to_the_pull_request(board, tmp_path):
    (tmp_path / "board/submissions").mkdir(parents=True)
    board("build", "--out", tmp_path / "site", "--repository", "https://example.org/our/colldate")
    steps = (tmp_path / "site/submit.html").read_text()
    wanted = ["git clone", "pip install", "colldate-bench", "colldate-board submit", "example.org/our/colldate/pulls"]
    assert sorted(wanted, key=steps.index) == wanted


def test_a_folder_with_other_files_is_refused(entry, board, tmp_path):
    result = board("build", "--out", tmp_path / "board")
    assert "holds other files" in result.err
    assert result.status == 2


def test_another_programs_leaderboard_is_left_alone(board, tmp_path):
    (tmp_path / "board/submissions").mkdir(parents=True)
    (tmp_path / "site/models").mkdir(parents=True)
    for name in ("leaderboard.json", "index.html", "models/theirs.json"):
        (tmp_path / "site" / name).write_text('{"rows": []}')
    before = files_in(tmp_path / "site")
    assert board("build", "--out", tmp_path / "site").status == 2
    assert files_in(tmp_path / "site") == before


@pytest.mark.parametrize("has_ledger", [True, False])
def test_a_rebuild_keeps_the_users_pages(entry, board, tmp_path, has_ledger):
    board("build", "--out", tmp_path / "site")
    (tmp_path / "site/models/mine.html").write_text("mine")
    if not has_ledger:
        (tmp_path / "site" / LEDGER).unlink()
    shutil.rmtree(entry)
    assert board("build", "--out", tmp_path / "site").status == 0
    assert [path.name for path in (tmp_path / "site/models").iterdir()] == ["mine.html"]


def test_a_killed_build_does_not_block_the_next(board, tmp_path):
    (tmp_path / "board/submissions").mkdir(parents=True)
    leftover = tmp_path / "site/.leaderboard.json.4242.tmp"
    leftover.parent.mkdir()
    leftover.write_text('{"format"')
    assert board("build", "--out", tmp_path / "site").status == 0
    assert not leftover.exists()


@pytest.mark.parametrize(
    "flags",
    [
        ["--temperature", 0.3, "--seeds", 5, "--max-tokens", 9, "--engine-arg", "stop=x"],
        ["--system", "Don't trust <collection> dates."],
    ],
    ids=["sampled", "mitigation"],
)
def test_the_published_command_asks_the_same_prompts(ask, bench, board, server, tmp_path, flags):
    server.fault = lambda body: chat("Nobody")
    ask("--split", "fictional_record", *flags)
    board("submit", tmp_path / "run", "--name", "mine")
    board("build", "--out", tmp_path / "site")
    page = (tmp_path / "site/models/mine.html").read_text()
    command = html.unescape(re.search('<pre id="command">colldate-bench (.*)</pre>', page)[1])
    words = shlex.split(command.replace("YOUR_SERVER", server.url))
    server.bodies.clear()
    assert bench(*words, "--out", tmp_path / "run").status == 0
    assert server.bodies == []
