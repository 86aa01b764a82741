"""Anthropic's Messages, and every server that speaks them."""

from collections.abc import Set
from typing import Any

from colldate_bench.engines.hosted.api import Api, Body, hidden_tokens, outcome_of, server_sampling, url_under
from colldate_bench.engines.hosted.api_engine import ApiEngine
from colldate_bench.engines.hosted.batches.engine import BatchEngine
from colldate_bench.engines.protocol import NO_EFFORT, Engine, Reply, Request
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.engines.thinking import NOT_SHOWN

_VERSION = {"anthropic-version": "2026-10-21"}
_ROOM_FOR_THE_ANSWER = 256


class AnthropicApi(Api):
    engine = "anthropic"
    required = ("model", "messages", "system", "tools", "tool_choice", "max_tokens", "output_config")

    @property
    def url(self) -> str:
        # The address may end in /v1 or not, so that the same one serves both engines.
        return url_under(self.route.address, "/v1/messages", without="/v1")

    def sdk_client(self, **options: Any) -> Any:
        import anthropic  # It takes a second to load, and a server of one's own does not need it.

        root = url_under(self.route.address, "", without="/v1")
        return anthropic.Anthropic(api_key=self.route.key, base_url=root, **options)

    def headers(self) -> dict[str, str]:
        return super().headers() | _VERSION

    def body(self, request: Request, refused: Set[str]) -> Body:
        decoding = request.decoding
        body: Body = {
            "model": self.settings.model,
            **request.conversation.anthropic_fields(),
            "max_tokens": decoding.max_tokens,
            "thinking": {"type": "adaptive" if decoding.thinking else "disabled"},
        }
        if decoding.effort and decoding.effort != NO_EFFORT:  # Here, no effort is spelt as disabled thinking.
            body["output_config"] = {"effort": decoding.effort}
        if self.own_server:  # Anthropic's own API has no sampling fields.
            body |= {"temperature": decoding.temperature, "top_p": decoding.top_p, **server_sampling(request)}
        body = {name: value for name, value in body.items() if name not in refused or name in self.required}
        if decoding.thinking and "thinking" in refused:
            body["thinking"] = {"type": "enabled", "budget_tokens": decoding.max_tokens - _ROOM_FOR_THE_ANSWER}
        return body

    def reply(self, key: str, answer: Body) -> Reply:
        blocks = answer["content"]
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        thoughts = [block.get("thinking") or NOT_SHOWN for block in blocks if block["type"].endswith("thinking")]
        reasoning = "\n".join(thoughts)
        outcome = outcome_of(answer.get("stop_reason"), text)
        usage = answer.get("usage") or {}
        cached = usage.get("cache_read_input_tokens") or 0
        written = usage.get("output_tokens")
        thought = (usage.get("output_tokens_details") or {}).get("thinking_tokens")
        return Reply(
            key,
            text,
            outcome,
            reasoning=reasoning or None,
            reasoning_tokens=hidden_tokens(outcome, text or reasoning, written) or thought,
            prompt_tokens=usage["input_tokens"] + cached if "input_tokens" in usage else None,
            cached_tokens=cached,
            output_tokens=written,
        )


def open_engine(settings: EngineSettings, weights: str | None) -> Engine:
    if not settings.batch:
        return ApiEngine(AnthropicApi(settings))
    from colldate_bench.engines.hosted.batches.anthropic_batches import AnthropicBatches  # It loads the SDK.

    return BatchEngine(AnthropicApi(settings), AnthropicBatches)
