"""The back ends by name. Each is imported only when it is opened, since their libraries take seconds to load."""

import importlib.util

from colldate_bench.engines.protocol import Engine
from colldate_bench.engines.settings import EngineSettings
from colldate_builder.errors import InputError

_EXTRAS = {"transformers": ("local", ("torch", "transformers", "accelerate")), "vllm": ("vllm", ("vllm",))}


def installed(package: str) -> bool:
    """A mere folder of that name on the path, such as a checkout, has no origin."""
    spec = importlib.util.find_spec(package)
    return spec is not None and spec.origin is not None


def open_engine(name: str, settings: EngineSettings, weights: str | None) -> Engine:
    extra, packages = _EXTRAS.get(name, ("", ()))
    if not all(map(installed, packages)):
        raise InputError(f'The {name} engine is not installed. In a clone of colldate, run: pip install ".[{extra}]"')
    if name == "transformers":
        from colldate_bench.engines.local.transformers_engine import TransformersEngine

        return TransformersEngine(settings, weights)
    if name == "vllm":
        from colldate_bench.engines.local.vllm_engine import VllmEngine

        return VllmEngine(settings, weights)
    from colldate_bench.engines.hosted.api_engine import ApiEngine

    if name == "openai":
        from colldate_bench.engines.hosted.openai_api import OpenAiApi

        return ApiEngine(OpenAiApi(settings), settings)
    from colldate_bench.engines.hosted.anthropic_api import AnthropicApi

    return ApiEngine(AnthropicApi(settings), settings)
