"""OpenAI batch files, and other logged chat requests. The documents and the question are inside the messages."""

import re
from collections.abc import Iterator
from typing import Any

from colldate_bench.audit.logs.passages import split_passages
from colldate_bench.audit.records.headers import header_of
from colldate_bench.audit.records.names import fold, names_for
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.packed import texts_of
from colldate_bench.audit.records.text_dates import TODAY

_QUESTION = re.compile(r"^[ #*]*(?:user )?(?:question|query)[* ]*:[* ]*\s*(.+)", re.IGNORECASE | re.MULTILINE)
# What closes the documents in the usual prompts: a rule, a closing tag, or the day.
_AFTER_DOCUMENTS = re.compile(
    rf"\n(?:-{{5,}}\n(?=Given )|</(?:context|documents|sources)>|{TODAY.pattern})", re.IGNORECASE
)


def recognises(row: dict[str, Any]) -> bool:
    if "custom_id" in row and "body" in row:
        return True
    lists = names_for("documents_key", LogOptions())
    return "messages" in row and not any(fold(key) in lists for key in row)


def _question_and_rest(message: str, options: LogOptions) -> tuple[str, str]:
    if labelled := list(_QUESTION.finditer(message)):
        return labelled[-1][1], message[: labelled[-1].start()]
    if not header_of(message, options):
        return message, ""
    first, _, rest = message.partition("\n\n")
    if first.rstrip().endswith("?") and not header_of(first, options):
        return first, rest
    rest, _, last = message.rpartition("\n\n")
    return last, rest


def read(row: dict[str, Any], options: LogOptions) -> Iterator[dict[str, Any]]:
    messages = texts_of(row.get("body", row))
    question, rest = _question_and_rest(messages[-1], options)
    documents = []
    for text in [*messages[:-1], rest]:
        passages = split_passages(text, options)
        if header_of(passages[0], options):
            passages[-1] = _AFTER_DOCUMENTS.split(passages[-1])[0].strip()
            documents += passages
    prompt = "\n\n".join(messages)
    record = row | {"question": question, "documents": documents or [prompt], "prompt": prompt}
    if today := TODAY.search(prompt):
        record["question_date"] = today["day"]
    yield record
