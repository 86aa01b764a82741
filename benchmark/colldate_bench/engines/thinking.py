"""Separates an answer from the thinking before it, and from the tags around it."""

import re
from collections.abc import Iterable

from colldate_bench.engines.protocol import Reply

# What opens and what closes a thought. A new family of models is one row.
MARKERS = (
    ("<think>", "</think>"),  # Qwen, DeepSeek, Granite, Nemotron, GLM
    ("[THINK]", "[/THINK]"),  # Mistral
    ("<seed:think>", "</seed:think>"),  # Seed
    ("<|channel>thought", "<channel|>"),  # Gemma 4
    ("<|channel|>analysis<|message|>", "<|channel|>final<|message|>"),  # gpt-oss
    ("<|START_THINKING|>", "<|END_THINKING|>"),  # Command
    ("◁think▷", "◁/think▷"),  # Kimi
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
)
# What some models put around the answer itself.
WRAPPERS = (
    ("<response>", "</response>"),  # Granite
    ("<answer>", "</answer>"),  # Hunyuan, GLM
    ("<|begin_of_box|>", "<|end_of_box|>"),  # GLM
    ("<|START_RESPONSE|>", "<|END_RESPONSE|>"),  # Command
    ("<|channel|>final<|message|>", "<|return|>"),  # gpt-oss
)
OPENERS = tuple(opener for opener, _ in MARKERS)
CLOSERS = tuple(closer for _, closer in MARKERS)

NOT_SHOWN = "(not shown)"
"""Stands as the `reasoning` of a reply whose server hid it."""


def _any_of(tags: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, tags)))


_OPENER = _any_of(OPENERS)
_CLOSER = _any_of(CLOSERS)
_WRAPPER = _any_of(tag for pair in WRAPPERS for tag in pair)
# An empty thought still holds a channel's or a speaker's name, where a server dropped the tokens beside it.
_EMPTY_THOUGHT = re.compile(r"(thought)?\s*(<\|end\|>)?(<\|start\|>)?(assistant)?")


def final_answer(reply: Reply, thinking_on: bool = False) -> str:
    """The text after the last closing tag. Unfinished thinking is an empty answer."""
    *thoughts, answer = _CLOSER.split(reply.text)
    if _OPENER.search(answer):
        return ""
    # A server's template may have opened the tag, so that a cut-off thought shows no tag at all.
    if thinking_on and reply.outcome == "cut_off" and not thoughts and not reply.reasoning:
        return ""
    return _WRAPPER.sub("", answer).strip()


def _has_reasoning_field(reply: Reply) -> bool:
    return bool((reply.reasoning or "").strip())


def has_thought(reply: Reply) -> bool:
    """An empty pair of tags is how some models say that they did not think."""
    if _has_reasoning_field(reply) or reply.reasoning_tokens:
        return True
    *thoughts, answer = _CLOSER.split(reply.text)
    if _OPENER.search(answer):
        return True
    thought = _OPENER.sub("", "".join(thoughts)).strip()
    return not _EMPTY_THOUGHT.fullmatch(thought)


def ran_out_of_room(reply: Reply) -> bool:
    """Some servers report a normal stop for a reply that the cap ended in the middle of a thought."""
    if reply.outcome != "answered":
        return reply.outcome == "cut_off"
    after_thoughts = _CLOSER.split(reply.text)[-1]
    return bool(_OPENER.search(after_thoughts))


def only_reasoned(reply: Reply) -> bool:
    """A reply that ended normally with all its words in the reasoning field: the mark of a wrong reasoning parser."""
    return reply.outcome == "answered" and not reply.text.strip() and _has_reasoning_field(reply)
