"""How to reach a model."""

from typing import Any

import msgspec

ENGINES = ("auto", "vllm", "transformers", "openai", "anthropic")
LOCAL_ENGINES = ("vllm", "transformers")


class EngineSettings(msgspec.Struct, frozen=True, kw_only=True):
    """Each field is the `colldate-bench` flag of the same name."""

    model: str
    engine: str = "auto"
    revision: str | None = None
    dtype: str | None = None
    engine_args: dict[str, Any] = {}
    trust_remote_code: bool = False
    device: str | None = None
    batch_tokens: int | None = None
    share_prefixes: bool = True
    batch_invariant: bool = False
    base_url: str | None = None
    api_key_env: str | None = None
    concurrency: int = 16
    timeout: float = 600.0
    retries: int = 6
