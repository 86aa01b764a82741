"""No metadata that the finding does not need reaches a model, the terminal or the folder."""

import json

import pytest

from colldate_bench import audit_log
from colldate_bench.audit.records.sources import canonical
from example_log import Scripted, write_log
from grid_pipelines import Pipeline, follows_fetches
from histories import DATA

CASES = DATA / "cases/agents"
SECRETS = ("not-a-real-secret-7Q2", "someone@example.com", "X-Amz", "aa11", "bb22")


def leaks(*texts, folder):
    whole = "".join([*texts, *(path.read_text() for path in folder.iterdir())])
    return [secret for secret in SECRETS if secret in whole]


@pytest.mark.parametrize("template", [None, "{context}\n{question}"])
@pytest.mark.parametrize("name", ["secret-in-metadata", "presigned-urls"])
def test_our_own_prompt_and_the_folder_hold_none(audit, server, tmp_path, name, template):
    server.model = lambda prompt: (
        "14 vans" if "fetched_at: 2025-03-13\ntext:\nThe north depot runs 14" in prompt else "22"
    )
    flags = ["--model", "m", "--base-url", server.url, "--out", tmp_path / "out", "--json"]
    if template:
        (tmp_path / "prompt.txt").write_text(template)
        flags += ["--template", tmp_path / "prompt.txt"]
    result = audit(CASES / f"{name}.jsonl", *flags)
    assert json.loads(result.out)["scan"]["at_risk"] == 1
    assert "<mark>" in (tmp_path / "out/report.html").read_text()
    assert leaks(json.dumps(server.bodies), result.out, result.err, folder=tmp_path / "out") == []


def test_what_the_pipeline_sent_is_sent_again_and_kept_out_of_the_folder(tmp_path):
    """Also when a reply, logged or new, quotes it."""
    log = Pipeline("tool", "field", None, False, follows_fetches).log(False, 8)
    private = '?X-Amz-Signature=aa11", "token": "not-a-real-secret-7Q2", "owner": "someone@example.com", "last_'
    quoted = " (someone@example.com, not-a-real-secret-7Q2, https://kb.example.com/a?X-Amz-Signature=aa11)"
    for row in log:
        row["messages"][3]["content"] = row["messages"][3]["content"].replace('", "last_', private)
        row["messages"][4]["content"] += quoted
    engine = Scripted(lambda prompt: follows_fetches(prompt) + quoted)
    findings = audit_log(write_log(tmp_path / "log.jsonl", log), engine, out=tmp_path / "out", name="mine")
    assert (findings.finding, findings.scan.stale_answers) == ("affected", 5)
    assert private in engine.prompts[0]
    assert leaks(repr(findings), folder=tmp_path / "out") == []


def test_a_login_in_any_kind_of_address_is_left_out():
    row = (CASES / "chat-tool-result.jsonl").read_text().replace("https://", "s3://reader:not-a-real-secret-7Q2@")
    findings = audit_log([json.loads(row)])
    assert findings.scan.risks[0].source == findings.scan.stale[0].source == "s3://kb.example.com/depot/north"


def test_a_document_that_the_pipeline_kept_back_reaches_no_model():
    row = json.loads((CASES / "age-in-prompt.jsonl").read_text())
    row["documents"].append({"url": "https://kb.example.com/hr", "text": "The payroll is not for this user."})
    row["prompt"] = row["prompt"].replace("3 days ago", "last Monday")
    engine = Scripted(lambda prompt: "")
    assert audit_log([row], engine).measured.on_a_stand_in
    assert engine.prompts
    assert not any("payroll" in prompt for prompt in engine.prompts)


@pytest.mark.parametrize(
    "query",
    [
        "sv=2024&se=2025-03-{n}&sr=b&sp=r&sig=x{n}",
        "X-Goog-Date=202503{n}&X-Goog-Signature=x{n}",
        "Expires={n}&Signature=x{n}&Key-Pair-Id=k",
        "token={n}",
    ],
)
def test_two_signed_addresses_are_one_page(query):
    first, second, other = (
        f"https://u:pw@files.example.com/a?id={id}&{query.format(n=n)}" for id, n in ("11", "12", "21")
    )
    assert canonical(first) == canonical(second) == "files.example.com/a?id=1" != canonical(other)
