"""Applies a LoRA adapter to a transformers model, so that it computes what peft does."""

import warnings
from typing import Any

import torch

from colldate_bench.engines.local.adapter import Adapter
from colldate_builder.errors import InputError, first_line, option


def _resize_embeddings(model: Any, rows: int) -> None:
    """New rows hold NaN until the adapter fills them. Any that it leaves are then refused, and not left at random."""
    old_rows = model.get_input_embeddings().weight.shape[0]
    model.resize_token_embeddings(rows, mean_resizing=False)
    for layer in (model.get_input_embeddings(), model.get_output_embeddings()):
        layer.weight.data[old_rows:] = torch.nan


def _changes_a_tied_layer(model: Any, tied_layers: tuple[Any, Any]) -> bool:
    """peft wraps each layer that it changes. Merging into one of two tied layers would change the other too."""
    first, second = tied_layers
    is_wrapped = (model.get_input_embeddings(), model.get_output_embeddings()) != tied_layers
    return is_wrapped and first.weight is second.weight


def apply_adapter(model: Any, adapter: Adapter) -> Any:
    """Merged into the weights, an adapter costs no time. That is done in float32 alone.

    Half precision would round much of a small update away.
    """
    try:
        import peft
    except ImportError:
        raise InputError(
            f'{option("adapter")} needs peft. In a clone of colldate, run: pip install ".[local]"'
        ) from None
    merge = model.dtype == torch.float32
    try:
        if adapter.embedding_rows:
            _resize_embeddings(model, adapter.embedding_rows)
        layers = (model.get_input_embeddings(), model.get_output_embeddings())
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*tie_word_embeddings")  # This is about merging, and is met below.
            warnings.filterwarnings("ignore", ".*unexpected adapter keys")  # It saves a resized embedding twice.
            # peft only warns of layers that it cannot place, and the run would then measure the plain model.
            warnings.filterwarnings("error", ".*(missing adapter keys|unexpected adapter keys.*lora_)")
            tuned = peft.PeftModel.from_pretrained(model, str(adapter.folder), autocast_adapter_dtype=merge)
            if not merge:
                return tuned.get_base_model()
            if _changes_a_tied_layer(model, layers):
                layers[1].weight = torch.nn.Parameter(layers[1].weight.detach().clone(), requires_grad=False)
            return tuned.merge_and_unload()
    except Exception as error:  # peft, torch and safetensors each raise their own.
        cause = first_line(error)
        raise InputError(f"Cannot load the adapter {adapter.name}. Is it for this model? ({cause})") from error
