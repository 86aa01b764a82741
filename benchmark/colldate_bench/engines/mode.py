"""A run's label: what was really sent, and what the replies show."""

from collections.abc import Iterable
from typing import Any

from colldate_bench.engines.protocol import Reply
from colldate_bench.engines.setup import Observed, Setup
from colldate_bench.engines.thinking import has_thought

THINKS_ANYWAY = "thinks anyway"


def stated_mode(setup: Setup, observed: Observed) -> str:
    """The label that release 1.0.0 stored: what was asked for, whatever came of it."""
    if observed.thinks_anyway:
        return f"{setup.decoding.mode}, {THINKS_ANYWAY}"
    return setup.decoding.mode


def _thought(replies: Iterable[Reply]) -> bool | None:
    """Whether any reply shows thinking. None where no reply could have."""
    found = None
    for reply in replies:
        is_generated = reply.logprob is None and reply.outcome != "failed"
        if not is_generated:
            continue
        if has_thought(reply):
            return True
        found = False
    return found


def thinks_anyway(setup: Setup, replies: Iterable[Reply]) -> bool:
    return not setup.decoding.thinking and bool(_thought(replies))


def _temperature_sent(setup: Setup, observed: Observed) -> Any:
    """None where the server chose it."""
    sent = observed.notes.get("sent")
    if not isinstance(sent, dict):
        return setup.decoding.temperature
    # In a run of release 1.0.0, an engine argument may have replaced it.
    return setup.options.get("temperature", sent.get("temperature"))


def _decoding_words(setup: Setup, observed: Observed, thinks_as_asked: bool) -> list[str]:
    words = ["thinking"] if thinks_as_asked else []
    temperature = _temperature_sent(setup, observed)
    if setup.engine == "function":
        words.append("own decoding")
    elif temperature is None:
        words.append("default sampling")
    elif not thinks_as_asked:
        words.append("sampled" if temperature else "greedy")
    return words


def quantization_of(setup: Setup, observed: Observed) -> str | None:
    """What was asked of a checkpoint, or what a GGUF file says of itself."""
    kind = setup.options.get("quantization") or observed.notes.get("quantization")
    return str(kind) if kind else None


def mode_of(setup: Setup, observed: Observed, replies: Iterable[Reply] | None = None) -> str:
    """Such as "greedy, thinks anyway". Given the replies, it reads their thinking and trusts no stored flag."""
    decoding = setup.decoding
    stored_thought = True if observed.thinks_anyway else None
    thought = stored_thought if replies is None else _thought(replies)
    words = _decoding_words(setup, observed, thinks_as_asked=decoding.thinking and thought is not False)

    if decoding.effort and observed.notes.get("template_takes_effort") is False:
        words.append(f"effort {decoding.effort} ignored")
    elif decoding.effort:
        words.append(f"effort {decoding.effort}")

    if decoding.thinking and thought is False:
        words.append("no thinking seen")
    elif not decoding.thinking and thought:
        words.append(THINKS_ANYWAY)

    if "completion_form" in observed.notes:
        words.append("base model")
    if quantization := quantization_of(setup, observed):
        words.append(quantization)
    if setup.mitigation:
        words.append(setup.mitigation)
    return ", ".join(words)
