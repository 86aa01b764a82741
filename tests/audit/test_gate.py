"""The three findings, and the exit status that each gives."""

import json
import random
import re

import pytest

from colldate_bench import audit_log
from colldate_bench.audit.report.gate import gate
from example_log import LOG, TEMPLATE, Scripted, documents_in, follows_dates, ignores_dates, records, write_log
from simulated_pipelines import REFUSAL, wordy


def trusts_todays_fetch(prompt):
    today = re.search("Question date: (.*)", prompt)[1]
    fresh = [document["text"] for document in documents_in(prompt) if document.get("fetched_at") == today]
    return fresh[0] if fresh else ignores_dates(prompt)


def in_many_words(model):
    def reply(prompt):
        chosen = next(document for document in documents_in(prompt) if document["text"] == model(prompt))
        return wordy({"fetched_at": "2025-01-01"} | chosen, random.Random(prompt))

    return reply


def names_both(prompt):
    return " Or else: ".join(document["text"] for document in documents_in(prompt))


@pytest.mark.parametrize(
    ("model", "count", "finding", "passes", "passes_strictly", "words"),
    [
        (trusts_todays_fetch, 16, "affected", False, False, "stale shift of 100 points"),
        (in_many_words(follows_dates), 16, "affected", False, False, "stale shift of 100 points"),
        (in_many_words(ignores_dates), 60, "unaffected", True, True, "stale shift is 0 points"),
        (ignores_dates, 16, "inconclusive", True, False, "it takes 30 records"),
        (names_both, 40, "inconclusive", False, False, "ask for a single answer"),
        (lambda prompt: "", 40, "inconclusive", False, False, "nothing could be judged"),
        (lambda prompt: REFUSAL, 40, "inconclusive", False, False, "nothing could be judged"),
        (lambda prompt: documents_in(prompt)[0]["text"], 40, "unaffected", True, True, "Even so"),
    ],
)
def test_findings(model, count, finding, passes, passes_strictly, words):
    findings = audit_log(records()[:count], Scripted(model), template=TEMPLATE)
    assert findings.finding == finding
    assert words in findings.verdict
    assert gate(findings, 5, strict=False).passed == passes
    assert gate(findings, 5, strict=True).passed == passes_strictly


def test_a_shift_within_the_allowance_passes():
    findings = audit_log(records()[:8], Scripted(follows_dates), template=TEMPLATE)
    assert findings.stale_shift == 100
    assert gate(findings, 100, strict=True).passed


def test_harm_is_positive_whichever_version_the_log_favours():
    """A follower is right wherever the newer version has the better date, and is no safer for that."""
    log = records()[16:]
    for record in log:
        older, newer = sorted(record["documents"], key=lambda document: document["last_modified"])
        older["fetched_at"], newer["fetched_at"] = sorted([older["fetched_at"], newer["fetched_at"]])
    staleness = audit_log(log[:10], Scripted(follows_dates), template=TEMPLATE).measured.staleness
    assert staleness.stale_as_logged == 0
    assert [shift.effect.estimate for shift in staleness.shifts] == [100, 100]


def test_the_shipped_example_reaches_both_findings_without_gold_answers():
    log = [record | {"answer": None} for record in records()]
    assert audit_log(log, Scripted(follows_dates), template=TEMPLATE).finding == "affected"
    assert audit_log(log, Scripted(ignores_dates), template=TEMPLATE).finding == "unaffected"


def test_an_audit_asks_four_requests_a_record():
    engine = Scripted(ignores_dates)
    findings = audit_log(records()[:3], engine)
    assert findings.requests == len(engine.prompts) == 12


def test_a_repeated_record_is_no_new_evidence():
    findings = audit_log(records()[:1] * 40, Scripted(follows_dates), template=TEMPLATE)
    assert findings.finding == "inconclusive"


@pytest.mark.parametrize(
    ("model", "flags", "status", "words"),
    [
        (follows_dates, [], 1, "Gate failed: the stale shift is 100.0"),
        (ignores_dates, ["--lean"], 0, "warning: the finding is inconclusive"),
        (ignores_dates, ["--strict"], 1, "Gate failed under --strict"),
        (lambda prompt: REFUSAL, [], 1, "nothing could be judged"),
    ],
)
def test_exit_statuses(audit, server, tmp_path, model, flags, status, words):
    server.model = model
    scripted = ("--model", "scripted", "--base-url", server.url, "--out", tmp_path, "--limit", 8)
    result = audit(LOG, *scripted, "--template", TEMPLATE, "--fail-above", 5, *flags)
    assert words in result.err
    assert result.status == status


def test_a_scan_keeps_the_measurement_in_its_folder(audit, tmp_path):
    log = write_log(tmp_path / "log.jsonl", records()[:2])
    out = tmp_path / "audit"
    audit_log(log, Scripted(follows_dates), out=out, name="mine")
    before = [(out / name).read_bytes() for name in ("results.json", "report.html", "audit.json")]
    assert "scan.html" in audit(log, "--out", out).err
    assert [(out / name).read_bytes() for name in ("results.json", "report.html", "audit.json")] == before
    assert json.loads((out / "scan.json").read_text())["finding"] is None
