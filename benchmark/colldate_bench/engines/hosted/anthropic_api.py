"""Anthropic's Messages, and every server that speaks them."""

from collections.abc import Set
from typing import Any

from colldate_bench.engines.hosted.api import (
    Body,
    account_headers,
    hidden_tokens,
    outcome_of,
    server_sampling,
    url_under,
)
from colldate_bench.engines.hosted.api_engine import ApiEngine
from colldate_bench.engines.hosted.batches.engine import BatchEngine
from colldate_bench.engines.hosted.route import Route
from colldate_bench.engines.protocol import NO_EFFORT, Engine, Reply, Request
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.engines.thinking import NOT_SHOWN

_VERSION = {"anthropic-version": "2026-10-21"}
_ROOM_FOR_THE_ANSWER = 256
_REQUIRED = ("model", "messages", "system", "tools", "tool_choice", "max_tokens", "output_config")


def _reasoning_tokens(usage: Body) -> int | None:
    details = usage.get("output_tokens_details") or {}
    tokens: int | None = details.get("thinking_tokens")
    return tokens


class AnthropicApi:
    def __init__(self, settings: EngineSettings) -> None:
        self._settings = settings
        self.route = Route("anthropic", settings)
        # With or without /v1, so that the same address serves both engines.
        self._root = url_under(self.route.address, "", without="/v1")
        self.url = url_under(self._root, "/v1/messages")
        self.own_server = not self.route.is_providers

    def sdk_client(self, **options: Any) -> Any:
        import anthropic  # It takes a second to load, and a server of one's own does not need it.

        return anthropic.Anthropic(api_key=self.route.key, base_url=self._root, **options)

    def headers(self) -> dict[str, str]:
        return account_headers(self) | _VERSION | {"Authorization": self.route.authorization}

    def body(self, request: Request, refused: Set[str]) -> Body:
        decoding = request.decoding
        body: Body = {
            "model": self._settings.model,
            **request.conversation.anthropic_fields(),
            "max_tokens": decoding.max_tokens,
            "thinking": {"type": "adaptive" if decoding.thinking else "disabled"},
        }
        if decoding.effort and decoding.effort != NO_EFFORT:  # Here, no effort is spelt as disabled thinking.
            body["output_config"] = {"effort": decoding.effort}
        if self.own_server:  # Anthropic's own API has no sampling fields.
            body |= {"temperature": decoding.temperature, "top_p": decoding.top_p, **server_sampling(request)}
        body = {name: value for name, value in body.items() if name not in refused or name in _REQUIRED}
        if decoding.thinking and "thinking" in refused:
            body["thinking"] = {"type": "enabled", "budget_tokens": decoding.max_tokens - _ROOM_FOR_THE_ANSWER}
        return body

    def refusable(self, body: Body) -> list[str]:
        return [name for name in body if name not in _REQUIRED]

    def reply(self, key: str, answer: Body) -> Reply:
        blocks = answer["content"]
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        thoughts = [block.get("thinking") or NOT_SHOWN for block in blocks if block["type"].endswith("thinking")]
        reasoning = "\n".join(thoughts)
        outcome = outcome_of(answer.get("stop_reason"), text)
        usage = answer.get("usage") or {}
        cached = usage.get("cache_read_input_tokens") or 0
        written = usage.get("output_tokens")
        return Reply(
            key,
            text,
            outcome,
            reasoning=reasoning or None,
            reasoning_tokens=hidden_tokens(outcome, text or reasoning, written) or _reasoning_tokens(usage),
            prompt_tokens=usage["input_tokens"] + cached if "input_tokens" in usage else None,
            cached_tokens=cached,
            output_tokens=written,
        )


def open_engine(settings: EngineSettings, weights: str | None) -> Engine:
    if not settings.batch:
        return ApiEngine(AnthropicApi(settings), settings)
    from colldate_bench.engines.hosted.batches.anthropic_batches import AnthropicBatches  # It loads the SDK.

    return BatchEngine(AnthropicApi(settings), AnthropicBatches, settings)
