"""What of a run's settings may be published. These are allow-lists: text under any other name is withheld."""

import re
from collections.abc import Mapping
from typing import Any

WITHHELD = "[withheld]"

# Their values are tokens, or words of an engine's own vocabulary. None can hold an address, a path or a prompt.
_PUBLIC_OPTIONS = frozenset(
    {
        "attn_implementation",
        "bos_token",
        "config_format",
        "dtype",
        "effort",
        "eos_token",
        "eos_token_id",
        "kv_cache_dtype",
        "load_format",
        "mamba_ssm_cache_dtype",
        "model_impl",
        "pad_token",
        "quantization",
        "reasoning_effort",
        "reasoning_parser",
        "service_tier",
        "stop",
        "stop_sequences",
        "stop_token",
        "stop_token_ids",
        "tokenizer_mode",
        "type",
        "verbosity",
    }
)
# Objects whose fields are judged one by one.
_OPTION_GROUPS = frozenset({"chat_template_kwargs", "limit_mm_per_prompt", "output_config", "reasoning", "thinking"})
# What our engines note of themselves, besides yes or no.
# `sent` and `served_model` come from outside, and have rules of their own.
_PUBLIC_NOTES = frozenset(
    {
        "activations",
        "anthropic",
        "completion_form",
        "device",
        "dtype",
        "llama_cpp",
        "openai",
        "peft",
        "position_scale",
        "quantization",
        "refused_fields",
        "template",
        "torch",
        "transformers",
        "vllm",
    }
)
# A Hub id or an API's name, as in Qwen/Qwen2.5-7B or llama3:8b. A tag of digits alone would be a port.
_PUBLIC_NAME = re.compile(r"(\w[\w-]*/)?\w[\w.-]*(:(?!\d+$)[\w.-]+)?")
_FILE_OR_ADDRESS = re.compile(r"\.(gguf|safetensors|bin)$|\d+\.\d+\.\d+\.\d+")


def is_public_name(name: str, weights: str | None = None) -> bool:
    """`weights` tells a relative path from the Hub id that it may look like."""
    if weights and weights.startswith("files-"):
        return False
    return bool(_PUBLIC_NAME.fullmatch(name)) and not _FILE_OR_ADDRESS.search(name)


def _public_value(name: str, value: Any) -> Any:
    if value is None or isinstance(value, bool | int | float):
        return value
    if isinstance(value, dict):
        return public_options(value) if name in _OPTION_GROUPS else WITHHELD
    return value if name in _PUBLIC_OPTIONS else WITHHELD


def public_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Every name stays, so that a reader sees that something was sent."""
    return {name: _public_value(name, value) for name, value in options.items()}


def has_withheld(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(has_withheld, value.values()))
    return bool(value == WITHHELD)


def public_notes(notes: Mapping[str, Any], model: str) -> dict[str, Any]:
    public = {name: value for name, value in notes.items() if name in _PUBLIC_NOTES or isinstance(value, bool)}
    if isinstance(notes.get("sent"), dict):
        public["sent"] = public_options(notes["sent"])
    # An API answers with a dated form of the model's name. A server of one's own may answer with a path.
    served = str(notes.get("served_model", ""))
    if served.startswith(model) and is_public_name(served):
        public["served_model"] = served
    return public
