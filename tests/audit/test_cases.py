"""The shapes in which people keep their logs."""

import gzip
import json

import pandas
import pytest

from colldate_bench import LogOptions, audit_log
from colldate_bench.audit.logs.plain import read_log
from example_log import LOG, TABLE, Scripted, records
from histories import DATA

CASES = DATA / "cases/audit"
# Each file that holds one record at risk: what is recognised, and whether its collection date is shown.
AT_RISK = {
    "plain.jsonl": ("JSON", "unknown"),
    "answer-is-model-output.jsonl": ("JSON", "unknown"),
    "bedrock-results.jsonl": ("Bedrock", "unknown"),
    "chunk-header-and-metadata.jsonl": ("JSON", "shown"),
    "elasticsearch-hits.jsonl": ("Elasticsearch", "unknown"),
    "json-in-cell.csv": ("CSV", "unknown"),
    "langfuse-trace.json": ("Langfuse", "unknown"),
    "langsmith-runs.jsonl": ("LangSmith", "unknown"),
    "mlflow-trace.json": ("MLflow", "unknown"),
    "nested-keys.jsonl": ("JSON", "unknown"),
    "nested-metadata.jsonl": ("JSON", "unknown"),
    "openai-batch.jsonl": ("conversations", "shown"),
    "openinference-span.jsonl": ("OpenInference", "unknown"),
    "otel-genai-span.jsonl": ("OpenTelemetry", "unknown"),
    "prompt-is-user-text.jsonl": ("JSON", "unknown"),
    "prompt-reformats-date.jsonl": ("JSON", "shown"),
    "ragas-dates-in-text.jsonl": ("Ragas", "shown"),
    "ragas-export.csv": ("Ragas", "shown"),
    "relative-date.jsonl": ("JSON", "unknown"),
    "tracking-url.jsonl": ("JSON", "unknown"),
}
JSON_CASES = [name for name in AT_RISK if ".json" in name]


def risks_in(path, **options):
    scan = audit_log(path, options=LogOptions(**options)).scan
    return [(risk.question, risk.question_date, risk.older_collected, risk.newer_collected) for risk in scan.risks]


THE_RISK = [("How many vans does the north depot run?", "2025-03-13", "2025-03-13", "2025-03-10")]


@pytest.mark.parametrize("name", AT_RISK)
def test_a_case_is_read(audit, name):
    recognised, reach = AT_RISK[name]
    assert recognised in audit(CASES / name).out.splitlines()[0]
    assert risks_in(CASES / name) == THE_RISK
    assert [field for field in audit_log(CASES / name).scan.fields if field.role == "collection"][-1].in_prompt == reach


@pytest.mark.parametrize("name", AT_RISK)
def test_every_copy_of_a_date_changes_and_nothing_else(name):
    seen = []
    audit_log(CASES / name, lambda question, documents: seen.append(list(map(json.dumps, documents))) or "")
    (older, newer), swapped = seen[:2]
    assert swapped == [older.replace("2025-03-13", "2025-03-10"), newer.replace("2025-03-10", "2025-03-13")]
    assert swapped != [older, newer]


def rows_of(name):
    text = (CASES / name).read_text()
    return [json.loads(text)] if name.endswith(".json") else [json.loads(line) for line in text.splitlines()]


def as_cells(rows):
    def cell(value):
        return json.dumps(value) if isinstance(value, dict | list) else value

    return pandas.DataFrame([{key: cell(value) for key, value in row.items()} for row in rows])


SAVERS = {
    "log.jsonl.gz": lambda rows, path: path.write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode())),
    "array.json": lambda rows, path: path.write_text(json.dumps(rows, indent=2), encoding="utf-16"),
    "nested.parquet": lambda rows, path: pandas.DataFrame(rows).to_parquet(path),
    "cells.parquet": lambda rows, path: as_cells(rows).to_parquet(path),
    "cells.csv": lambda rows, path: as_cells(rows).to_csv(path, index=False),
    "cells.xlsx": lambda rows, path: as_cells(rows).to_excel(path, index=False),
    "printed.csv": lambda rows, path: pandas.DataFrame(rows).to_csv(path),
}


@pytest.mark.parametrize("saved", SAVERS)
@pytest.mark.parametrize("name", JSON_CASES)
def test_a_case_saved_another_way(tmp_path, name, saved):
    SAVERS[saved](rows_of(name), tmp_path / saved)
    # A header cannot show that `reranking` holds documents. Without the path, such a table is refused.
    options = {"documents_key": "reranking.chunks"} if name == "nested-keys.jsonl" else {}
    assert risks_in(tmp_path / saved, **options) == THE_RISK


def test_metadata_as_python_prints_it(tmp_path):
    row = rows_of("plain.jsonl")[0]
    pages = row.pop("documents")
    table = [row | {"text": page.pop("text"), "metadata": page} for page in pages]
    pandas.DataFrame(table).to_csv(tmp_path / "log.csv", index=False)
    assert risks_in(tmp_path / "log.csv") == THE_RISK
    seen = []
    audit_log(tmp_path / "log.csv", lambda question, documents: seen.append(documents[0]["metadata"]) or "")
    assert seen[:2] == [repr(pages[0]), repr(pages[0] | {"fetched_at": "2025-03-10"})]


def test_a_workbook_with_real_date_cells(tmp_path):
    table = pandas.read_csv(TABLE, parse_dates=["question_date", "last_modified", "fetched_at"])
    table.to_excel(tmp_path / "log.xlsx", startrow=2, index=False)
    assert risks_in(tmp_path / "log.xlsx") == risks_in(LOG)


@pytest.mark.parametrize("path", sorted((DATA / "traces").iterdir()), ids=lambda path: path.name)
def test_files_written_by_the_makers_packages(path):
    found = list(read_log(path, LogOptions()))
    for record, expected in zip(found, records()[2:4], strict=True):
        assert record.question == expected["question"]
        assert [document.body.strip() for document in record.documents] == [
            page["text"] for page in expected["documents"]
        ]
    assert audit_log(path).scan.with_versions == 2


def test_paths_name_any_part(tmp_path):
    row = rows_of("plain.jsonl")[0]
    pages = [{"x": {"y": page.pop("text")}, "z": page} for page in row["documents"]]
    nested = {"a": {"b": row["question"], "c": row["question_date"], "d": "22"}, "e": [{"f": pages}]}
    keys = {"question_key": "a.b", "question_date_key": "a.c", "answer_key": "a.d", "text_key": "x.y"}
    for path in ("e.0.f", "e[-1].f"):
        assert risks_in([nested], documents_key=path, **keys) == THE_RISK
    assert next(read_log([nested], LogOptions(documents_key="e.0.f", **keys))).answers == ("22",)


def test_what_is_bad_is_skipped_and_counted(audit):
    result = audit(CASES / "one-bad-line.jsonl", "--json")
    assert json.loads(result.out)["scan"]["records"] == 2
    assert "Skipped 1" in result.err
    strict = audit(CASES / "one-bad-line.jsonl", "--strict")
    assert strict.status == 2
    assert "line 2, field 'documents'" in result.err
    assert "line 2, field 'documents'" in strict.err


@pytest.mark.parametrize("ages", [{"fetched_at": ("today", "3 days ago")}, {"days_since_crawl": (0, 3)}])
def test_an_age_is_counted_back_from_the_question(ages):
    row = rows_of("plain.jsonl")[0]
    ((name, values),) = ages.items()
    for page, value in zip(row["documents"], values, strict=True):
        del page["fetched_at"]
        page[name] = value
    assert risks_in([row]) == THE_RISK
    seen = []
    audit_log([row], lambda question, documents: seen.append(tuple(page[name] for page in documents)) or "")
    assert seen[:2] == [values, values[::-1]]
    del row["question_date"]
    assert audit_log([row]).scan.at_risk == 1


@pytest.mark.parametrize("name", ["source-is-a-connector.jsonl", "across-records.jsonl", "different-urls.jsonl"])
def test_a_log_without_versions_is_pointed_to_the_probe(name):
    findings = audit_log(CASES / name)
    assert findings.scan.with_versions == 0
    assert "probe=True" in findings.verdict


def test_under_a_whole_systems_name_only_texts_that_resemble_are_versions():
    row = rows_of("plain.jsonl")[0]
    pages = [page | {"url": None, "source": "confluence"} for page in row["documents"]]
    assert risks_in([row | {"documents": pages}]) == THE_RISK
    assert risks_in([row | {"documents": [pages[0], pages[1] | {"text": "Lunch is at noon."}]}]) == []


def test_a_template_that_renders_no_document_is_refused(audit):
    result = audit(CASES / "plain.jsonl", "--template", CASES / "misspelt.j2")
    assert result.status == 2
    assert "rendered no document's text" in result.err


def test_a_template_shows_a_nested_date():
    scan = audit_log(CASES / "nested-metadata.jsonl", template=CASES / "shows-nested.j2").scan
    assert {field.name: field.in_prompt for field in scan.fields} == {
        "crawl.fetched_at": "shown",
        "last_modified": "hidden",
    }


def test_a_models_reply_is_not_taken_for_gold():
    findings = audit_log(CASES / "answer-is-model-output.jsonl", Scripted(lambda prompt: "14 vans"))
    assert "answer_key='answer'" in findings.warnings[0]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (gzip.compress(LOG.read_bytes())[:-40], "damaged gzip"),
        (b"PAR1 and no more", "damaged Parquet"),
        (b"PK\x03\x04 and no more", "no xlsx workbook"),
        (b"BZh91AY", "bzip2"),
    ],
    ids=["gzip", "Parquet", "xlsx", "bzip2"],
)
def test_a_file_that_cannot_be_opened_is_named_for_what_it_is(audit, tmp_path, content, words):
    (tmp_path / "log").write_bytes(content)
    result = audit(tmp_path / "log")
    assert result.status == 2
    assert words in result.err


@pytest.mark.parametrize(
    "layout",
    [
        "---\nurl: {url}\nupdated: {last_modified}\ncrawled_at: '{fetched_at}T10:00:00Z'\n---\n{text}",
        '<doc url="{url}" modified="{last_modified}" retrieved_at="{fetched_at}">{text}</doc>',
        "**URL:** {url}\n**Last updated:** {last_modified}\n**Retrieved:** {fetched_at}\n\n{text}",
        "{text}" + " More words." * 150 + "\nSource: {url} (last updated {last_modified}, accessed {fetched_at})",
    ],
    ids=["front matter", "tag", "bold", "footer"],
)
def test_dates_as_chunks_carry_them(layout):
    row = rows_of("plain.jsonl")[0]
    assert risks_in([row | {"documents": [layout.format(**page) for page in row["documents"]]}]) == THE_RISK


def test_a_date_in_a_sentence_is_a_fact_and_no_field():
    record = {"question": "When?", "documents": ["The samples were collected on 3 May 2025."]}
    assert audit_log([record]).scan.fields == []
