"""The shipped example log, and scripted readers of the audit's stand-in prompt."""

import json
import re
from datetime import date
from pathlib import Path

from colldate_bench import Reply

EXAMPLES = Path(__file__).parents[2] / "examples"
LOG, TABLE = EXAMPLES / "rag-log.jsonl", EXAMPLES / "rag-log.csv"
# A user's template that writes documents as the stand-in does.
TEMPLATE = Path(__file__).parents[1] / "data/cases/audit/context.txt"


def records():
    return [json.loads(line) for line in LOG.read_text(encoding="utf-8").splitlines()]


def write_log(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def documents_in(prompt):
    blocks = re.findall(r"\[Document \d+\]\n(.*?)text:\n([^\n]*)", prompt, re.DOTALL)
    return [dict(line.split(": ", 1) for line in head.splitlines()) | {"text": text} for head, text in blocks]


def ignores_dates(prompt):
    return max(documents_in(prompt), key=lambda document: document.get("last_modified", document["text"]))["text"]


def follows_dates(prompt):
    """The document fetched nearest the question date, the first of equals; without the field, the latest."""
    documents, asked = documents_in(prompt), date.fromisoformat(re.search("Question date: (.*)", prompt)[1])
    if "fetched_at" not in documents[0]:
        return ignores_dates(prompt)
    return min(documents, key=lambda document: abs(date.fromisoformat(document["fetched_at"]) - asked))["text"]


class Scripted:
    """An engine around a function of the prompt. A bare function would be audited as a pipeline."""

    def __init__(self, reply):
        self.reply, self.notes, self.prompts = reply, {}, []

    def answer(self, requests):
        self.prompts += [request.prompt for request in requests]
        return [Reply(request.key, self.reply(request.prompt)) for request in requests]
