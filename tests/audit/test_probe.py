import json
import re

import pytest

from colldate_bench import LogOptions, audit_log
from colldate_bench.audit.logs.plain import read_log
from colldate_bench.audit.measure.older_versions import older_versions
from colldate_bench.audit.report.gate import gate
from example_log import TEMPLATE, Scripted, documents_in, follows_dates, ignores_dates, records, write_log
from histories import DATA

CASES = DATA / "cases/audit"


def usual_log(count):
    """Each record holds only the newest version."""
    rows = records()[16 : 16 + count]
    return [row | {"documents": [max(row["documents"], key=lambda page: page["last_modified"])]} for row in rows]


@pytest.mark.parametrize(("model", "finding"), [(follows_dates, "affected"), (ignores_dates, "unaffected")])
def test_the_probe_reaches_a_finding_on_the_usual_log(model, finding):
    findings = audit_log(iter(usual_log(36)), Scripted(model), probe=True, template=TEMPLATE)
    assert findings.finding == finding
    assert findings.measured is None
    assert findings.constructed
    assert "constructed" in findings.verdict
    assert gate(findings, 5, strict=True).passed == (finding == "unaffected")


def test_a_pipeline_whose_prompts_hold_only_the_newest_version_is_not_probed():
    log = records()[16:24] + usual_log(16)[8:]
    for row in log:
        newest = max(row["documents"], key=lambda page: page["last_modified"])
        row["prompt"] = "Fetched: {fetched_at}\n{text}\n\n".format(**newest) + row["question"]
    findings = audit_log(log, Scripted(lambda prompt: prompt), probe=True)
    assert findings.probe is None
    assert "sends only the newest version" in findings.warnings[0]


def test_without_the_flag_nothing_is_constructed():
    engine = Scripted(follows_dates)
    assert audit_log(usual_log(3), engine).finding == "inconclusive"
    assert engine.prompts == []


def test_versions_are_paired_across_records():
    engine = Scripted(follows_dates)
    assert audit_log(CASES / "across-records.jsonl", engine, probe=True).probe.paired == 1
    texts = {tuple(sorted(document["text"] for document in documents_in(prompt))) for prompt in engine.prompts}
    assert ("The north depot runs 14 vans.", "The north depot runs 22 vans.") in texts


def test_pages_at_different_addresses_are_not_taken_for_versions():
    probe = audit_log(CASES / "different-urls.jsonl", Scripted(ignores_dates), probe=True).probe
    assert (probe.paired, probe.derived) == (0, 1)


def test_logged_records_decide_where_they_can():
    findings = audit_log(records()[:12] + usual_log(20), Scripted(follows_dates), probe=True)
    assert not findings.constructed
    assert findings.measured.records == 12
    assert findings.probe.tried == 20


def test_a_pipeline_that_answers_nothing_fails_the_gate():
    findings = audit_log(usual_log(3), Scripted(lambda prompt: ""), probe=True)
    assert "nothing to change" in findings.verdict
    assert not gate(findings, 5, strict=False).passed


@pytest.mark.parametrize(
    ("question", "text", "reply", "older"),
    [
        ("How many vans?", "Depot 7 runs 22 vans, 220 bikes.", "It runs 22.", "Depot 7 runs 18 vans, 220 bikes."),
        ("How many vans?", "It runs 22 vans and 18 cars.", "22", "It runs 14 vans and 18 cars."),
        ("What is the fee?", "At Acme it is €1,250.50.", "Acme asks €1,250.50", "At Acme it is €2,250.50."),
        ("Who leads?", "Since 2019 Ivo Renn leads.", "Ivo Renn, since 2019", "Since 2019 Halvern Corwick leads."),
        ("Which tool?", "Hubbub is our tool.", "Hubbub", "Halvern is our tool."),
        ("How long?", "It lasts three months.", "3 months", "It lasts two months."),
        ("When is it due?", "It is due on 14 June 2026.", "June 14, 2026", "It is due on 5 May 2026."),
        ("Which day?", "We meet on Monday.", "On Monday", "We meet on Sunday."),
        ("How many?", "See https://a.example/22 for all 22.", "22", "See https://a.example/22 for all 18."),
        ("Is it allowed?", "Pets are allowed.", "Yes, pets are allowed.", None),
    ],
)
def test_one_value_that_the_reply_relies_on_is_changed(question, text, reply, older):
    page = {"last_modified": "2025-02-01", "fetched_at": "2025-03-10", "version": 4, "text": text}
    record = next(read_log([{"question": question, "documents": [page]}], LogOptions()))
    derived = next(older_versions(reply, record, [0], LogOptions()), None)
    expected = page | {"text": older, "last_modified": "2024-02-02", "version": 3}
    assert (derived and derived[1].logged) == (older and expected)


def test_of_a_wordy_replys_values_the_answer_is_changed():
    texts = ["At Acme, 2024 was a good year.", "Since 2024 Acme has paid 45 euros a day.", "Acme has 12 offices."]
    pages = [{"fetched_at": "2025-03-10", "text": text} for text in texts]
    record = next(read_log([{"question": "How much is the allowance?", "documents": pages}], LogOptions()))
    _, older, _ = next(older_versions("Since 2024, Acme pays 45 euros.", record, [0, 1, 2], LogOptions()))
    assert older.text == "Since 2024 Acme has paid 36 euros a day."


def test_a_header_in_the_text_is_dated_back_and_otherwise_kept():
    text = "Source: docs/22.md\nLast modified: 22 Feb 2025\nFetched: 2025-03-22\nIt runs 22 vans."
    record = next(read_log([{"question": "How many?", "documents": [text]}], LogOptions()))
    _, older, _ = next(older_versions("22", record, [0], LogOptions()))
    assert older.logged == "Source: docs/22.md\nLast modified: 23 Feb 2024\nFetched: 2025-03-22\nIt runs 18 vans."


def test_the_command_marks_constructed_records(audit, server, tmp_path):
    server.model = follows_dates
    log = write_log(tmp_path / "log.jsonl", usual_log(7))
    out = tmp_path / "audit"
    assert "needs --model" in audit(log, "--probe").err
    result = audit(log, "--probe", "--model", "scripted", "--base-url", server.url, "--out", out, "--fail-above", 5)
    assert result.status == 1
    assert "on constructed records" in result.out
    assert json.loads((out / "results.json").read_text())["constructed"]
    summaries = re.findall("<summary>Line.*?</summary>", (out / "report.html").read_text(), re.DOTALL)
    assert ["constructed" in summary for summary in summaries] == [True] * 7


def test_constructed_records_do_not_make_up_for_logged_ones_that_could_not_be_measured():
    stand_ins = records()[:4]
    prompted = [
        row | {"prompt": "last_modified: {last_modified}\n{text}\n".format(**row["documents"][0]) + row["question"]}
        for row in usual_log(40)
    ]

    def newest(prompt):
        return max(re.findall(r"last_modified: (.*)\n(?:fetched_at.*\ntext:\n)?(.*)", prompt), default=("", ""))[1]

    findings = audit_log(stand_ins + prompted, Scripted(newest), probe=True)
    assert findings.probe.measured.finding == "unaffected"
    assert (findings.finding, gate(findings, 5, strict=False).passed) == ("inconclusive", False)
