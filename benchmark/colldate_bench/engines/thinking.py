"""Separates an answer from the thinking before it."""

import re

from colldate_bench.engines.protocol import Reply

OPENERS = ("<think>", "[THINK]")
CLOSERS = ("</think>", "[/THINK]")

_OPENER = re.compile("|".join(map(re.escape, OPENERS)))
_CLOSER = re.compile("|".join(map(re.escape, CLOSERS)))
_TAG = re.compile(f"{_OPENER.pattern}|{_CLOSER.pattern}")
_RESPONSE_TAG = re.compile("</?response>")  # Granite wraps its answer after thinking.


def final_answer(reply: Reply, thinking_on: bool = False) -> str:
    """The text after the last closing tag. Unfinished thinking is an empty answer."""
    *thoughts, answer = _CLOSER.split(reply.text)
    # A server's template may have opened the tag, so that a cut-off thought shows no tag at all.
    unclosed = thinking_on and reply.outcome == "cut_off" and not thoughts and not reply.reasoning
    if unclosed or _OPENER.search(answer):
        return ""
    return (_RESPONSE_TAG.sub("", answer) if thoughts else answer).strip()


def has_thought(reply: Reply) -> bool:
    """An empty pair of tags is how some models say that they did not think."""
    if (reply.reasoning or "").strip() or reply.reasoning_tokens:
        return True
    *thoughts, answer = _CLOSER.split(reply.text)
    return bool(_OPENER.search(answer) or _TAG.sub("", "".join(thoughts)).strip())
