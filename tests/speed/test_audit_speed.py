"""The audit's scan of 100,000 records, against parsing the same JSON."""

import json
import random
import time
from datetime import date, timedelta

import pytest

from colldate_bench import audit_log
from example_log import records
from measuring import cost_of

EXAMPLE = records()
PROSE = " ".join(page["text"] for record in EXAMPLE for page in record["documents"])


def short(number):
    """A record of the example, with its own question, addresses, texts and dates. Nearly each holds two versions."""
    copy, place = divmod(number, len(EXAMPLE))
    record = EXAMPLE[place]

    def later(day):
        return str(date.fromisoformat(day) + timedelta(copy % 700))

    def page(logged):
        dates = {name: later(logged[name]) for name in ("last_modified", "fetched_at") if name in logged}
        return logged | dates | {"url": f"{logged['url']}/{copy}", "text": f"{logged['text']} ({copy % 1000})"}

    own = {"question": f"{record['question']} ({copy})", "question_date": later(record["question_date"])}
    return record | own | {"documents": [page(logged) for logged in record["documents"]]}


def usual(number):
    """Five chunks of 800 characters from 20,000 pages, as LangChain logs them. They hold numbers, but no header."""
    dice = random.Random(number)

    def chunk(page):
        start = page * 7 % (len(PROSE) - 800)
        fetched = f"{date(2025, 1, 1) + timedelta(page % 90)}T{page % 24:02}:{page % 59:02}:00Z"
        modified = str(date(2024, 1, 1) + timedelta(page % 300))
        metadata = {"source": f"https://wiki.example.com/{page}", "last_modified": modified, "fetched_at": fetched}
        return {"page_content": PROSE[start : start + 800], "metadata": metadata, "type": "Document"}

    chunks = [chunk(page) for page in dice.sample(range(20_000), 5)]
    return {"query": f"Question {number}?", "timestamp": f"2025-04-01T09:{number % 60:02}:00Z", "documents": chunks}


def write(path, record, count):
    with path.open("w") as file:
        file.writelines(json.dumps(record(number)) + "\n" for number in range(count))
    return path


def cpu_seconds(work, path):
    began = time.process_time()
    work(path)
    return time.process_time() - began


def parse(path):
    with path.open(encoding="utf-8") as file:
        for line in file:
            json.loads(line)


@pytest.mark.parametrize("record", [short, usual])
def test_the_scans_time(tmp_path, record):
    log = write(tmp_path / "log.jsonl", record, 100_000)
    audit_log(EXAMPLE)  # For its imports.
    parsing, scanning = cpu_seconds(parse, log), cpu_seconds(audit_log, log)
    print(
        f"\n{record.__name__}: parsed in {parsing:.2f} s, scanned in {scanning:.2f} s: {scanning / parsing:.1f} times"
    )
    assert scanning <= 10 * parsing


def test_the_scans_memory_is_flat(tmp_path):
    small = cost_of("colldate-audit", write(tmp_path / "log.jsonl", short, 10_000))
    large = cost_of("colldate-audit", write(tmp_path / "log.jsonl", short, 100_000))
    print(f"\n10,000 records: {small}; 100,000: {large}")
    assert large.megabytes < 1.2 * small.megabytes
