"""OpenAI's Chat Completions, and every server that speaks them."""

from collections.abc import Set
from typing import Any

from colldate_bench.engines.hosted.api import Api, Body, hidden_tokens, outcome_of, server_sampling, url_under
from colldate_bench.engines.hosted.api_engine import ApiEngine
from colldate_bench.engines.hosted.batches.engine import BatchEngine
from colldate_bench.engines.protocol import Engine, Outcome, Reply, Request
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.engines.thinking import NOT_SHOWN


def _text_of(content: Any) -> str:
    """Content is text, or a list of typed parts."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    text: str = content or ""
    return text


def _reasoning_of(message: Body) -> str | None:
    reasoning: str | None = message.get("reasoning") or message.get("reasoning_content")
    if reasoning:
        return reasoning
    content = message.get("content")
    parts = content if isinstance(content, list) else []
    thoughts = [_text_of(part.get("thinking")) for part in parts if part.get("type") == "thinking"]
    if any(thoughts):
        return "\n".join(thoughts)
    return NOT_SHOWN if message.get("reasoning_details") else None


def _outcome(choice: Body, text: str) -> Outcome:
    if choice.get("error"):
        return "failed"
    outcome = outcome_of(choice.get("finish_reason"), text)
    # A gateway says "stop" for any ending that it does not know, and passes on the provider's own word.
    native = choice.get("native_finish_reason")
    if outcome != "answered" or not native:
        return outcome
    native_outcome = outcome_of(native, text)
    is_just_unknown = native_outcome == "failed" and text.strip() and "error" not in native.lower()
    return outcome if is_just_unknown else native_outcome


def _reasoning_tokens(usage: Body) -> int | None:
    details = usage.get("completion_tokens_details") or {}
    reported: int | None = details.get("reasoning_tokens")
    total, read, written = (usage.get(f"{kind}_tokens") for kind in ("total", "prompt", "completion"))
    if reported or not total or not read or written is None:
        return reported
    unexplained = total - read - written  # Gemini counts its thinking in the total alone.
    return unexplained if unexplained > 0 else reported


class OpenAiApi(Api):
    engine = "openai"
    required = ("model", "messages", "tools", "tool_choice", "reasoning_effort")

    @property
    def url(self) -> str:
        return url_under(self.route.address, "/chat/completions")

    def sdk_client(self, **options: Any) -> Any:
        import openai  # It takes a second to load, and a server of one's own does not need it.

        return openai.OpenAI(api_key=self.route.key, base_url=self.route.address, **options)

    def _cap(self, request: Request, refused: Set[str]) -> Body:
        # Some servers silently ignore the newer name of the cap, and OpenAI's reasoning models refuse the older.
        names = ["max_completion_tokens", "max_tokens"]
        if self.own_server:
            names.reverse()
        for name in names:
            if name not in refused:
                return {name: request.decoding.max_tokens}
        return {}

    def body(self, request: Request, refused: Set[str]) -> Body:
        decoding = request.decoding
        body: Body = {
            "model": self.settings.model,
            **request.conversation.chat_fields(),
            **self._cap(request, refused),
            "temperature": decoding.temperature,
            "top_p": decoding.top_p,
            "frequency_penalty": 0.0,
            "presence_penalty": 0.0,
            "seed": request.seed,
        }
        if self.own_server:
            body |= server_sampling(request)
        else:
            body["store"] = False
        if decoding.effort:
            body["reasoning_effort"] = decoding.effort
        return {name: value for name, value in body.items() if name not in refused}

    def reply(self, key: str, answer: Body) -> Reply:
        choice = answer["choices"][0]
        message = choice.get("message") or {}  # A blocked prompt may get none.
        usage = answer.get("usage") or {}
        text = _text_of(message.get("content"))
        reasoning = _reasoning_of(message)
        outcome = _outcome(choice, text)
        if refusal := message.get("refusal"):
            text, outcome = text or refusal, "refused"
        if outcome == "answered" and not message:
            outcome = "failed"
        written = usage.get("completion_tokens")
        return Reply(
            key,
            text,
            outcome,
            reasoning=reasoning,
            reasoning_tokens=hidden_tokens(outcome, text or reasoning or "", written) or _reasoning_tokens(usage),
            prompt_tokens=usage.get("prompt_tokens"),
            cached_tokens=(usage.get("prompt_tokens_details") or {}).get("cached_tokens"),
            output_tokens=written,
        )


def open_engine(settings: EngineSettings, weights: str | None) -> Engine:
    if not settings.batch:
        return ApiEngine(OpenAiApi(settings))
    from colldate_bench.engines.hosted.batches.openai_batches import OpenAiBatches  # It loads the SDK.

    return BatchEngine(OpenAiApi(settings), OpenAiBatches)
