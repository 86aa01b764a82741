"""The audit says that no date reaches the prompt only where that was shown."""

import pytest

from colldate_bench import audit_log
from example_log import EXAMPLES, Scripted, records
from histories import DATA

ALL_CLEAR = "no collection date reaches the prompt"


@pytest.fixture
def texts_only(tmp_path):
    path = tmp_path / "prompt.j2"
    path.write_text("{% for d in documents %}{{ d.meta.last_modified }} {{ d.text }}{% endfor %}{{ question }}")
    return path


def test_a_template_without_the_date_is_cleared(texts_only):
    findings = audit_log(
        records()[16:], Scripted(lambda prompt: prompt.split(". ")[0].split(".20")[0]), template=texts_only
    )
    assert findings.finding == "unaffected"
    assert ALL_CLEAR in findings.verdict


def test_but_not_if_a_text_names_the_day_of_its_fetch(texts_only):
    record = records()[0]
    record["documents"][0]["text"] += " This copy was made on 10 March 2025."
    assert ALL_CLEAR not in audit_log([record], template=texts_only).verdict.lower()
    assert audit_log([record], Scripted(lambda prompt: "28 days"), template=texts_only).finding == "inconclusive"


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
