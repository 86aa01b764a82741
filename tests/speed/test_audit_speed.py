"""The audit's scan against parsing the same JSON, for each format that is read as JSON."""

import itertools
import json
import random
import statistics
import time
from datetime import date, timedelta

import pytest

from colldate_bench import audit_log
from example_log import records
from histories import DATA
from measuring import cost_of

RECORDS = 30_000
AIM = 15  # Times the CPU time of parsing.
NUMBERS = itertools.count()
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
    """Five chunks of 800 characters from 20,000 pages, as LangChain logs them. One record in ten has two versions."""
    dice = random.Random(number)

    def chunk(page):
        start = page * 7 % (len(PROSE) - 800)
        fetched = f"{date(2025, 1, 1) + timedelta(page % 90)}T{page % 24:02}:{page % 59:02}:00Z"
        modified = str(date(2024, 1, 1) + timedelta(page % 300))
        metadata = {"source": f"https://wiki.example.com/{page}", "last_modified": modified, "fetched_at": fetched}
        return {"page_content": PROSE[start : start + 800], "metadata": metadata, "type": "Document"}

    chunks = [chunk(page) for page in dice.sample(range(20_000), 5)]
    if number % 10 == 0:
        older = {"last_modified": "2023-01-01", "fetched_at": "2025-04-01T08:00:00Z"}
        text = f"{chunks[0]['page_content']} It was {number}."
        chunks[1] = chunks[0] | {"page_content": text, "metadata": chunks[0]["metadata"] | older}
    asked = {"query": f"Question {number}?", "timestamp": f"2025-04-01T09:{number % 60:02}:00Z"}
    return asked | {"documents": chunks, "response": f"The wiki says that it was {number}."}


def unseen(count):
    """The numbers of records that no scan in this process has met, since its caches would flatter a second one."""
    return itertools.islice(NUMBERS, count)


def write(path, record, count):
    with path.open("w") as file:
        file.writelines(json.dumps(record(number)) + "\n" for number in unseen(count))
    return path


def cpu_seconds(work, path):
    began = time.process_time()
    work(path)
    return time.process_time() - began


def chat(record):
    function = {"name": "search", "arguments": json.dumps({"query": record["query"]})}
    return [
        {"role": "user", "content": record["query"]},
        {"role": "assistant", "tool_calls": [{"id": "c", "type": "function", "function": function}]},
        {"role": "tool", "tool_call_id": "c", "content": json.dumps(record["documents"])},
        {"role": "assistant", "content": record["response"]},
    ]


def anthropic(record):
    question, _, result, reply = chat(record)
    call = {"type": "tool_use", "id": "c", "name": "search", "input": {"query": record["query"]}}
    results = [{"type": "tool_result", "tool_use_id": "c", "content": result["content"]}]
    return [question, {"role": "assistant", "content": [call]}, {"role": "user", "content": results}, reply]


def responses(record):
    question, _, result, reply = chat(record)
    call = {"type": "function_call", "call_id": "c", "name": "search", "arguments": "{}"}
    output = {"type": "function_call_output", "call_id": "c", "output": result["content"]}
    return {"model": "m", "input": [question, call, output], "output": [reply]}


def from_case(name):
    """A case's rows, with the record's question, pages and answer in place of its own."""
    text = (DATA / "cases" / name).read_text()
    rows = [json.loads(text)] if name.endswith(".json") else [json.loads(line) for line in text.splitlines()]

    def filled(value, record):
        if isinstance(value, str) and value.startswith(("{", "[", '"')):
            return json.dumps(filled(json.loads(value), record))
        if isinstance(value, list) and len(value) == 2 and "14 vans" in str(value[0]) and "22 vans" in str(value[1]):
            return record["documents"]
        if isinstance(value, list):
            return [filled(inner, record) for inner in value]
        if isinstance(value, dict):
            return {key: filled(inner, record) for key, inner in value.items()}
        own = {"t1": record["query"], "The north depot runs 14 vans.": record["response"]}
        return record["query"] if str(value).startswith("How many") else own.get(value, value)

    return lambda record: [filled(row, record) for row in rows]


def openinference(record):
    attributes = {"openinference.span.kind": "RETRIEVER", "input.value": record["query"]}
    for at, page in enumerate(record["documents"]):
        attributes[f"retrieval.documents.{at}.document.content"] = page["page_content"]
        attributes[f"retrieval.documents.{at}.document.metadata"] = json.dumps(page["metadata"])
    return [{"name": "r", "trace_id": record["query"], "start_time": record["timestamp"], "attributes": attributes}]


def headed(record):
    lines = "Source: {source}\nUpdated: {last_modified}\nFetched: {fetched_at}\n"
    return [lines.format(**page["metadata"]) + page["page_content"] for page in record["documents"]]


def dated(record):
    return {"timestamp": record["timestamp"]}


FORMATS = {
    "plain": lambda record: [record],
    "array": lambda record: [record],
    "chat": lambda record: [dated(record) | {"messages": chat(record)}],
    "anthropic": lambda record: [dated(record) | {"messages": anthropic(record)}],
    "responses": lambda record: [dated(record) | responses(record)],
    "prompt": lambda record: [
        dated(record) | {"messages": [{"role": "user", "content": "\n\n".join([*headed(record), record["query"]])}]}
    ],
    "ragas": lambda record: [
        {"user_input": record["query"], "retrieved_contexts": headed(record), "response": record["response"]}
    ],
    "deepeval": lambda record: [
        {"input": record["query"], "retrieval_context": headed(record), "actual_output": record["response"]}
    ],
    "elasticsearch": lambda record: [
        dated(record)
        | {"query": record["query"], "hits": {"hits": [{"_source": page} for page in record["documents"]]}}
    ],
    "bedrock": from_case("audit/bedrock-results.jsonl"),
    "langsmith": from_case("audit/langsmith-runs.jsonl"),
    "langfuse": from_case("audit/langfuse-trace.json"),
    "mlflow": from_case("audit/mlflow-trace.json"),
    "opentelemetry": from_case("agents/otel-tool-span.jsonl"),
    "openinference": openinference,
}
MISS_THE_AIM = FORMATS.keys() - {"array", "elasticsearch", "bedrock"}


def parse(path):
    with path.open(encoding="utf-8") as file:
        for text in [file.read()] if path.suffix == ".json" else file:
            json.loads(text)


def json_in_strings(value):
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from json_in_strings(inner)
    elif isinstance(value, str) and value.startswith(("{", "[")):
        yield value


def parse_each(texts):
    for text in texts:
        json.loads(text)


def scan_and_parsing(path, inner_texts):
    """The CPU seconds of each. A machine's pace drifts, so parsing is timed for long, before the scan and after it."""
    audit_log(EXAMPLE)  # For its imports.
    scans = []

    def parsings():
        return [(cpu_seconds(parse, path), cpu_seconds(parse_each, inner_texts)) for _ in range(AIM // 2)]

    before = parsings()
    seconds = cpu_seconds(lambda log: scans.append(audit_log(log).scan), path)
    outer, inner = map(statistics.mean, zip(*before, *parsings(), strict=True))
    return scans[0], seconds, outer, inner


@pytest.mark.parametrize("name", FORMATS)
def test_the_scans_time(tmp_path, name):
    rows = [row for number in unseen(RECORDS) for row in FORMATS[name](usual(number))]
    log = tmp_path / ("log.json" if name == "array" else "log.jsonl")
    log.write_text(json.dumps(rows) if name == "array" else "".join(json.dumps(row) + "\n" for row in rows))
    inner_texts = list(json_in_strings(rows))
    del rows  # The garbage collector would walk them again and again during the scan.
    scan, seconds, outer, inner = scan_and_parsing(log, inner_texts)
    ratios = f"{seconds / outer:.1f} times parsing the file, {seconds / (outer + inner):.1f} times all its JSON"
    print(f"\n{name}: {seconds:.1f} s, {ratios}, {log.stat().st_size / 1e6:.0f} MB")
    assert (scan.records, scan.with_versions) == (RECORDS, RECORDS // 10)
    if name in MISS_THE_AIM and seconds > AIM * outer:
        pytest.xfail("docs/audit-method.md says that it misses the aim.")
    assert seconds <= AIM * outer


def test_time_grows_in_step_with_the_log(tmp_path):
    audit_log(EXAMPLE)  # For its imports.
    small, large = (cpu_seconds(audit_log, write(tmp_path / "log.jsonl", short, count)) for count in (10_000, 40_000))
    print(f"\n10,000 short records: {small:.2f} s; 40,000: {large:.2f} s")
    assert large <= 1.25 * 4 * small


def test_the_scans_memory_is_flat(tmp_path):
    small = cost_of("colldate-audit", write(tmp_path / "log.jsonl", short, 10_000))
    large = cost_of("colldate-audit", write(tmp_path / "log.jsonl", short, 100_000))
    print(f"\n10,000 records: {small}; 100,000: {large}")
    assert large.megabytes < 1.2 * small.megabytes
