"""The user's own function or service as the target."""

import asyncio
import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from colldate_bench import audit_log
from colldate_bench.audit.report.gate import gate
from example_log import records, write_log
from scripted_server import Raw

LOG = records()[16:24]


def latest_fetch(question, documents):
    return max(documents, key=lambda page: page["fetched_at"])["text"]


@pytest.fixture
def run(audit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    log = write_log(tmp_path / "log.jsonl", LOG)
    yield lambda *flags: audit(log, "--fail-above", 5, *flags)
    sys.modules.pop("my_pipeline", None)


def test_an_async_function_runs_on_one_loop_even_inside_another():
    loops, days = set(), set()

    async def answer(question, documents, question_date):
        loops.add(asyncio.get_running_loop())
        days.add(question_date)
        return latest_fetch(question, documents)

    async def notebook():
        return audit_log(LOG, target=answer)

    with ThreadPoolExecutor(1) as thread:  # A browser test may have left a loop running in this one.
        assert thread.submit(asyncio.run, notebook()).result().stale_shift == 100
    assert (len(loops), days) == (1, {row["question_date"] for row in LOG})


@pytest.mark.parametrize("place", ["my_pipeline:answer", "my_pipeline.py:answer"])
def test_a_function_is_asked_anew_since_its_code_may_have_changed(run, tmp_path, place):
    code = "def answer(question, pages):\n    return max(pages, key=lambda page: page.get({!r}, ''))['text']\n"
    for field, status in (("last_modified", 0), ("fetched_at", 1)):
        (tmp_path / "my_pipeline.py").write_text(code.format(field))
        sys.modules.pop("my_pipeline", None)
        assert run("--target", place).status == status


@pytest.mark.parametrize("probe", [False, True])
@pytest.mark.parametrize("sign", ["fetched_at", "last_modified"])
def test_a_target_that_retrieves_for_itself_is_not_cleared(sign, probe):
    index = {row["question"]: max(row["documents"], key=lambda page: page[sign]) for row in records()[16:]}
    log = [row | {"documents": [index[row["question"]]]} if probe else row for row in records()[16:]]
    findings = audit_log(log, target=lambda question, documents: index[question]["text"], probe=probe)
    assert (findings.finding, gate(findings, 5, strict=False).passed) == ("inconclusive", False)
    assert "not retrieve its own" in findings.verdict


def test_a_service(run, server, tmp_path, monkeypatch):
    def serve(body):
        if "fetched_at" not in body["documents"][0]:
            return Raw("no such field", 500)
        return Raw({"answer": latest_fetch(body["question"], body["documents"])})

    server.fault = serve
    monkeypatch.setenv("MY_KEY", "key-of-the-service")
    result = run("--target", f"{server.url}?token=in-the-address", "--api-key-env", "MY_KEY", "--json")
    findings = json.loads(result.out)
    assert (result.status, findings["stale_shift"], findings["complete"]) == (1, 100, True)
    assert [fix["helps"] for fix in findings["measured"]["fixes"] if fix["name"].startswith("hide")] == [False]
    assert {key: LOG[0][key] for key in ("question", "documents", "question_date")} in server.bodies
    assert server.authorization == "Bearer key-of-the-service"
    stored = result.out + result.err + "".join(path.read_text() for path in tmp_path.glob("runs/*/*"))
    assert "in-the-address" not in stored
    assert "key-of-the" not in stored


@pytest.mark.parametrize(
    ("answer", "status", "words"),
    [
        (Raw("down", 500), 1, "HTTP 500"),
        (Raw("", 307, (("location", "/elsewhere"),)), 1, "HTTP 307"),
        (Raw("who?", 401), 2, "--api-key-env"),
        (Raw({"status": "queued"}), 2, "must answer with plain text"),
        (Raw("<html>Sign in</html>"), 1, "nothing could be judged"),
    ],
)
def test_a_service_that_gives_no_answers_does_not_pass(run, server, answer, status, words):
    server.fault = lambda body: answer
    result = run("--target", server.url)
    assert (result.status, words in result.err) == (status, True)
    assert set(server.paths) == {"/v1"}


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (["answer"], 2, "MODULE:FUNCTION"),
        (["no_such_module:answer"], 2, "Cannot load"),
        (["my_pipeline:answer"], 1, "my_pipeline:answer raised KeyError"),
        (["my_pipeline:silent"], 2, "not as NoneType"),
        (["my_pipeline:answer", "--system", "Hi."], 2, "--system cannot reach it"),
        (["my_pipeline:answer", "--model", "m"], 2, "not both"),
    ],
)
def test_a_bad_target_gets_one_message(run, tmp_path, flags, status, words):
    (tmp_path / "my_pipeline.py").write_text(
        "answer = lambda q, pages: pages[0]['absent']\nsilent = lambda q, pages: None"
    )
    result = run("--target", *flags)
    assert (result.status, words in result.err) == (status, True)
