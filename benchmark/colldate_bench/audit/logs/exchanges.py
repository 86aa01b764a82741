"""Finds the question, the documents and the day in a conversation that was logged without them."""

import re
from typing import Any

from colldate_bench.audit.logs.messages.transcript import Transcript
from colldate_bench.audit.logs.passages import documents_in
from colldate_bench.audit.logs.reading import NOT_UNDERSTOOD
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.packed import decoded
from colldate_bench.audit.records.sources import naming_fields
from colldate_bench.audit.records.text_dates import TODAY, TODAYS_NAMES
from colldate_bench.engines.conversation import Turn

_QUESTION = re.compile(r"\n[ #*]*(?:user )?(?:question|query|q)[* ]*:[* ]*\s*(.+)", re.IGNORECASE)


def _question_and_documents(message: str, options: LogOptions) -> tuple[str, list[Any]]:
    """A user's turn may hold documents beside its question. One that only hands over a result holds no question."""
    lines = f"\n{message}"  # A pattern finds a line break many times faster than the start of a line.
    if labelled := list(_QUESTION.finditer(lines)):
        last = labelled[-1]
        return last[1], documents_in([message[: last.start()], lines[last.end() :]], options)
    first, _, after = message.strip().partition("\n")
    before, _, last_line = message.strip().rpartition("\n")
    for line, rest in ((first, after), (last_line, before)):
        if line.rstrip().endswith(("?", "\N{FULLWIDTH QUESTION MARK}")) and not documents_in(line, options):
            documents = documents_in(rest, options)
            return line if documents else message, documents
    documents = documents_in(message, options)
    if not documents:
        return message, []
    before, _, paragraph = message.strip().rpartition("\n\n")
    if not before or documents_in(paragraph, options):
        return "", documents
    return paragraph, documents_in(before, options)


def tool_documents(result: Any, arguments: Any, options: LogOptions) -> list[Any]:
    """The documents of a tool's result. A page that names no source has the address that the call asked for."""
    documents = documents_in(result, options)
    if len(documents) == 1 and isinstance(documents[0], dict) and not naming_fields(tuple(documents[0]), options):
        given = decoded(arguments)
        if isinstance(given, dict):
            return [{name: given[name] for name in naming_fields(tuple(given), options)[:1]} | documents[0]]
    return documents


def _may_state_the_day(text: str) -> bool:
    """Many times faster than the pattern. ASCII is the quickest to fold, and `rfind` is quicker than `in`."""
    folded = text.encode("ascii", "replace").decode().lower()
    return any(folded.rfind(name) >= 0 for name in TODAYS_NAMES)


def today_in(turns: list[Turn]) -> str | None:
    """The day that the system message or the user states."""
    for turn in turns:
        if turn.role in ("system", "user") and _may_state_the_day(turn.text) and (today := TODAY.search(turn.text)):
            return today["day"]
    return None


def exchange_of(transcript: Transcript, options: LogOptions) -> dict[str, Any]:
    """A plain record: the user's last question, and the documents of all turns and all tool calls."""
    question, documents, unread = "", [], []
    calls = {}
    for turn in transcript.turns:
        if turn.role == "assistant":
            calls.update({call.id: call for call in turn.calls})
        elif turn.role == "tool":
            call = calls.get(turn.call_id)
            found = tool_documents(turn.text, call and call.arguments, options)
            documents += found
            if not found:
                unread.append(f"a result of the tool {call.name[:40] if call else '(unnamed)'} with no documents")
        elif turn.role == "user":
            asked, found = _question_and_documents(turn.text, options)
            question = asked or question
            documents += found
        else:
            documents += documents_in(turn.text, options)
    return {"question": question, "documents": documents, "prompt": transcript, NOT_UNDERSTOOD: tuple(unread)}
