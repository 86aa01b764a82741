"""Each flag that says how to read a log changes what is read."""

import json

import pytest

from example_log import LOG, follows_dates, records


@pytest.fixture
def scan(audit, tmp_path):
    def of(old, new, *flags):
        log = tmp_path / "log.jsonl"
        log.write_text(json.dumps(records()[0]).replace(old, new))
        return json.loads(audit(log, "--json", *flags).out)["scan"]

    return of


@pytest.mark.parametrize("role", ["revision", "publication"])
def test_a_field_is_given_its_role(scan, role):
    assert scan("last_modified", "stand")["at_risk"] == 0
    named = scan("last_modified", "stand", f"--{role}-field", "stand")
    assert named["fields"][1]["role"] == role
    assert named["at_risk"] == 1


def test_an_ignored_field_orders_nothing(scan):
    assert scan("", "", "--ignore-field", "last_modified")["only_collection_date"] == 1


def test_the_question_date_is_read_from_a_named_key(scan):
    found = scan('"question_date": "2025-03-13"', '"gefragt": "2025-03-14"', "--question-date-key", "gefragt")
    assert found["risks"][0]["question_date"] == "2025-03-14"


@pytest.mark.parametrize(("order", "day"), [("dmy", "2025-03-10"), ("mdy", "2025-10-03")])
def test_the_date_order_settles_slashes(scan, order, day):
    assert scan("2025-03-10", "10/03/2025", "--date-order", order)["risks"][0]["newer_collected"] == day


def test_a_model_gets_a_folder_under_runs(audit, server, tmp_path, monkeypatch):
    server.model = follows_dates
    monkeypatch.chdir(tmp_path)
    audit(LOG, "--model", "acme/scripted", "--base-url", server.url, "--limit", 1)
    assert (tmp_path / "runs/audit-rag-log-scripted/report.html").exists()


def test_a_named_answer_is_gold_and_no_logged_answer(scan):
    assert scan('"28 days"', '"25 days"')["stale_answers"] == 1
    assert scan('"28 days"', '"25 days"', "--answer-key", "answer")["logged_answers"] == 0
