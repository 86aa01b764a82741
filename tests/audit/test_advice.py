"""A fix is named only if it was measured to help, and the change that is printed does what was measured."""

import re

import pytest

from colldate_bench import audit_log
from colldate_bench.audit.measure.swaps import DROP, INSTRUCT, SHARE
from colldate_bench.audit.prompts.template import PromptTemplate
from colldate_bench.audit.report.advice import change_to_make
from example_log import EXAMPLES, LOG, Scripted, documents_in, follows_dates, ignores_dates, records
from histories import DATA

SHORT = records()[:10]


def stale_without_distinct_dates(prompt):
    documents = documents_in(prompt)
    if len({document.get("fetched_at") for document in documents}) == 1:
        return min(documents, key=lambda document: document["last_modified"])["text"]
    return follows_dates(prompt)


def obeys(prompt):
    return ignores_dates(prompt) if "Ignore fetched_at" in prompt else stale_without_distinct_dates(prompt)


@pytest.mark.parametrize(
    ("model", "best", "words"),
    [
        (follows_dates, DROP, "from 100 to 0 points"),
        (obeys, INSTRUCT, "from 100 to 0 points"),
        (stale_without_distinct_dates, None, "none is advised"),
    ],
)
def test_only_a_fix_that_helped_is_named(model, best, words):
    findings = audit_log(SHORT, Scripted(model))
    assert findings.finding == "affected"
    assert findings.measured.best_fix == best
    assert words in findings.advice
    assert bool(findings.changes) == bool(best)


def test_an_unaffected_pipeline_needs_none():
    findings = audit_log(records()[:36], Scripted(ignores_dates))
    assert "needs no fix" in findings.advice
    assert findings.changes == []


def test_a_scan_names_none():
    assert audit_log(LOG).changes == []


def applied(source, change):
    comment, code = change.split(" #}\n", 1)
    if replaced := re.search("in place of (.*)", comment):
        return source.replace(replaced[1], code)
    return source.replace(code, "")


@pytest.mark.parametrize("fix", [DROP, SHARE])
@pytest.mark.parametrize(
    "source",
    [
        (EXAMPLES / "prompt.j2").read_text(),
        "{% for d in docs %}(crawled {{ d.meta['fetched_at'] | trim }}) {{ d.text }}{% endfor %}{{ question }}",
    ],
)
def test_a_jinja_user_gets_a_line_that_works(tmp_path, source, fix):
    path = tmp_path / "prompt.j2"
    path.write_text(source)
    (change,) = change_to_make(audit_log(SHORT, template=path).scan, fix, PromptTemplate(path))
    assert "prompt.j2, line" in change
    path.write_text(applied(source, change))
    assert "No collection date reaches the prompt" in audit_log(SHORT, template=path).verdict


@pytest.mark.parametrize("shown", ["{{ d.meta }}", "{% for k, v in d.meta.items() %}{{ k }}={{ v }} {% endfor %}"])
def test_a_template_that_shows_all_metadata_keeps_the_rest(tmp_path, shown):
    path = tmp_path / "prompt.j2"
    path.write_text("{% for d in docs %}" + shown + "{{ d.text }}{% endfor %}{{ question }}")
    (change,) = change_to_make(audit_log(SHORT, template=path).scan, DROP, PromptTemplate(path))
    path.write_text(applied(path.read_text(), change))
    assert [field.in_prompt for field in audit_log(SHORT, template=path).scan.fields] == ["hidden", "shown"]


@pytest.mark.parametrize(
    ("log", "words"),
    [
        ("frameworks/llamaindex-scored.jsonl", "excluded_llm_metadata_keys += ['fetched_at']"),
        ("frameworks/langchain-model.jsonl", "last_modified: {last_modified}"),
        ("frameworks/haystack-flat.jsonl", "doc.meta.items()"),
        ("cases/audit/nested-metadata.jsonl", "metadata['crawl'].pop('fetched_at', None)"),
        ("cases/audit/ragas-export.csv", "header or footer, leave out the date with its label, 'Fetched'"),
    ],
)
def test_a_change_is_in_the_frameworks_terms(log, words):
    (change,) = change_to_make(audit_log(DATA / log).scan, DROP)
    assert words in change


def test_a_function_is_told_to_remove_the_field_since_hiding_it_stops_no_reranker():
    scan = audit_log(DATA / "frameworks/llamaindex-excluded.jsonl").scan
    (change,) = change_to_make(scan, DROP, is_pipeline=True)
    assert "hit.node.metadata.pop('fetched_at', None)" in change


def test_a_function_that_needs_the_field_keeps_its_finding():
    findings = audit_log(SHORT, lambda question, pages: max(pages, key=lambda page: page["fetched_at"])["text"])
    assert findings.finding == "affected"
    assert findings.measured.best_fix != DROP
    assert "KeyError" in findings.warnings[0]


def test_any_other_error_of_a_function_is_its_own():
    with pytest.raises(KeyError, match="absent"):
        audit_log(SHORT, lambda question, pages: pages[0]["absent"])
