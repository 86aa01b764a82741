"""What passes between a plan and an engine."""

import hashlib
from collections.abc import Generator, Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol, get_args, runtime_checkable

import msgspec
from msgspec.structs import replace

from colldate_bench.engines.conversation import Conversation, Message, Turn
from colldate_builder.errors import InputError

REPLY_FORMAT = 1
ANSWER_CAP = 256
PROTOCOL_1_CAP = 32
THINKING_CAP = 32_768
NO_EFFORT = "none"

_RETRACTED = "cut off before the model was found to think, so it is asked again under the larger cap"
_TOO_LONG = "the prompt is too long: "

Outcome = Literal["answered", "cut_off", "refused", "failed"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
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

    def cap(self, thinks_anyway: bool) -> int:
        return self.thinking_cap if thinks_anyway else self.max_tokens


class Request(msgspec.Struct, frozen=True, gc=False):
    """One user message, after the `system` message if there is one.

    With a `continuation`, the engine scores that text as the reply instead of generating.
    An audit may send a longer `logged` conversation. `prompt` is then all its text, and `messages` has its roles.
    """

    key: str
    prompt: str
    clock: str
    decoding: Decoding
    seed: int = 0
    continuation: str | None = None
    system: str | None = None
    logged: Conversation | None = None

    @property
    def conversation(self) -> Conversation:
        if self.logged:
            return self.logged
        system = () if self.system is None else (Turn("system", self.system),)
        return Conversation((*system, Turn("user", self.prompt)))

    @property
    def messages(self) -> list[Message]:
        return self.conversation.chat_messages()

    def under_cap(self, cap: int) -> "Request":
        """It keeps its key, so that its reply still counts where the plan expects it."""
        return replace(self, decoding=replace(self.decoding, max_tokens=cap))


def _keyed(request: Request, repeat: int = 0) -> Request:
    """Stored replies are found by their keys, so what a key hashes must never change."""
    turns = request.logged or [(turn.role, turn.text) for turn in request.conversation.turns]
    decoding = request.decoding
    settings = (decoding.max_tokens, decoding.temperature, decoding.top_p, decoding.top_k, decoding.thinking)
    asked = (turns, request.continuation, request.clock, *settings, decoding.effort, request.seed, repeat)
    return replace(request, key=hashlib.sha256(msgspec.json.encode(asked)).hexdigest()[:32])


def new_request(
    prompt: str,
    clock: str,
    decoding: Decoding,
    seed: int = 0,
    continuation: str | None = None,
    system: str | None = None,
) -> Request:
    return _keyed(Request("", prompt, clock, decoding, seed, continuation, system))


def conversation_request(conversation: Conversation, clock: str, decoding: Decoding, seed: int = 0) -> Request:
    """A conversation that is only a prompt, with or without a system message, gives that prompt's request."""
    roles = [turn.role for turn in conversation.turns]
    if roles in (["user"], ["system", "user"]) and not conversation.tools:
        system = conversation.turns[0].text if roles[0] == "system" else None
        return new_request(conversation.turns[-1].text, clock, decoding, seed, system=system)
    return _keyed(Request("", conversation.text, clock, decoding, seed, logged=conversation))


def variant_of(request: Request, decoding: Decoding, repeat: int = 0) -> Request:
    """The same messages under other decoding, or asked once more, with the key that they then have."""
    return _keyed(replace(request, decoding=decoding), repeat)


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
    return replace(reply, outcome="failed", error=_RETRACTED)


def failure(key: str, reason: object) -> Reply:
    return Reply(key, "", "failed", error=str(reason))


def too_long(key: str, reason: str) -> Reply:
    """The failure of a prompt that does not fit the model's context."""
    return failure(key, _TOO_LONG + reason)


class PromptTooLong(InputError):
    """Carries the request's key, so that the caller can name the page."""

    def __init__(self, reply: Reply) -> None:
        super().__init__(reply.error)
        self.key = reply.key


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
