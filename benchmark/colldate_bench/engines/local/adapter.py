"""A LoRA adapter's files."""

from pathlib import Path
from typing import NamedTuple

from colldate_bench.engines.local.model_files import find_file, fingerprint, read_config
from colldate_builder.errors import InputError

CONFIG = "adapter_config.json"
_WEIGHTS = ("adapter_model.safetensors", "adapter_model.bin")


class Adapter(NamedTuple):
    folder: Path
    rank: int


def _config_file(adapter: str) -> Path:
    path = find_file(adapter, CONFIG, None)
    if path is None:
        raise InputError(f"{adapter} has no {CONFIG}. Give --adapter what peft saved, or a merged model as --model.")
    kind = read_config(path).get("peft_type")
    if kind != "LORA":
        raise InputError(f"--adapter takes a LoRA, and {adapter} is {kind!r}. Merge it, and give that as --model.")
    return path


def _weights_file(adapter: str, commit: str | None) -> Path:
    for name in _WEIGHTS:
        if path := find_file(adapter, name, commit):
            return path
    raise InputError(f"{adapter} has no {_WEIGHTS[0]}.")


def resolve_adapter(adapter: str) -> str:
    """Its commit or fingerprint, so that an adapter which was trained further never inherits old replies."""
    config = _config_file(adapter)
    if Path(adapter).is_dir():
        return fingerprint([config, _weights_file(adapter, None)])
    return config.parent.name


def fetch_adapter(adapter: str) -> Adapter:
    """Downloads the weights of an adapter on the Hub."""
    path = _config_file(adapter)
    _weights_file(adapter, commit=path.parent.name)
    config = read_config(path)
    layer_ranks = config.get("rank_pattern") or {}
    return Adapter(path.parent, max([config.get("r", 8), *layer_ranks.values()]))
