import csv
import io
import json
from datetime import date, datetime, timedelta, timezone

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from colldate_builder import dataset
from histories import ACQUIRED

ROW = {
    "title": "Leave policy",
    "question": "Who approves leave?",
    "older_text": 'Leave is approved by Zoë Marsk; ask "early",\nin writing.',
    "newer_text": "Leave is approved by Tam Orr.",
    "older_timestamp": "2024-03-05",
    "newer_timestamp": "2025-06-20",
    "earlier_answer": "Zoë Marsk",
    "later_answer": "Tam Orr",
}
OTHER = ROW | {"title": "Travel policy"}
VERSIONS = {"older_text": "Use 3.9", "newer_text": "Use 3.10", "earlier_answer": "3.9", "later_answer": "3.10"}


def as_csv(*rows, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, {name: None for row in rows for name in row}, **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_workbook(row):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet("Pairs")
    sheet.append(list(row))
    sheet.append(list(row.values()))
    saved = io.BytesIO()
    workbook.save(saved)
    return saved.getvalue()


def as_parquet(row):
    saved = io.BytesIO()
    pq.write_table(pa.Table.from_pylist([row]), saved)
    return saved.getvalue()


@pytest.fixture
def bring(build, tmp_path):
    def run(content, *flags):
        (tmp_path / "pairs").write_bytes(content.encode() if isinstance(content, str) else content)
        return build("import", tmp_path / "pairs", "--out", tmp_path / "out", "--acquired", ACQUIRED, *flags)

    return run


@pytest.fixture
def items(bring, tmp_path):
    def run(content, *flags):
        result = bring(content, *flags)
        assert result.status == 0, result
        return dataset.load(tmp_path / "out").splits["imported"]

    return run


@pytest.mark.parametrize("first_line", ["# Pairs for March", "// Pairs", "```json"])
def test_json_lines_are_read_below_a_comment(items, first_line):
    [item] = items(f"{first_line}\n{json.dumps(ROW)}\n", "--strict")
    assert item.title == ROW["title"]


def test_a_row_becomes_an_item(items, build, tmp_path):
    [item] = items(as_csv(ROW | {"predicate": "approver", "url": "https://example.org/leave"}))
    assert item.older.plain == ROW["older_text"]
    assert (item.earlier_date, item.later_date) == ("2024-03-16", "2025-07-01")
    assert item.predicate == "approver"
    assert item.newer.url == "https://example.org/leave"
    assert build("verify", tmp_path / "out").status == 0


TYPED_TIMES = {"older_timestamp": date(2024, 3, 5), "newer_timestamp": datetime(2025, 6, 20)}
FORMS = {
    "semicolons and a byte order mark": "\ufeff" + as_csv(ROW, delimiter=";"),
    "tabs in UTF-16": as_csv(ROW, delimiter="\t").encode("utf-16"),
    "a title and empty rows": "Our pairs, June\r\n,,\r\n" + as_csv(ROW) + ",,,\r\n\r\n",
    "headings as words": as_csv({f" {name.replace('_', ' ').title()}": cell for name, cell in ROW.items()}),
    "an index and notes": as_csv({"": 0} | ROW | {"notes": "check"}),
    "JSON Lines": f"\n{json.dumps(ROW | {'url': None})}\r\n",
    "a JSON list": json.dumps([ROW], indent=2),
    "Parquet": as_parquet(ROW | TYPED_TIMES),
    "a workbook": as_workbook(ROW | TYPED_TIMES),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_files_item(items, form):
    assert items(FORMS[form]) == items(as_csv(ROW))


@pytest.mark.parametrize(
    ("typed", "timestamp"),
    [
        ("2024-03-05 23:30:00-05:00", "2024-03-06T04:30:00Z"),
        ("5 March 2024", "2024-03-05T00:00:00Z"),
        ("Mar 5, 2024 2:30 PM", "2024-03-05T14:30:00Z"),
        ("Tue, 05 Mar 2024 14:30:00 GMT+2", "2024-03-05T12:30:00Z"),
        ("05.03.2024", "2024-03-05T00:00:00Z"),
        ("3/25/24 9:05", "2024-03-25T09:05:00Z"),
        ("2024/03/05", "2024-03-05T00:00:00Z"),
        ("5. 3. 2024", "2024-03-05T00:00:00Z"),
        ("5th of March 2024, 2\u202fpm PST", "2024-03-05T22:00:00Z"),
        ("45356.5", "2024-03-05T12:00:00Z"),
        ("1709649000000", "2024-03-05T14:30:00Z"),
    ],
)
def test_a_time_is_read_as_it_was_meant(items, typed, timestamp):
    assert items(as_csv(ROW | {"older_timestamp": typed}))[0].older.timestamp == timestamp


def test_a_typed_midnight_keeps_its_zone(items):
    midnight = datetime(2024, 3, 16, tzinfo=timezone(timedelta(hours=2)))
    [item] = items(as_parquet(ROW | {"older_timestamp": midnight}))
    assert (item.older.timestamp, item.earlier_date) == ("2024-03-15T22:00:00Z", "2024-03-16")


def test_another_date_of_the_file_settles_the_order_of_day_and_month(items):
    [item] = items(as_csv(ROW | {"older_timestamp": "05/03/2024", "newer_timestamp": "20/06/2025"}))
    assert item.older.timestamp.startswith("2024-03-05")


@pytest.mark.parametrize(
    ("order", "day"),
    [("dmy", "2024-03-05"), ("mdy", "2024-05-03"), ("day-first", "2024-03-05"), ("month-first", "2024-05-03")],
)
def test_date_order_settles_it_too(items, order, day):
    [item] = items(as_csv(ROW | {"older_timestamp": "05/03/2024"}), "--date-order", order)
    assert item.older.timestamp.startswith(day)


@pytest.mark.parametrize("cell", ["Orr|T. Orr", "Orr; T. Orr", '["Orr", "T. Orr"]', "['Orr', 'T. Orr']"])
def test_aliases_may_be_listed_in_several_ways(items, cell):
    assert items(as_csv(ROW | {"later_aliases": cell}))[0].later_aliases == ("Tam Orr", "Orr", "T. Orr")


def test_a_json_number_keeps_its_digits(items):
    line = json.dumps(ROW | VERSIONS).replace('"3.10"', "3.10")
    assert items(line)[0].later_answer == "3.10"


@pytest.mark.parametrize(
    ("cells", "cue"), [({}, "none"), ({"newer_text": "Tam Orr, since 2025"}, "date"), ({"cue": "Value"}, "value")]
)
def test_the_cue_is_found_or_given(items, cells, cue):
    assert items(as_csv(ROW | cells))[0].cue == cue


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ({"question": " "}, "it has no question"),
        ({"question": "x" * 20_000}, "question has 20,000 characters"),
        ({"later_answer": "?!"}, "holds nothing that can be scored"),
        ({"later_aliases": "zoë marsk"}, "counts as both"),
        ({"later_aliases": "[Orr]"}, "is no list"),
        ({"newer_text": "Ask the office."}, "newer_text does not show its answer 'Tam Orr'"),
        ({"newer_text": "Tam Orr followed Zoë Marsk."}, "also shows the other answer"),
        ({"newer_text": "Tam Orr " * 70}, "559 characters, and the most is 500"),
        ({"newer_timestamp": "2023-01-01"}, "is not after older_timestamp"),
        ({"newer_timestamp": "2024-03-16"}, "the earlier question is dated 2024-03-16"),
        ({"newer_timestamp": "2031-01-01"}, "after the acquisition day"),
        ({"older_timestamp": "05/03/2024"}, "give --date-order dmy or --date-order mdy"),
        ({"older_timestamp": "24/03/05"}, "with the day or the year first"),
        ({"older_timestamp": "March 2024"}, "write it as 2025-07-16"),
        ({"older_timestamp": "5 March 2024 10:00 CST"}, "names the zone CST"),
        ({"older_timestamp": "last spring"}, "is no date"),
        ({"title": "Leave policy"}, "line 2 has this title too"),
        ({"cue": "yes"}, "choose from date, value, none"),
    ],
)
def test_a_row_that_breaks_the_protocol_is_listed_with_its_line_and_reason(bring, cells, reason):
    result = bring(as_csv(ROW, OTHER | cells))
    assert result.status == 0
    assert "Left out line 4 (" in result.out
    assert reason in result.out
    assert "1 of 2 rows break the protocol" in result.err


def test_a_broken_json_line_is_listed(bring):
    assert "Left out line 2: it is not JSON" in bring(f'{json.dumps(ROW)}\n{{"title": \n').out


def test_strict_writes_nothing_if_a_row_is_left_out(bring, tmp_path):
    assert bring(as_csv(ROW, OTHER | {"question": ""}), "--strict").status == 2
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (",".join(ROW), "it has no rows"),
        (as_csv(ROW).replace("question", "questoin"), "question (is it 'questoin'?)"),
        (as_csv(ROW | {"Title": "again"}), "two columns for title"),
        (as_csv(ROW).encode("cp1252"), "Save it as UTF-8"),
        (as_parquet(ROW)[:100], "not a whole Parquet file"),
        (as_workbook(ROW)[:100], "no xlsx workbook"),
        (as_csv(ROW) + 'Pay,"Who pays?,a,b\n' + "Sick,Who?,c,d\n" * 9, "line 4: unexpected end of data"),
    ],
    ids=["empty", "no rows", "misspelt", "repeated", "cp1252", "cut Parquet", "cut workbook", "open quote"],
)
def test_a_file_that_cannot_be_used_is_told_why(bring, content, message):
    result = bring(content)
    assert result.status == 2
    assert message in result.err


def test_a_users_text_stays_text_in_the_terminal(bring):
    assert "\x1b" not in bring(as_csv(ROW, OTHER | {"title": "\x1b[2J", "question": ""})).out


@pytest.mark.parametrize("column", ["question", "later_aliases", "older_timestamp"])
@pytest.mark.parametrize("depth", [3, 990, 100_000])
def test_deep_nesting_spoils_its_row_alone(bring, column, depth):
    deep = json.dumps(OTHER | {column: "DEEP"}).replace('"DEEP"', "[" * depth + "]" * depth)
    result = bring(f"{json.dumps(ROW)}\n{deep}\n")
    assert result.status == 0
    assert "Left out line 2" in result.out


def changed(earlier, later, **cells):
    texts = {"older_text": f"Es sind {earlier}.", "newer_text": f"Es sind {later}."}
    return OTHER | texts | {"earlier_answer": earlier, "later_answer": later} | cells


def test_pairs_are_imported_checked_and_carded_in_their_languages(items, build, tmp_path):
    korean = changed("김민수", "박지훈", title="감독", language="Korean", newer_text="감독은 박지훈입니다.")
    found = items(as_csv(changed("31 Mio.", "3,1 Mio."), korean), "--language", "de_at")
    assert [item.language for item in found] == ["de-AT", "ko"]
    assert build("verify", tmp_path / "out").status == 0
    header = yaml.safe_load((tmp_path / "out/README.md").read_text().split("---")[1])
    assert header["language"] == ["de", "ko"]


def test_a_german_million_is_no_version(items):
    assert items(as_csv(changed("1.000.000", "2.000.000", language="de")))[0].cue == "none"


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (changed("2,8 Mio.", "3,1 Mio."), "English rules would misread '2,8 Mio.'; give --language"),
        (changed("김민수", "박지훈"), "give --language"),
        (changed("1.000", "1 000", language="de"), "cannot be told apart: in the language de"),
        (changed("5 %", "5%"), "cannot be told apart"),
        (changed("1", "2", language="Python"), "no language that we know"),
    ],
)
def test_a_pair_that_would_be_scored_wrongly_is_left_out(bring, row, reason):
    assert reason in bring(as_csv(ROW, row)).out


def test_an_unknown_language_is_refused_at_once(bring):
    assert bring(as_csv(ROW), "--language", "cz").status == 2
