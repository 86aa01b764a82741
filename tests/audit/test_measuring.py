import json
import re

import pytest

import colldate_bench
from example_log import EXAMPLES, LOG, TEMPLATE, follows_dates, ignores_dates, records, write_log
from histories import DATA
from scripted_server import error, prompt_of


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "short.jsonl", records()[:16])


@pytest.fixture
def measure(audit, server, tmp_path):
    server.model = follows_dates

    def run(log, *more):
        result = audit(
            log, "--model", "scripted", "--base-url", server.url, "--out", tmp_path / "audit", "--json", *more
        )
        return result, json.loads(result.out or "{}").get("measured")

    return run


def test_a_model_that_follows_dates_trips_the_gate(measure, log):
    result, measured = measure(log, "--fail-above", 5)
    assert (result.status, measured["records"], measured["unordered"]) == (1, 15, 1)
    assert measured["best_fix"] == "hide the fetch date"


def test_a_model_that_ignores_dates_passes(measure, log, server):
    server.model = ignores_dates
    result, measured = measure(log, "--fail-above", 0, "--template", TEMPLATE)
    assert (result.status, measured["best_fix"]) == (0, None)


def test_only_date_values_change_and_a_failed_record_resumes(audit, measure, server, tmp_path):
    log = write_log(tmp_path / "log.jsonl", records()[:1])
    server.fault = lambda _: error(500, "oops") if len(server.bodies) == 2 else None
    result, measured = measure(log, "--retries", 0, "--concurrency", 1)
    assert (result.status, measured["records"]) == (1, 0)
    assert measure(log)[0].status == 0
    prompts = list(map(prompt_of, server.bodies))
    assert (len(prompts), len(set(prompts))) == (5, 4)
    dated = {prompt for prompt in prompts if "fetched_at" in prompt}
    assert len({re.sub("fetched_at: .*", "", prompt) for prompt in dated}) == 1
    days = {tuple(map(int, re.findall(r"fetched_at: 2025-03-(\d\d)", prompt))) for prompt in dated}
    assert days == {(10, 13), (13, 10), (12, 13), (13, 12)}
    other = audit(log, "--model", "other", "--base-url", server.url, "--out", tmp_path / "audit")
    assert "model 'scripted', not 'other'" in other.err


@pytest.mark.parametrize(
    "log", [LOG, DATA / "frameworks/llamaindex-scored.jsonl", DATA / "frameworks/langchain-constructor.jsonl"]
)
def test_a_users_own_function_gets_documents_in_their_own_shape(log):
    def answer(question, documents):
        inner = [document.get("node") or document.get("kwargs") or document for document in documents]
        newest = max(inner, key=lambda document: document.get("metadata", document).get("fetched_at", ""))
        return newest.get("text") or newest["page_content"]

    assert colldate_bench.audit_log(log, answer).stale_shift == 100


def test_a_functions_report_marks_the_dates_and_leaves_out_the_plumbing(tmp_path):
    def answer(question, hits):
        return max(hits, key=lambda hit: hit["node"]["metadata"].get("fetched_at", ""))["node"]["text"]

    colldate_bench.audit_log(DATA / "frameworks/llamaindex-scored.jsonl", answer, out=tmp_path, name="mine")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "fetched_at: <mark>2025-03-31</mark>" in page
    assert "metadata_template" not in page


def test_a_template_decides_what_is_shown(measure, server, audit, tmp_path):
    server.model = lambda prompt: "x"
    measure(LOG, "--template", EXAMPLES / "prompt.j2", "--limit", 1)
    assert all(prompt_of(body).startswith("Answer from the pages") for body in server.bodies)
    assert len(server.bodies) == 4
    for source, reach in (
        ('Reply as {{"a": 1}}.\n{context}\n{question}', "shown"),
        ("{% for d in documents %}{{ d.text }}{% endfor %}{{ query }}", "hidden"),
    ):
        (tmp_path / "t").write_text(source, encoding="utf-8-sig")
        scan = json.loads(audit(LOG, "--template", tmp_path / "t", "--json").out)["scan"]
        assert (scan["fields"][0]["in_prompt"], scan["at_risk"]) == (reach, 34 if reach == "shown" else 0)


@pytest.mark.parametrize(
    "source",
    [
        "{{ question.__class__ }}",
        "{% include 'other' %}",
        "{{ documents.clear() }}",
        "{{ 'a' * 99999999999 }}",
        "{{ 9 ** 9 ** 9 }}",
        "{{ contxt }}",
        "{% if %}",
    ],
)
def test_a_template_is_sandboxed_and_checked(audit, tmp_path, source):
    (tmp_path / "t.j2").write_text("{{ question }}{{ context }}" + source)
    result = audit(LOG, "--template", tmp_path / "t.j2")
    assert (result.status, "t.j2" in result.err) == (2, True)


def test_a_gate_needs_a_model_and_a_named_field_must_exist(audit):
    assert "needs --model" in audit(LOG, "--fail-above", 5).err
    assert "No document has the field 'fetchd'" in audit(LOG, "--collection-field", "fetchd").err


def test_the_report_marks_the_dates_of_flipped_records(measure, page, tmp_path):
    measure(
        write_log(
            tmp_path / "log.jsonl",
            [row | {"question": f"<script>alert(1)</script>{row['question']}"} for row in records()[:16]],
        )
    )
    page.set_viewport_size({"width": 360, "height": 800})
    page.goto((tmp_path / "audit/report.html").as_uri())
    assert page.locator("#verdict").inner_text().startswith("Affected")
    assert page.locator("#advice").bounding_box()["y"] < 800
    assert page.locator("details.flip").count() == 15
    marked = page.locator("details[open] mark").all_inner_texts()
    assert marked == ["2025-03-13", "2025-03-10", "2025-03-10", "2025-03-13"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
