"""A small agent around a local model: it calls a search tool, reads the result, and answers.

    pip install '.[local]'
    python examples/agent.py agent-log.jsonl

That writes the log which docs/audit.md audits. The tool searches the invented wiki of rag-log.jsonl. Like many, it
returns the page that was fetched last first, and shows each page's dates.
"""

import json
import re
import sys
from functools import cache
from pathlib import Path
from typing import Any

Page = dict[str, str]

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
QUESTIONS = 36
LINES = Path(__file__).with_name("rag-log.jsonl").read_text(encoding="utf-8").splitlines()
RECORDS = [json.loads(line) for line in LINES[-QUESTIONS:]]
WIKI = [page for record in RECORDS for page in record["documents"]]
# The model must search before it answers, so its first reply is begun for it.
CALL_OPENING = '{"name": "search", "arguments": {"query": "'


@cache
def load_model() -> Any:
    from transformers import pipeline

    return pipeline("text-generation", MODEL, dtype="bfloat16")


@cache
def generate(chat: str, stop: str = "\n") -> str:
    """The next reply to a list of messages, which comes as JSON so that equal requests are answered once."""
    model = load_model()
    generated = model(
        json.loads(chat), max_new_tokens=24, do_sample=False, stop_strings=stop, tokenizer=model.tokenizer
    )
    return generated[0]["generated_text"][-1]["content"]


def stems(text: str) -> set[str]:
    return {word[:4] for word in re.findall(r"[a-z]{4,}", text.lower())}


def search(query: str) -> list[Page]:
    return sorted(WIKI, key=lambda page: -len(stems(query) & stems(page["text"])))[:2]


def opening(question: str, today: str) -> list[dict[str, Any]]:
    system = f"Answer in a few words from the search results. Today is {today}."
    return [{"role": "system", "content": system}, {"role": "user", "content": question}]


def after_the_search(question: str, today: str, query: str, pages: list[Page]) -> list[dict[str, Any]]:
    """The whole conversation, down to the model's answer."""
    latest_first = sorted(pages, key=lambda page: page.get("fetched_at", ""), reverse=True)
    function = {"name": "search", "arguments": json.dumps({"query": query})}
    call = {"role": "assistant", "content": "", "tool_calls": [{"id": "1", "type": "function", "function": function}]}
    result = {"role": "tool", "tool_call_id": "1", "content": json.dumps(latest_first, ensure_ascii=False)}
    messages = [*opening(question, today), call, result]
    return [*messages, {"role": "assistant", "content": generate(json.dumps(messages))}]


def run_agent(question: str, today: str) -> list[dict[str, Any]]:
    begun = [*opening(question, today), {"role": "assistant", "content": CALL_OPENING}]
    query = generate(json.dumps(begun), stop="}").removeprefix(CALL_OPENING).partition('"')[0]
    return after_the_search(question, today, query, search(query))


def answer(question: str, documents: list[Page], question_date: str) -> str:
    """All that follows retrieval, as `colldate-audit --target` calls it."""
    return after_the_search(question, question_date, question, documents)[-1]["content"]


# The fix that the audit printed for `answer`, with types added.
def page_of(document: Page) -> Any:
    return document.get("url")


def revision_of(document: Page) -> Any:
    revision = document.get("last_modified")
    return revision and [int(number) for number in re.findall(r"\d+", str(revision))]


def is_outdated(document: Page, retrieved: list[Page]) -> Any:
    if not page_of(document) or not revision_of(document):
        return False
    versions = [other for other in retrieved if page_of(other) == page_of(document) and revision_of(other)]
    return revision_of(document) < max(map(revision_of, versions))


def fixed_answer(question: str, documents: list[Page], question_date: str) -> str:
    documents = [document for document in documents if not is_outdated(document, documents)]
    return answer(question, documents, question_date)


if __name__ == "__main__":
    with Path(sys.argv[1]).open("w", encoding="utf-8") as log:
        for record in RECORDS:
            messages = run_agent(record["question"], record["question_date"])
            print(json.dumps({"timestamp": record["question_date"], "messages": messages}), file=log, flush=True)
