"""The audit says that no date reaches the prompt only where that was shown."""

import pytest

from colldate_bench import audit_log
from example_log import EXAMPLES, Scripted, records
from histories import DATA

ALL_CLEAR = "no collection date reaches the prompt"


@pytest.fixture
def texts_only(tmp_path):
    path = tmp_path / "prompt.j2"
    path.write_text("{% for d in documents %}{{ d.meta.last_modified }} {{ d.text }}\n{% endfor %}{{ question }}")
    return path


def newest(question, documents):
    return max(documents, key=lambda page: page["last_modified"])["text"]


def test_a_template_without_the_date_is_cleared(texts_only):
    findings = audit_log(records()[16:], Scripted(lambda prompt: prompt[11:].partition("\n")[0]), template=texts_only)
    assert findings.finding == "unaffected"
    assert ALL_CLEAR in findings.verdict


def test_but_not_if_a_text_names_the_day_of_its_fetch(texts_only):
    log = records()[16:]
    for page in (page for record in log for page in record["documents"]):
        page["text"] += f" This copy was made on {page['fetched_at']}, by us."
    assert ALL_CLEAR not in audit_log(log, template=texts_only).verdict.lower()
    assert audit_log(log, newest).finding == "inconclusive"


def test_a_template_that_names_an_excluded_field_shows_it():
    scan = audit_log(DATA / "frameworks/llamaindex-excluded.jsonl", template=EXAMPLES / "prompt.j2").scan
    assert scan.fields[0].in_prompt == "shown"


def test_a_date_of_unclear_role_is_named_beside_an_all_clear(tmp_path):
    record = records()[0]
    for document in record["documents"]:
        document["created_at"] = "2025-01-05"
    template = tmp_path / "prompt.j2"
    template.write_text(
        "{% for d in docs %}{{ d.last_modified }} {{ d.created_at }} {{ d.text }}{% endfor %}{{ query }}"
    )
    assert "created_at" in audit_log([record], template=template).verdict
    assert "created_at" in audit_log([record], Scripted(lambda prompt: "28 days"), template=template).warnings[0]


def test_a_date_of_unclear_role_that_copies_the_fetch_date_is_swapped_too():
    log = records()[16:24]
    for page in (page for record in log for page in record["documents"]):
        page["created_at"] = f"{page['fetched_at']}T08:00:00Z"
    assert audit_log(log, lambda _, pages: max(pages, key=lambda page: page["created_at"])["text"]).stale_shift == 100
