"""What a later release adds fails no stored entry."""

import msgspec
import pytest

from board_entries import read_json, results, settings
from colldate_bench.scoring.results import summarise
from colldate_bench.studies import prompts
from colldate_leaderboard import submit, verify
from scripted_models import takes_latest_revision
from scripted_runs import write_run


def with_trial_field(record):
    wider = msgspec.defstruct("Wider", [("trial", float, 1.5)], bases=(type(record),), frozen=True, kw_only=True)
    return wider(**msgspec.structs.asdict(record))


def summarise_with_trial_metric(run, tables):
    summary = summarise(run, tables)
    for level in summary.levels:
        level.metrics["trial"] = 50.0
    for contrast in summary.contrasts:
        contrast.shifts["trial"] = contrast.shifts["earlier_em"]
    for split, swap in summary.swap_penalty.items():
        summary.swap_penalty[split] = with_trial_field(swap)
    return with_trial_field(summary)


@pytest.fixture
def trial_metric(entry, monkeypatch):
    """A release with one more metric, and more keys at each depth. It comes after `entry` was written."""
    monkeypatch.setattr(verify, "summarise", summarise_with_trial_metric)
    monkeypatch.setattr(submit, "summarise", summarise_with_trial_metric)


@pytest.fixture
def trial_protocol(monkeypatch):
    """A release whose prompts start with one more line. Gives its protocol number."""
    number = prompts.PROTOCOL + 1
    monkeypatch.setitem(prompts.PROTOCOLS, number, lambda *page: "Be brief.\n" + prompts.render(*page))
    monkeypatch.setattr(prompts, "PROTOCOL", number)
    return number


def test_a_new_metric_fails_no_stored_entry(stored_entry, trial_metric, board):
    assert "2 of 2 entries verified" in board("verify").out


def test_a_removed_figure_still_fails_after_a_new_metric(stored_entry, trial_metric, board):
    results(lambda claimed: claimed["levels"][0]["metrics"].pop("em"))(stored_entry)
    assert "levels[0].metrics.em is missing" in board("verify").out


def test_an_entry_that_claims_a_new_metric_answers_for_it(trial_metric, runs, board, tmp_path):
    board("submit", runs / "steady")
    later_entry = tmp_path / "board/submissions/test-steady"
    assert read_json(later_entry / "results.json")["trial"] == 1.5
    results(lambda claimed: claimed["levels"][0]["metrics"].update(trial=51.0))(later_entry)
    assert "levels[0].metrics.trial is 51.0" in board("verify").out


def test_each_entry_is_checked_under_its_own_protocol(stored_entry, trial_protocol, board, tmp_path):
    write_run(tmp_path / "run", takes_latest_revision, "test/later", protocol=trial_protocol)
    board("submit", tmp_path / "run", "--name", "later")
    assert read_json(tmp_path / "board/submissions/later/submission.json")["protocol"] == trial_protocol
    assert "2 of 2 entries verified" in board("verify").out


def test_an_entry_cannot_claim_another_protocol(stored_entry, trial_protocol, board):
    settings(lambda submission: submission.update(protocol=trial_protocol))(stored_entry)
    assert "answers no official prompt" in board("verify").out
