"""Refuses a model that cannot fit in memory, before its weights are downloaded."""

import psutil

from colldate_builder.errors import InputError

_WORKING_BYTES = 1.5e9  # The libraries, the keys and values, and one step's activations.


def main_memory() -> int:
    """All of it, not what is free now: a model that could fit is never refused."""
    return int(psutil.virtual_memory().total)


def fits(weight_bytes: float, memory: int) -> bool:
    return weight_bytes + _WORKING_BYTES <= memory


def too_large(model: str, weight_bytes: float, memory: int, advice: str) -> InputError:
    needed = (weight_bytes + _WORKING_BYTES) / 1e9
    return InputError(f"{model} needs about {needed:.1f} GB of memory, and there are {memory / 1e9:.1f} GB. {advice}")
