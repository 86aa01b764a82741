"""A LoRA adapter's files, and whether it belongs to the model that it is given with."""

import logging
import re
from pathlib import Path
from typing import Any, NamedTuple

from colldate_bench.engines.local.model_files import (
    VOCABULARY_FILES,
    find_file,
    fingerprint,
    optional_file,
    read_config,
    tokenizer_files,
    weight_files,
)
from colldate_builder.errors import InputError, first_line, option

logger = logging.getLogger(__name__)

ADAPTER_CONFIG = "adapter_config.json"
_WEIGHTS = ("adapter_model.safetensors", "adapter_model.bin")
_OPTIONAL_FILES = (
    *VOCABULARY_FILES,
    "merges.txt",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "chat_template.jinja",
    "generation_config.json",
)
_WHOLE_EMBEDDING = re.compile(r".*\.(embed_tokens|wte|embeddings)(\.token_adapter)?(\.base_layer)?\.weight")
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


class Adapter(NamedTuple):
    name: str
    folder: Path
    config: dict[str, Any]
    shapes: dict[str, tuple[int, ...]]

    @property
    def rank(self) -> int:
        layer_ranks = self.config.get("rank_pattern") or {}
        return int(max([self.config.get("r", 8), *layer_ranks.values()]))

    @property
    def embedding_rows(self) -> int | None:
        """An adapter that was trained with added tokens brings a whole embedding of its own."""
        return next((shape[0] for name, shape in self.shapes.items() if _WHOLE_EMBEDDING.fullmatch(name)), None)


def _config_file(adapter: str) -> Path:
    path = find_file(adapter, ADAPTER_CONFIG, None)
    if path is None:
        raise InputError(
            f"{adapter} has no {ADAPTER_CONFIG}. "
            f"Give {option('adapter')} what peft saved, or a merged model as {option('model')}."
        )
    kind = read_config(path).get("peft_type")
    if kind != "LORA":
        raise InputError(
            f"{option('adapter')} takes a LoRA, and {adapter} is {kind!r}. "
            f"Merge it, and give that as {option('model')}."
        )
    return path


def _weights_file(adapter: str, commit: str | None) -> Path:
    for name in _WEIGHTS:
        if path := find_file(adapter, name, commit):
            return path
    raise InputError(f"{adapter} has no {_WEIGHTS[0]}.")


def resolve_adapter(adapter: str) -> str:
    """Its commit or fingerprint, so that an adapter which was trained further never inherits old replies."""
    config = _config_file(adapter)
    folder = config.parent
    if not Path(adapter).is_dir():
        return folder.name
    for_prompts = [*tokenizer_files(folder), *folder.glob("generation_config.json")]
    return fingerprint([config, _weights_file(adapter, None), *for_prompts])


def _is_same_model(trained_on: str, model: str) -> bool | None:
    """None where it cannot be told, as when the adapter names a folder on another machine."""
    first, second = Path(trained_on), Path(model)
    if first.is_dir() and second.is_dir():
        return fingerprint(weight_files(first)) == fingerprint(weight_files(second))
    # A copy of a Hub model keeps its name: as a folder, under another owner, or as models--owner--name in the cache.
    first_names, second_names = (re.split(r"/|--", str(path).casefold()) for path in (first, second.resolve()))
    if first_names[-1] in second_names[-3:] or (not second.is_dir() and second_names[-1] in first_names):
        return True
    return False if _HUB_ID.fullmatch(trained_on) else None


def _check_base(adapter: str, config: dict[str, Any], model: str) -> None:
    """An adapter fits any model of the same shape, even the one that it is already merged into."""
    trained_on = config.get("base_model_name_or_path")
    if not trained_on:
        return
    is_same = _is_same_model(str(trained_on), model)
    if is_same is None:
        logger.warning("%s was trained on %s. Make sure that %s is the same model.", adapter, trained_on, model)
    elif not is_same:
        raise InputError(
            f"The adapter {adapter} was trained on {trained_on}, not on {model}. Give that as {option('model')}. "
            f"If the two are the same model, correct base_model_name_or_path in its {ADAPTER_CONFIG}."
        )


def _checked_shapes(adapter: str, path: Path) -> dict[str, tuple[int, ...]]:
    import safetensors.torch
    import torch

    try:
        if path.suffix == ".bin":
            tensors = torch.load(path, map_location="cpu", weights_only=True)
        else:
            tensors = safetensors.torch.load_file(path)
    except Exception as error:  # torch, pickle and safetensors each raise their own.
        raise InputError(f"Cannot load the adapter {adapter}: {path.name} is damaged ({first_line(error)}).") from error
    for name, tensor in tensors.items():
        if not tensor.isfinite().all():
            raise InputError(f"The adapter {adapter} has diverged: {name} holds values that are not numbers.")
    return {name: tuple(tensor.shape) for name, tensor in tensors.items()}


def fetch_adapter(adapter: str, model: str) -> Adapter:
    """Checks an adapter for `model`. One on the Hub is downloaded, with its tokenizer if it has one."""
    path = _config_file(adapter)
    config, commit = read_config(path), path.parent.name
    _check_base(adapter, config, model)
    for name in _OPTIONAL_FILES:
        optional_file(adapter, name, commit)
    return Adapter(adapter, path.parent, config, _checked_shapes(adapter, _weights_file(adapter, commit)))
