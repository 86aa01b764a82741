"""Which engine arguments a run records, and which it refuses because they would make its record untrue."""

import re
from typing import Any

import msgspec

from colldate_bench.engines.settings import EngineSettings
from colldate_builder.errors import InputError, option

# These say where and how fast a local model runs, so a run may resume on other hardware.
_PLACEMENT = re.compile(
    r"parallel|executor|memory|max_num_|max_model_len|enforce_eager|device_map|nnodes|node_rank|master_|offload"
    r"|block_size|download_dir|log_stats|n_threads|n_gpu_layers|main_gpu"
)
# Each argument that a setting of ours stands for, with that setting.
_RESERVED = {
    "model": "model",
    "temperature": "temperature",
    "top_p": "top_p",
    "top_k": "top_k",
    "max_tokens": "max_tokens",
    "max_completion_tokens": "max_tokens",
    "reasoning_effort": "effort",
    "system": "system",
    "messages": "system",
}
# With one of these, a library would read files that the run's identity does not cover.
_OTHER_FILES = ("pretrained_model_name_or_path", "config", "hf_config_path", "tokenizer", "model_weights", "gguf_file")
_RESERVED_LOCALLY = _RESERVED | dict.fromkeys(_OTHER_FILES, "model") | {"revision": "revision"}
_RESERVED_IN_APIS = _RESERVED | {"seed": "seeds", "n": "seeds"}


def _named(name: str) -> str:
    setting = option("engine_args", flag="--engine-arg").removesuffix("=")
    return f"{setting} {name}"


def _refuse(name: str, setting: str) -> InputError:
    return InputError(f"{_named(name)} would override a setting that the run records. Use {option(setting)}.")


def _nested(engine_args: dict[str, Any], name: str, inner_name: str) -> Any:
    outer = engine_args.get(name)
    return outer.get(inner_name) if isinstance(outer, dict) else None


def _check_thinking(engine_args: dict[str, Any], thinking: bool) -> None:
    """A provider's own switch is welcome, as long as it agrees with ours."""
    for switch in ("enable_thinking", "thinking"):
        if _nested(engine_args, "chat_template_kwargs", switch) not in (None, thinking):
            raise _refuse(f"chat_template_kwargs.{switch}", "thinking")
    kind = _nested(engine_args, "thinking", "type")
    if kind is not None and (kind != "disabled") != thinking:
        raise _refuse("thinking", "thinking")
    for name in ("output_config", "reasoning"):
        if _nested(engine_args, name, "effort") is not None:
            raise _refuse(f"{name}.effort", "effort")


def check_engine_args(settings: EngineSettings, is_local: bool, thinking: bool) -> None:
    engine_args = settings.engine_args
    reserved = _RESERVED_LOCALLY if is_local else _RESERVED_IN_APIS
    for name in engine_args:
        if name in reserved:
            raise _refuse(name, reserved[name])
        if name in ("dtype", "torch_dtype") and settings.dtype:
            raise _refuse(name, "dtype")
    if engine_args.get("stream"):
        raise InputError(f"Replies are read whole. Leave out {_named('stream')}.")
    if is_local and engine_args.get("load_format") == "dummy":
        raise InputError(f"With {_named('load_format')} set so, vLLM would score random weights. Leave it out.")
    _check_thinking(engine_args, thinking)


def recorded_options(settings: EngineSettings, is_local: bool) -> dict[str, Any]:
    """The settings that can change a reply. Only a server knows what its fields do, so all of those count."""
    options = dict(settings.engine_args)
    if is_local:
        options = {name: value for name, value in options.items() if not _PLACEMENT.search(name)}
    try:
        msgspec.json.encode(options)
    except (TypeError, UnicodeError) as error:
        raise InputError(f"engine_args are recorded, so they must be plain JSON values: {error}.") from None
    if settings.dtype:
        options["dtype"] = settings.dtype
    if settings.quantize:
        options["quantization"] = settings.quantize
    if settings.batch_invariant:
        options["batch_invariant"] = True
    return options
