"""Anthropic's Messages, and every server that speaks them."""

from typing import Any

import anthropic

from colldate_bench.engines.hosted.api import Body, api_key, server_sampling
from colldate_bench.engines.hosted.api_engine import ApiEngine
from colldate_bench.engines.protocol import Outcome, Reply, Request
from colldate_bench.engines.settings import EngineSettings

_OUTCOMES: dict[str | None, Outcome] = {
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "refusal": "refused",
}
_ROOM_FOR_THE_ANSWER = 256


class AnthropicApi:
    sdk: Any = anthropic
    path = "/v1/messages"

    def __init__(self, settings: EngineSettings) -> None:
        self._settings = settings
        self.key = api_key(settings, "ANTHROPIC_API_KEY")

    def client(self, **options: Any) -> Any:
        if options["base_url"]:  # The same --base-url then serves both engines.
            options["base_url"] = options["base_url"].rstrip("/").removesuffix("/v1")
        return anthropic.AsyncAnthropic(api_key=self.key, **options)

    def body(self, request: Request, refused: set[str]) -> Body:
        decoding = request.decoding
        body: Body = {
            "model": self._settings.model,
            "messages": [{"role": "user", "content": request.prompt}],
            "max_tokens": decoding.max_tokens,
            "thinking": {"type": "adaptive" if decoding.thinking else "disabled"},
            **({"output_config": {"effort": decoding.effort}} if decoding.effort else {}),
        }
        if self._settings.base_url:  # Anthropic's own API has no sampling fields.
            body |= {"temperature": decoding.temperature, "top_p": decoding.top_p, **server_sampling(request)}
        body = {name: value for name, value in body.items() if name not in refused or name == "max_tokens"}
        if decoding.thinking and "thinking" in refused:
            body["thinking"] = {"type": "enabled", "budget_tokens": decoding.max_tokens - _ROOM_FOR_THE_ANSWER}
        return body

    def refusable(self, body: Body) -> list[str]:
        return [name for name in body if name not in ("model", "messages", "max_tokens", "output_config")]

    def reply(self, key: str, answer: Body) -> Reply:
        blocks, usage = answer["content"], answer.get("usage") or {}
        thoughts = [block.get("thinking") or "(not shown)" for block in blocks if block["type"].endswith("thinking")]
        cached = usage.get("cache_read_input_tokens") or 0
        return Reply(
            key,
            "".join(block["text"] for block in blocks if block["type"] == "text"),
            _OUTCOMES.get(answer.get("stop_reason"), "answered"),
            reasoning="\n".join(thoughts) or None,
            prompt_tokens=usage["input_tokens"] + cached if "input_tokens" in usage else None,
            cached_tokens=cached,
            output_tokens=usage.get("output_tokens"),
        )


def open_engine(settings: EngineSettings, weights: str | None) -> ApiEngine:
    return ApiEngine(AnthropicApi(settings), settings)
