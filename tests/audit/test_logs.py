import csv
import io
import json
import re
import tracemalloc
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

import colldate_bench
from colldate_bench.audit.logs.files import json_lines
from colldate_bench.audit.logs.plain import read_log
from colldate_bench.audit.records.options import LogOptions
from example_log import LOG, TABLE, records, write_log
from histories import DATA

JSONL, CSV = LOG.read_text(encoding="utf-8"), TABLE.read_text(encoding="utf-8")


def content(path, **options):
    return [
        (
            r.question,
            r.asked,
            r.answers,
            [d.text for d in r.documents],
            [sorted((f.role, f.stamp.day) for f in d.values()) for d in r.dates],
        )
        for r in read_log(path, LogOptions(**options))
    ]


def dates_as(form):
    return re.sub(
        r'"(\d{4}-\d\d-\d\d)"', lambda day: json.dumps(form(datetime.fromisoformat(day[1]).replace(tzinfo=UTC))), JSONL
    )


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


ROWS = list(csv.reader(io.StringIO(CSV)))
SAVED_AS = {
    "table.csv": CSV.encode(),
    "bom-crlf-blank.jsonl": JSONL.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "utf-16.jsonl": JSONL.encode("utf-16"),
    "utf-16-tabs.txt": table(ROWS, delimiter="\t").encode("utf-16"),
    "title-semicolons.csv": ("Export of May\r\n;;\r\n" + table([*ROWS, [""] * 7], delimiter=";")).encode("utf-8-sig"),
    "headings.csv": table([[name.replace("_", " ").title() for name in ROWS[0]], *ROWS[1:]]).encode(),
    "merged-cells.csv": table(
        [row if at < 2 or row[0] != ROWS[at - 1][0] else ["", "", "", *row[3:]] for at, row in enumerate(ROWS)]
    ).encode(),
    "rows-apart.csv": table([*ROWS[:2], *ROWS[3:], ROWS[2]]).encode(),
    "array.json": json.dumps(records(), indent=2).encode(),
    "wrapped.json": json.dumps({"records": records(), "count": 16}).encode(),
    "upper-keys.jsonl": re.sub(r'"\w+":', lambda key: key[0].upper(), JSONL).encode(),
    "synonyms.jsonl": JSONL.replace('"question_date"', '"askedAt"')
    .replace('"question"', '"query"')
    .replace('"documents"', '"contexts"')
    .replace("fetched_at", "crawledAt")
    .encode(),
    "epochs.jsonl": dates_as(lambda day: int(day.timestamp())).encode(),
    "zoned.jsonl": dates_as(lambda day: f"{day:%Y-%m-%d}T00:30:00+02:00").encode(),
    "month-names.jsonl": dates_as(lambda day: f"{day:%B %d, %Y}").encode(),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_files_as_people_save_them(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED_AS[name])
    assert content(tmp_path / name) == content(LOG)
    assert colldate_bench.audit_log(tmp_path / name).scan.at_risk == 34


@pytest.mark.parametrize("path", sorted((DATA / "frameworks").iterdir()), ids=lambda path: path.stem)
def test_logs_written_by_the_real_frameworks(path):
    framework, shape = path.stem.split("-")
    assert content(path) == content(LOG)[2:4]
    findings = colldate_bench.audit_log(path)
    reach = "hidden" if shape == "excluded" else "shown" if framework == "llamaindex" else "unknown"
    assert (findings.scan.frameworks, findings.scan.fields[0].in_prompt) == ([framework], reach)
    assert (findings.scan.with_versions, findings.scan.at_risk) == (2, int(reach != "hidden"))


def test_flags_override_the_keys(audit, tmp_path):
    text = JSONL
    for old, new in {
        "question": "frage",
        "documents": "treffer",
        "text": "inhalt",
        "url": "quelle",
        "fetched_at": "geholt",
        "question_date": "x",
    }.items():
        text = text.replace(f'"{old}":', f'"{new}":')
    (tmp_path / "log.jsonl").write_bytes(text.encode("cp1252"))
    flags = "--question-key frage --documents-key treffer --text-key inhalt --group-by quelle --collection-field geholt"
    result = audit(
        tmp_path / "log.jsonl", *flags.split(), "--question-date", "2020-01-01", "--encoding", "cp1252", "--json"
    )
    assert json.loads(result.out)["scan"].items() >= {"with_versions": 59, "at_risk": 24}.items()
    assert "--encoding" in audit(tmp_path / "log.jsonl").err


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "a.jsonl",
            JSONL.replace("2025-03-18", "03/04/2025"),
            r"a.jsonl, line 2, document 2, field 'fetched_at'.*--date-order",
        ),
        ("a.csv", CSV.replace("2025-03-18", "03/04/2025"), r"a.csv, line 5, field 'fetched_at'.*either way round"),
        ("a.jsonl", JSONL.replace("2025-03-18", "2025-02-30"), r"line 2, document 2, field 'fetched_at'"),
        ("a.jsonl", JSONL.replace('"question": "Who leads', '"x": "'), r"line 3, field 'question'.*--question-key"),
        ("a.jsonl", JSONL[:-20], r"line 60: this record is not valid JSON"),
        ("a.jsonl", JSONL + "7\n", r"line 61: a record must be an object"),
        ("a.jsonl", '{"question": "a", "question": "b"}', r"line 1: the key 'question' is given twice"),
        ("a.json", json.dumps(records())[:-1], r"line 1: the array needs"),
        ("a.jsonl", '{"a":' * 100 + "1" + "}" * 100, r"line 1: .*nested more than 64"),
        ("a.json", "[" * 100_000, r"line 1: .*nested more than 64"),
        ("a.csv", CSV + 'Why?,2025-01-01,,,,,"unclosed\n', r"line 121: unexpected end"),
        ("a.csv", CSV.replace("Tunnelo", "Tunnelo, or not"), r"line 8: this row has more cells"),
        ("a.csv", "", r"no records"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_log_names_the_file_line_and_field(audit, tmp_path, name, text, message):
    (tmp_path / name).write_text(text, encoding="utf-8")
    result = audit(tmp_path / name, "--strict")
    assert (result.status, result.out) == (2, "")
    assert re.search(message, result.err)


def test_half_characters_and_terminal_codes_in_a_log_are_harmless(audit, tmp_path):
    log = write_log(tmp_path / "log.jsonl", [records()[0] | {"question": "Why\x1b[2J \ud83d 😀"}])
    assert json.loads(audit(log, "--json").out)["scan"]["risks"][0]["question"] == "Why\x1b[2J \ufffd 😀"
    assert "Why [2J \ufffd 😀" in audit(log).out


def test_records_from_python_get_the_same_care_as_a_files(tmp_path):
    record, asked = records()[0] | {"question": "Why \ud83d 😀"}, set()
    colldate_bench.audit_log([record], lambda question, _: asked.add(question) or "", out=tmp_path, name="mine")
    assert "Why \ufffd 😀" in asked
    assert "Why \ufffd 😀" in (tmp_path / "report.html").read_text(encoding="utf-8")
    record = records()[0]
    record["itself"] = record
    assert colldate_bench.audit_log([record]).verdict == colldate_bench.audit_log(records()[:1]).verdict


def test_an_oversized_record_is_refused(audit, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"question": "' + "x" * 3 * json_lines.LARGEST_RECORD)
    assert "longer than 32,000,000" in audit(tmp_path / "a.jsonl").err


JSON = st.recursive(st.text(max_size=6) | st.integers(), lambda inner: st.lists(inner, max_size=3), max_leaves=6)


@given(
    st.lists(st.dictionaries(st.sampled_from("abc"), JSON), max_size=4), st.integers(1, 9), st.sampled_from([None, 1])
)
def test_records_stream_whatever_the_window(values, window, indent):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_lines, "_CHUNK", window)
        for text in (
            json.dumps(values, indent=indent),
            "\n".join(json.dumps(value, indent=indent) for value in values),
        ):
            assert [value for _, value in json_lines.json_records(io.StringIO(text), "f", pytest.fail)] == values


def test_the_scan_keeps_no_records(tmp_path, monkeypatch):
    monkeypatch.setattr(json_lines, "_CHUNK", 4096)
    peaks = []
    for copies in (2, 2, 20):
        path = write_log(tmp_path / "log.jsonl", records() * copies)
        tracemalloc.start()
        assert colldate_bench.audit_log(path).scan.at_risk == 34 * copies
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 2 * peaks[1]


def test_roles_and_what_is_no_conflict():
    def scan(*documents, **more):
        shared = {"url": "https://example.com/a", "fetched_at": "2025-01-01"}
        record = {"question": "?", "question_date": "2025-01-01", "documents": [shared | d for d in documents], **more}
        return colldate_bench.audit_log([record]).scan

    fields = {
        "published": "2024-01-01",
        "updatedAt": 1700000000,
        "creation_date": "03/04/2025",
        "retrieval_time": 45_000,
        "indexed": True,
        "updated_by": "Ana",
    }
    found = scan({"text": "Some words.", **fields}, prompt="Fetched on 2025-01-01. Some words.")
    assert {field.name: (field.role, field.in_prompt) for field in found.fields} == {
        "fetched_at": ("collection", "shown"),
        "published": ("publication", "hidden"),
        "updatedAt": ("revision", "hidden"),
        "creation_date": ("unclear", "hidden"),
    }
    assert scan({"text": "one chunk"}, {"text": "another"}).with_versions == 0
    assert scan({"text": "same"}, {"text": "same", "fetched_at": "2024-01-01"}).with_versions == 0
    assert (
        scan(
            {"text": "a", "version": 9},
            {"text": "b", "version": 10, "fetched_at": "2024-12-01", "url": "http://Example.com/a/#top"},
        ).at_risk
        == 1
    )
