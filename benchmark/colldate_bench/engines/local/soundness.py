"""Checks that a checkpoint loaded whole and computes. The libraries fill gaps with random weights, and go on."""

import logging
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import torch

from colldate_bench.engines.local.checkpoint import Checkpoint
from colldate_builder.errors import InputError, option

PROBE = "The first words that this model reads."
_MOST_NAMED = 3
_LAYER_NUMBER = re.compile(r"\.\d+\.")
_PLAIN_FLOATS = (torch.float32, torch.bfloat16, torch.float16)


def _listed(names: Collection[str]) -> str:
    first = sorted(names)[:_MOST_NAMED]
    more = f" and {len(names) - len(first):,} more" if len(names) > len(first) else ""
    return ", ".join(first) + more


def _wrapper_prefix(missing: Collection[str], unexpected: Collection[str]) -> str | None:
    """What DistributedDataParallel, torch.compile or peft put before every name, such as `module.`."""
    wanted = max(missing, key=len)
    return next((name.removesuffix(wanted) for name in sorted(unexpected) if name.endswith(f".{wanted}")), None)


def _left_over_layers(model: Any, unexpected: Collection[str]) -> list[str]:
    """Tensors inside the model's own stack of layers. Others, such as a trainer's value head, change no reply."""
    stacks = {_LAYER_NUMBER.split(name)[0] for name in model.state_dict() if _LAYER_NUMBER.search(name)}
    return [name for name in unexpected if _LAYER_NUMBER.split(name)[0] in stacks]


def _fault(model: Any, report: dict[str, Any]) -> str | None:
    missing, unexpected = report["missing_keys"], report["unexpected_keys"]
    if missing:
        fault = f"its files lack {_listed(missing)}."
        if prefix := _wrapper_prefix(missing, unexpected):
            return f"{fault} They were saved under a wrapper's prefix, {prefix!r}. Save the unwrapped model."
        if unexpected:
            return f"{fault} They hold {_listed(unexpected)} instead."
        return f"{fault} Save or copy it again."
    if mismatched := [name for name, *_ in report["mismatched_keys"]]:
        return f"its config.json gives another shape to {_listed(mismatched)}."
    is_quantised = getattr(model.config, "quantization_config", None)  # Such files hold scales for other engines.
    if not is_quantised and (left_over := _left_over_layers(model, unexpected)):
        return f"its config.json has no place for {_listed(left_over)}."
    return None


@contextmanager
def _without_load_report() -> Iterator[None]:
    """transformers' own table says that missing weights can be trained later, which would bury our message."""

    def is_other(record: logging.LogRecord) -> bool:
        return "LOAD REPORT" not in record.getMessage()

    logger = logging.getLogger("transformers.modeling_utils")
    logger.addFilter(is_other)
    try:
        yield
    finally:
        logger.removeFilter(is_other)


def load_whole(checkpoint: Checkpoint, **options: Any) -> Any:
    """The model, if every tensor came from its files. `options` go to `from_pretrained`."""
    # With these, transformers lists every fault and raises none, so that we can name them.
    reporting = {"output_loading_info": True, "ignore_mismatched_sizes": True}
    with _without_load_report():
        model, report = checkpoint.load(checkpoint.model_class, **options | reporting)
    if fault := _fault(model, report):
        raise InputError(f"{checkpoint.name} does not load whole: {fault}")
    return model


def _is_finite(tensor: torch.Tensor) -> bool:
    if tensor.is_meta or tensor.dtype not in _PLAIN_FLOATS or not tensor.numel():
        return True
    return all(extreme.isfinite() for extreme in tensor.aminmax())  # Unlike `isfinite` on it, this makes no copy.


def check_finite(model: Any, name: str) -> None:
    broken = [tensor_name for tensor_name, tensor in model.named_parameters() if not _is_finite(tensor.detach())]
    if broken:
        raise InputError(
            f"{name} has values that are not numbers in {_listed(broken)}. "
            "Its training has diverged, or it was not saved whole."
        )


def cannot_compute(name: str) -> InputError:
    return InputError(
        f"{name} cannot compute: its scores for the next token are not numbers, or are all the same. "
        f"Its weights are damaged, or they overflow in this precision, which {option('dtype', 'float32')} would mend."
    )


def check_computes(model: Any, checkpoint: Checkpoint) -> None:
    """Tries the model now, and watches all that it computes later: an overflow may need a certain prompt."""

    def watch(_: Any, __: Any, output: Any) -> None:
        scores = output.logits[:, -1]
        highest = scores.amax(-1)
        if not (highest.isfinite() & (highest > scores.amin(-1))).all():
            raise cannot_compute(checkpoint.name)

    model.register_forward_hook(watch)
    ids = checkpoint.template.tokenizer.encode(PROBE, add_special_tokens=False)
    with torch.inference_mode():
        model(input_ids=torch.tensor([ids], device=model.device), use_cache=False)
