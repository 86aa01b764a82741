"""What passes between a plan and an engine."""

import hashlib
from collections.abc import Generator, Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol, runtime_checkable

import msgspec

from colldate_builder.errors import InputError

FORMAT = 1  # Release 1.0.0 versioned every record by this name. Each now has a constant of its own.
REPLY_FORMAT = 1
ANSWER_CAP = 256
PROTOCOL_1_CAP = 32
THINKING_CAP = 32_768
NO_EFFORT = "none"

_RETRACTED = "cut off before the model was found to think, so it is asked again under the larger cap"
_TOO_LONG = "the prompt is too long: "

Outcome = Literal["answered", "cut_off", "refused", "failed"]
OUTCOMES: tuple[Outcome, ...] = ("answered", "cut_off", "refused", "failed")
Notes = dict[str, object]


class Decoding(msgspec.Struct, frozen=True):
    """`thinking_cap` replaces `max_tokens` for a model that thinks although thinking is off."""

    max_tokens: int = ANSWER_CAP
    thinking_cap: int = THINKING_CAP
    temperature: float = 0.0
    top_p: float = 1.0
    top_k: int = 0
    thinking: bool = False
    effort: str | None = None

    @property
    def mode(self) -> str:
        """What is asked for. `mode.mode_of` says what came of it."""
        if self.thinking:
            base = "thinking"
        elif self.temperature:
            base = "sampled"
        else:
            base = "greedy"
        return f"{base}, effort {self.effort}" if self.effort else base


def chat_messages(prompt: str, system: str | None) -> list[dict[str, str]]:
    user = {"role": "user", "content": prompt}
    if system is None:
        return [user]
    return [{"role": "system", "content": system}, user]


class Request(msgspec.Struct, frozen=True, gc=False):
    """One user message, after the `system` message if there is one.

    With a `continuation`, the engine scores that text as the reply instead of generating.
    """

    key: str
    prompt: str
    clock: str
    decoding: Decoding
    seed: int = 0
    continuation: str | None = None
    system: str | None = None

    @property
    def messages(self) -> list[dict[str, str]]:
        return chat_messages(self.prompt, self.system)


def new_request(
    prompt: str,
    clock: str,
    decoding: Decoding,
    seed: int = 0,
    repeat: int = 0,
    continuation: str | None = None,
    system: str | None = None,
) -> Request:
    """Stored replies are found by their keys, so what a key hashes must never change."""
    turns = [("user", prompt)]
    if system is not None:
        turns.insert(0, ("system", system))
    settings = (decoding.max_tokens, decoding.temperature, decoding.top_p, decoding.top_k, decoding.thinking)
    asked = (turns, continuation, clock, *settings, decoding.effort, seed, repeat)
    key = hashlib.sha256(msgspec.json.encode(asked)).hexdigest()[:32]
    return Request(key, prompt, clock, decoding, seed, continuation, system)


class Reply(msgspec.Struct, frozen=True, gc=False):
    """One line of responses.jsonl. `text` is as the model wrote it, inline thinking included."""

    key: str
    text: str
    outcome: Outcome = "answered"
    reasoning: str | None = None
    reasoning_tokens: int | None = None
    logprob: float | None = None
    prompt_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    error: str | None = None
    format: int = REPLY_FORMAT

    @property
    def is_retraction(self) -> bool:
        """Whether this line withdraws the finished reply that the log holds for its key."""
        return self.outcome == "failed" and self.error == _RETRACTED

    @property
    def is_too_long(self) -> bool:
        return self.outcome == "failed" and (self.error or "").startswith(_TOO_LONG)


def retraction_of(reply: Reply) -> Reply:
    return msgspec.structs.replace(reply, outcome="failed", error=_RETRACTED)


def too_long(key: str, reason: str) -> Reply:
    """The failure of a prompt that does not fit the model's context."""
    return Reply(key, "", "failed", error=_TOO_LONG + reason)


class PromptTooLong(InputError):
    """Carries the request's key, so that the caller can name the page."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


Replies = Generator[Reply, None, None]


class Engine(Protocol):
    """Answers requests in any order, best by yielding each reply as it finishes: only then is it saved at once."""

    notes: Notes
    """What the engine learned that the run should record: versions, the fields sent, the model served."""

    def answer(self, requests: Sequence[Request]) -> Iterable[Reply]: ...


@runtime_checkable
class Preparing(Protocol):
    """An engine with work to do before the progress bar starts."""

    def prepare(self, requests: Sequence[Request], stored_notes: Mapping[str, Any]) -> None:
        """`stored_notes` are those of the replies that the run already holds."""
