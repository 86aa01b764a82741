import argparse
import shlex

import pytest

from colldate_bench.engines.registry import open_model
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.engines.setup import Observed, Sampling
from colldate_bench.model_flags.command import command_of
from colldate_bench.model_flags.options import PRESETS, add_model_options
from colldate_bench.model_flags.settings import model_settings, run_name

CLOCK = "2020-03-04"


def parsed(*words):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    add_model_options(parser)
    for flag in ("--dataset", "--split"):
        parser.add_argument(flag)
    return model_settings(parser.parse_args(words))


def setup_of(*words):
    """Nothing is opened, so no request is made."""
    model = () if "--model" in words else ("--model", "m")
    return open_model(*parsed(*model, "--engine", "openai", *words), CLOCK).setup


@pytest.mark.parametrize(
    ("flags", "fields"),
    [
        ("", {}),
        ("--engine anthropic", {"engine": "anthropic"}),
        ("--revision v2", {"revision": "v2"}),
        ("--dtype float16", {"dtype": "float16"}),
        ("--trust-remote-code", {"trust_remote_code": True}),
        ("--no-share-prefixes", {"share_prefixes": False}),
        ("--device cuda:1", {"device": "cuda:1"}),
        ("--batch-tokens 512", {"batch_tokens": 512}),
        ("--batch-invariant", {"batch_invariant": True}),
        ("--tensor-parallel-size 4", {"engine_args": {"tensor_parallel_size": 4}}),
        ("--pipeline-parallel-size 2", {"engine_args": {"pipeline_parallel_size": 2}}),
        (
            "--engine-arg a-b=True --engine-arg c=[1] --engine-arg d=x=y",
            {"engine_args": {"a_b": True, "c": [1], "d": "x=y"}},
        ),
        ("--base-url http://127.0.0.1/v1", {"base_url": "http://127.0.0.1/v1"}),
        ("--api-key-env KEY", {"api_key_env": "KEY"}),
        ("--concurrency 3", {"concurrency": 3}),
        ("--timeout 5", {"timeout": 5}),
        ("--retries 0", {"retries": 0}),
    ],
)
def test_a_flag_sets_its_engine_setting_and_no_other(flags, fields):
    assert parsed("--model", "m", *flags.split()) == (EngineSettings(model="m", **fields), Sampling())


@pytest.mark.parametrize(
    ("flags", "sampling"),
    [
        ("--thinking on", Sampling(thinking=True)),
        ("--thinking off", Sampling(thinking=False)),
        ("--sampled", Sampling(sampled=True)),
        ("--effort low", Sampling(effort="low")),
        ("--temperature 0.5", Sampling(temperature=0.5)),
        ("--top-p 0.9", Sampling(top_p=0.9)),
        ("--top-k 7", Sampling(top_k=7)),
        ("--max-tokens 9", Sampling(max_tokens=9)),
        ("--seeds 1,2 3", Sampling(seeds=(1, 2, 3))),
        ("--preset nemotron-3-nano", Sampling(thinking=True)),
        ("--preset nemotron-3-nano --sampled", Sampling(sampled=True)),
        ("--preset nemotron-3-nano --thinking off", Sampling(thinking=False)),
    ],
)
def test_a_flag_sets_its_sampling(flags, sampling):
    assert parsed("--model", "m", *flags.split())[1] == sampling


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_names_its_checkpoint(preset):
    assert parsed("--preset", preset)[0].model == PRESETS[preset][0]


@pytest.mark.parametrize("flags", ["--engine-arg seed", "--seeds one", "--temperature nan", "--concurrency 0"])
def test_a_bad_value_is_refused(ask, flags):
    result = ask(*flags.split())
    assert result.status == 2
    assert f"argument {flags.split()[0]}" in result.err


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        ("--model Qwen/Qwen2.5-7B-Instruct", "qwen-qwen2.5-7b-instruct"),
        ("--model /data/ana/tuned/", "ana-tuned"),
        ("--effort low", "m-thinking-effort-low"),
        ("--model 通义千问", "通义千问"),
    ],
)
def test_the_default_folders_name(flags, name):
    assert run_name(setup_of(*flags.split())) == name


def test_every_model_gets_a_folder_of_its_own():
    models = ["通义千问", "文心一言", "🦙", "🐪", ".", ".."]
    names = {run_name(setup_of("--model", model)) for model in models}
    assert len(names - {"", ".", ".."}) == len(models)


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--sampled",
        "--thinking on --top-k 20",
        "--effort high",
        "--effort low --thinking off",
        "--max-tokens 32",
        "--seeds 4 --top-p 0.5",
        """--engine-arg 'stop=["a b", "$(x)"]' --engine-arg 'user="7"'""",
    ],
)
def test_the_command_of_a_setup_gives_that_setup(flags):
    setup = setup_of(*shlex.split(flags))
    _, *words = shlex.split(command_of(setup, Observed(), "1.0", ["fictional_record"]))
    assert setup_of(*words) == setup
