"""What passes between a plan and an engine."""

import hashlib
from collections.abc import Generator, Iterable, Sequence
from typing import Literal, Protocol

import msgspec

from colldate_builder.errors import InputError

FORMAT = 1  # Release 1.0.0 versioned every record by this name. Each now has a constant of its own.
REPLY_FORMAT = 1
ANSWER_CAP = 32
THINKING_CAP = 32_768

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
        base = "thinking" if self.thinking else "sampled" if self.temperature else "greedy"
        return f"{base}, effort {self.effort}" if self.effort else base


class Request(msgspec.Struct, frozen=True, gc=False):
    """One user message. With a `continuation`, the engine scores that text as the reply instead of generating."""

    key: str
    prompt: str
    clock: str
    decoding: Decoding
    seed: int = 0
    continuation: str | None = None


def new_request(
    prompt: str, clock: str, decoding: Decoding, seed: int = 0, repeat: int = 0, continuation: str | None = None
) -> Request:
    settings = (decoding.max_tokens, decoding.temperature, decoding.top_p, decoding.top_k, decoding.thinking)
    asked = ([("user", prompt)], continuation, clock, *settings, decoding.effort, seed, repeat)
    key = hashlib.sha256(msgspec.json.encode(asked)).hexdigest()[:32]
    return Request(key, prompt, clock, decoding, seed, continuation)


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
