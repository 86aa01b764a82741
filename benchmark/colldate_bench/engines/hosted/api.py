"""What differs between chat APIs, and what their errors mean."""

import os
import re
from typing import Any, Literal, Protocol

from colldate_bench.engines.protocol import Reply, Request
from colldate_bench.engines.settings import EngineSettings
from colldate_builder.errors import InputError

Body = dict[str, Any]
Fault = Literal["key", "quota", "not_found", "passing", "too_long", "filtered", "rejected"]

NO_KEY = "no-key"
_QUOTA = re.compile(
    r"insufficient_quota|credit balance|billing_(hard_limit|error|not_active)|usage limits", re.IGNORECASE
)
_TOO_LONG = re.compile(r"context[ _](length|size|window)|max_model_len|prompt is too long", re.IGNORECASE)
_FILTERED = re.compile(r"content_filter|content_policy|invalid_prompt|content filtering", re.IGNORECASE)


class Api(Protocol):
    sdk: Any
    path: str
    key: str

    def client(self, **options: Any) -> Any: ...

    def body(self, request: Request, refused: set[str]) -> Body:
        """The request, without the fields that the server has refused or with their stand-ins."""

    def refusable(self, body: Body) -> list[str]:
        """The fields of a body that a run can do without."""

    def reply(self, key: str, answer: Body) -> Reply: ...


def api_key(settings: EngineSettings, default_variable: str) -> str:
    """A server of your own needs no key, unless you name a variable."""
    variable = settings.api_key_env or default_variable
    if key := os.environ.get(variable, "").strip():
        return key
    if settings.base_url and not settings.api_key_env:
        return NO_KEY
    if not re.fullmatch(r"[A-Za-z_]\w{0,40}", variable):
        raise InputError("--api-key-env takes the name of an environment variable, not the key itself.")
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


def fault_of(status: int, message: str) -> Fault:
    if status == 402 or _QUOTA.search(message):
        return "quota"
    if status in (401, 403):
        return "key"
    if status in (404, 405):
        return "not_found"
    if status in (408, 409, 429) or status >= 500:
        return "passing"
    return "too_long" if _TOO_LONG.search(message) else "filtered" if _FILTERED.search(message) else "rejected"
