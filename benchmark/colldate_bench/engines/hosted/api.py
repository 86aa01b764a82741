"""What differs between chat APIs, and what they share."""

from abc import ABC, abstractmethod
from collections.abc import Set
from typing import Any
from urllib.parse import urlsplit

import httpx2

from colldate_bench.engines.hosted.route import Route
from colldate_bench.engines.protocol import Outcome, Reply, Request
from colldate_bench.engines.settings import EngineSettings

Body = dict[str, Any]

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


class Api(ABC):
    """`own_server` says whether to send the fields that open servers know and the provider does not."""

    engine: str
    required: tuple[str, ...]
    """The fields of a body that a run cannot do without."""

    def __init__(self, settings: EngineSettings) -> None:
        self.settings = settings
        self.route = Route(self.engine, settings)
        self.own_server = not self.route.is_providers

    @property
    @abstractmethod
    def url(self) -> str: ...

    @abstractmethod
    def sdk_client(self, **options: Any) -> Any:
        """The provider's own client, set to this address."""

    @abstractmethod
    def body(self, request: Request, refused: Set[str]) -> Body:
        """The request, without the fields that the server has refused or with their stand-ins."""

    @abstractmethod
    def reply(self, key: str, answer: Body) -> Reply:
        """Its outcome is "failed" where the provider failed, and the request is then asked again."""

    def headers(self) -> dict[str, str]:
        """The provider also gets what its SDK would send, such as the organisation. No other server does."""
        ours = {"Authorization": self.route.authorization}
        if not self.route.is_providers:
            return ours
        # This client sends nothing. One that read the environment would fail on a proxy that it does not support.
        with self.sdk_client(http_client=httpx2.Client(trust_env=False)) as client:
            return {name: value for name, value in client.default_headers.items() if isinstance(value, str)} | ours


def url_under(address: str, path: str, without: str = "") -> str:
    """A path added to an address, before its query, and in place of the ending `without`."""
    parts = urlsplit(address)
    return parts._replace(path=parts.path.rstrip("/").removesuffix(without) + path).geturl()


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
