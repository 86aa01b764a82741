"""What differs between chat APIs, and what they share."""

import os
import re
from typing import Any, Protocol

from colldate_bench.engines.protocol import Outcome, Reply, Request
from colldate_bench.engines.settings import EngineSettings
from colldate_builder.errors import InputError

Body = dict[str, Any]

NO_KEY = "no-key"

# Every way to end that says something about the model. Any other is the provider's failure.
_ENDINGS: dict[Outcome, tuple[str, ...]] = {
    "answered": ("stop", "end_turn", "stop_sequence", "eos", "eos_token", "end", "complete", "completed"),
    "cut_off": ("length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"),
    "refused": (
        "content_filter",
        "content_filtered",
        "refusal",
        "sensitive",
        "safety",
        "recitation",
        "blocklist",
        "prohibited_content",
        "guardrail_intervened",
    ),
}


class Api(Protocol):
    sdk: Any
    path: str
    key: str

    def client(self, **options: Any) -> Any: ...

    def body(self, request: Request, refused: set[str]) -> Body:
        """The request, without the fields that the server has refused or with their stand-ins."""

    def refusable(self, body: Body) -> list[str]:
        """The fields of a body that a run can do without."""

    def reply(self, key: str, answer: Body) -> Reply:
        """Its outcome is "failed" where the provider failed, and the request is then asked again."""


def api_key(settings: EngineSettings, default_variable: str) -> str:
    """A server of your own needs no key, unless you name a variable."""
    variable = settings.api_key_env or default_variable
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"The key in {variable} holds an invisible or non-ASCII character. Copy it again.")
    if key:
        return key
    if settings.base_url and not settings.api_key_env:
        return NO_KEY
    # Whatever does not look like a variable's name may be the key, and so is not repeated.
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,40}", variable):
        raise InputError("--api-key-env takes the name of an environment variable that is set, not the key itself.")
    raise InputError(f"No API key. Set {variable} in the environment, or give --base-url for a server of your own.")


def server_sampling(request: Request) -> Body:
    """Open servers fill unsent fields from the checkpoint, whose penalties would hurt answers copied from a source."""
    thinking = request.decoding.thinking
    return {
        "top_k": request.decoding.top_k,
        "min_p": 0.0,
        "repetition_penalty": 1.0,
        "repeat_penalty": 1.0,
        "chat_template_kwargs": {"enable_thinking": thinking, "thinking": thinking},
    }


def outcome_of(ending: str | None, text: str) -> Outcome:
    """What a finish reason means. Some servers give none, and then only words count as an answer."""
    if not ending:
        return "answered" if text.strip() else "failed"
    name = ending.partition(":")[0].lower()  # Gemini adds its reason after a colon.
    for outcome, names in _ENDINGS.items():
        if name in names:
            return outcome
    return "failed"


def hidden_tokens(outcome: Outcome, shown: str, output_tokens: int | None) -> int | None:
    """A reply that spent its whole cap and shows nothing has thought out of sight."""
    if outcome == "cut_off" and not shown:
        return output_tokens or None
    return None
