"""Loads a checkpoint for the transformers engine: in its own precision or in eight bits, if it can fit."""

from typing import Any

import torch

from colldate_bench.engines.local import int8, memory
from colldate_bench.engines.local.checkpoint import Checkpoint
from colldate_bench.engines.local.lora import apply_adapter
from colldate_bench.engines.local.packed_linear import pack_linear_layers
from colldate_bench.engines.local.soundness import check_computes, check_finite, load_whole
from colldate_bench.engines.local.torch_decoder import ARCHITECTURES
from colldate_bench.engines.settings import EngineSettings
from colldate_builder.errors import InputError, option

_USE_GGUF = "Take a smaller model, or a GGUF file of this one with fewer bits."


def _precision_name(settings: EngineSettings, device: str) -> str:
    # Most CPUs only emulate half precision, at a fraction of the speed.
    return settings.dtype or ("float32" if device == "cpu" else "auto")


def _precision(checkpoint: Checkpoint, settings: EngineSettings, device: str) -> torch.dtype:
    name = _precision_name(settings, device)
    dtype: torch.dtype = (checkpoint.config.dtype or torch.bfloat16) if name == "auto" else getattr(torch, name)
    return dtype


def _memory_of(device: str) -> int:
    if not device.startswith("cuda") or not torch.cuda.is_available():
        return memory.main_memory()
    if device != "cuda":
        return int(torch.cuda.get_device_properties(device).total_memory)
    # What all the GPUs cannot hold is kept in main memory.
    on_gpus = sum(_memory_of(f"cuda:{index}") for index in range(torch.cuda.device_count()))
    return on_gpus + memory.main_memory()


def _check_fits(checkpoint: Checkpoint, settings: EngineSettings, device: str) -> None:
    """Counts the weights of an empty model, which needs the configuration alone."""
    is_packed = getattr(checkpoint.config, "quantization_config", None)
    if is_packed and settings.quantize:
        raise InputError(f"{settings.model} is quantised already. Leave out {option('quantize')}.")
    if is_packed or (settings.engine_args and not settings.quantize):
        return  # Only the library knows how much these take.
    with torch.device("meta"):
        empty = checkpoint.model_class.from_config(checkpoint.config, trust_remote_code=settings.trust_remote_code)
    embedding = empty.get_input_embeddings().weight
    layers = int8.replaced_layers(empty).values()
    in_layers = sum(layer.weight.numel() for layer in layers)
    others = empty.num_parameters() - sum(layer.weight.numel() for layer in layers if layer.weight is not embedding)
    can_quantize = in_layers > others - embedding.numel()
    if settings.quantize and not can_quantize:
        raise InputError(f"Most weights of {settings.model} are in no linear layer. Take a GGUF file of it instead.")

    width, total = _precision(checkpoint, settings, device).itemsize, _memory_of(device)
    quantized = in_layers + others * width
    needed = quantized if settings.quantize else empty.num_parameters() * width
    if not memory.fits(needed, total):
        would_fit = can_quantize and memory.fits(quantized, total)
        advice = f"With {option('quantize', 'int8')} it would fit." if would_fit else _USE_GGUF
        raise memory.too_large(settings.model, needed, total, advice)


def load_model(checkpoint: Checkpoint, settings: EngineSettings, device: str) -> Any:
    if settings.quantize and device == "cuda":
        device = "cuda:0"  # Eight-bit layers are not spread over GPUs.
    _check_fits(checkpoint, settings, device)
    options = {"dtype": _precision_name(settings, device), "device_map": "auto" if device == "cuda" else device}
    if settings.quantize:
        # In their stored precision the weights are views of their files, and take no memory until they are read.
        options = {"dtype": "auto", "device_map": "cpu"}
    model = load_whole(checkpoint, **options | settings.engine_args)
    if checkpoint.adapter:
        model = apply_adapter(model, checkpoint.adapter)
    if settings.quantize:
        int8.quantize(model, torch.device(device), _precision(checkpoint, settings, device))
    check_finite(model, checkpoint.name)
    if model.config.model_type in ARCHITECTURES:
        pack_linear_layers(model)
    check_computes(model.eval(), checkpoint)
    return model
