"""OpenAI's Chat Completions, and every server that speaks them."""

from typing import Any

import openai

from colldate_bench.engines.hosted.api import Body, api_key, server_sampling
from colldate_bench.engines.hosted.api_engine import ApiEngine
from colldate_bench.engines.protocol import Outcome, Reply, Request
from colldate_bench.engines.settings import EngineSettings

_OUTCOMES: dict[str | None, Outcome] = {"length": "cut_off", "content_filter": "refused"}


class OpenAiApi:
    sdk: Any = openai
    path = "/chat/completions"

    def __init__(self, settings: EngineSettings) -> None:
        self._settings = settings
        self.key = api_key(settings, "OPENAI_API_KEY")

    def client(self, **options: Any) -> Any:
        return openai.AsyncOpenAI(api_key=self.key, **options)

    def body(self, request: Request, refused: set[str]) -> Body:
        decoding, own_server = request.decoding, bool(self._settings.base_url)
        # Some servers silently ignore the newer name of the cap, and OpenAI's reasoning models refuse the older.
        caps = ("max_tokens", "max_completion_tokens")[:: 1 if own_server else -1]
        body: Body = {
            "model": self._settings.model,
            "messages": [{"role": "user", "content": request.prompt}],
            **dict.fromkeys([name for name in caps if name not in refused][:1], decoding.max_tokens),
            "temperature": decoding.temperature,
            "top_p": decoding.top_p,
            "frequency_penalty": 0.0,
            "presence_penalty": 0.0,
            "seed": request.seed,
            **(server_sampling(request) if own_server else {"store": False}),
            **({"reasoning_effort": decoding.effort} if decoding.effort else {}),
        }
        return {name: value for name, value in body.items() if name not in refused}

    def refusable(self, body: Body) -> list[str]:
        return [name for name in body if name not in ("model", "messages", "reasoning_effort")]

    def reply(self, key: str, answer: Body) -> Reply:
        choice, usage = answer["choices"][0], answer.get("usage") or {}
        message, reason = choice["message"], choice.get("finish_reason")
        if reason in ("error", "abort"):
            raise ValueError(f"finish_reason {reason}")
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        return Reply(
            key,
            content or message.get("refusal") or "",
            "refused" if message.get("refusal") else _OUTCOMES.get(reason, "answered"),
            reasoning=message.get("reasoning") or message.get("reasoning_content") or None,
            reasoning_tokens=(usage.get("completion_tokens_details") or {}).get("reasoning_tokens"),
            prompt_tokens=usage.get("prompt_tokens"),
            cached_tokens=(usage.get("prompt_tokens_details") or {}).get("cached_tokens"),
            output_tokens=usage.get("completion_tokens"),
        )


def open_engine(settings: EngineSettings, weights: str | None) -> ApiEngine:
    return ApiEngine(OpenAiApi(settings), settings)
