"""Turns the flags of `options` into settings, and a setup into a folder's name."""

import os
from argparse import Namespace
from itertools import chain
from typing import Any

from colldate_bench.engines.protocol import NO_EFFORT
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.engines.setup import Sampling, Setup
from colldate_bench.model_flags.options import PRESETS
from colldate_builder.errors import InputError
from colldate_builder.support.files import file_name


def _engine_args(arguments: Namespace) -> dict[str, Any]:
    engine_args = {}
    for name in ("tensor_parallel_size", "pipeline_parallel_size"):
        if size := getattr(arguments, name):
            engine_args[name] = size
    return engine_args | dict(arguments.engine_arg)


def _thinking(arguments: Namespace, preset_thinks: bool) -> bool | None:
    if arguments.thinking:
        return bool(arguments.thinking == "on")
    if preset_thinks and not arguments.sampled and arguments.effort != NO_EFFORT:
        return True
    return None


def model_settings(arguments: Namespace) -> tuple[EngineSettings, Sampling]:
    """What the flags say, for `open_model` to check."""
    if len(set(arguments.model)) > 1 or len(set(arguments.preset)) > 1:
        raise InputError("This command takes one model. Run it once for each.")
    preset_model, preset_thinks = PRESETS[arguments.preset[0]] if arguments.preset else (None, False)
    model = arguments.model[0] if arguments.model else preset_model
    if not model:
        raise InputError("Name a model, as in --model Qwen/Qwen2.5-7B-Instruct. See --help.")
    # vLLM forks by default, which is unsafe beside threads. To spawn needs a guarded main script, as commands have.
    os.environ.setdefault("VLLM_WORKER_MULTIPROC_METHOD", "spawn")
    given: dict[str, Any] = vars(arguments) | {
        "model": model,
        "engine_args": _engine_args(arguments),
        "thinking": _thinking(arguments, preset_thinks),
        "seeds": tuple(chain.from_iterable(arguments.seeds or ())) or None,  # Each word is a list, as in 0,1.
    }
    settings = EngineSettings(**{name: given[name] for name in EngineSettings.__struct_fields__})
    return settings, Sampling._make(given[name] for name in Sampling._fields)


def run_name(setup: Setup) -> str:
    """A folder name that tells apart the runs which people usually compare."""
    parts = setup.model.rstrip("/").split("/")[-2:]
    if setup.decoding.mode != "greedy":
        parts.append(setup.decoding.mode)
    if quantization := setup.options.get("quantization"):
        parts.append(str(quantization))
    if setup.mitigation:
        parts.append(setup.mitigation)
    return file_name("-".join(parts))
