"""Turns the flags of `model_options` into settings."""

from argparse import Namespace

from colldate_bench.engines.settings import EngineSettings
from colldate_bench.engines.setup import Sampling, Setup, choose_engine
from colldate_bench.model_flags.options import PRESETS
from colldate_bench.report.formats import file_name
from colldate_builder.errors import InputError


def model_settings(arguments: Namespace) -> tuple[EngineSettings, Sampling]:
    preset_model, preset_thinks = PRESETS.get(arguments.preset, (None, None))
    if not (model := arguments.model or preset_model):
        raise InputError("Name a model, as in --model Qwen/Qwen2.5-7B-Instruct. See --help.")
    given = vars(arguments)
    parallelism = {name: given[name] for name in ("tensor_parallel_size", "pipeline_parallel_size") if given[name]}
    flags = {name: given[name] for name in EngineSettings.__struct_fields__ if name in given}
    flags.update(model=model, engine_args=parallelism | dict(arguments.engine_arg))
    settings = EngineSettings(**flags)
    if (parallelism or settings.batch_invariant) and choose_engine(settings) != "vllm":
        raise InputError("Parallel sizes and --batch-invariant are vLLM's. Add --engine vllm, or leave them out.")
    thinking = arguments.thinking == "on" if arguments.thinking else (preset_thinks and not arguments.sampled) or None
    seeds = tuple(seed for listed in arguments.seeds or () for seed in listed) or None
    sampling = Sampling(*(given[name] for name in Sampling._fields))
    return settings, sampling._replace(thinking=thinking, seeds=seeds)


def run_name(setup: Setup) -> str:
    """A folder name that tells apart the runs which people usually compare."""
    mode = "" if setup.decoding.mode == "greedy" else setup.decoding.mode
    return file_name(f"{'-'.join(setup.model.rstrip('/').split('/')[-2:])}-{mode}")
