"""What the vLLM engine does before vLLM starts. The tests in real_vllm do the rest."""

import os
from contextlib import contextmanager
from types import MappingProxyType

import pytest
import torch
import transformers

from colldate_bench.engines.local.chat_template import Job
from colldate_bench.engines.local.checkpoint import Checkpoint
from colldate_bench.engines.local.vllm_engine import VllmEngine
from colldate_bench.engines.local.vllm_start import check_files, start_arguments
from colldate_bench.engines.protocol import Decoding, Preparing, Reply, new_request
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.engines.setup import Observed
from colldate_bench.runs import asking, reply_log
from colldate_builder.errors import InputError
from spoiled_checkpoints import FAULTS
from tiny_checkpoints import LAYOUTS, LONGROPE, write_adapter, write_checkpoint

REQUEST = new_request("hi", "2020-03-04", Decoding())
JOBS = [Job(REQUEST, [5] * 1000, [], 32, "")]


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    monkeypatch.setattr("os.environ", {name: value for name, value in os.environ.items() if "VLLM" not in name})


@pytest.fixture
def arguments(tmp_path_factory):
    def of(preset, jobs=JOBS, changes=(), **settings):
        model = write_checkpoint(preset, tmp_path_factory.mktemp("vllm") / "model", **dict(changes))
        settings = EngineSettings(model=str(model), **settings)
        return start_arguments(Checkpoint(settings, None), settings, jobs)

    return of


def test_vllm_gets_a_context_that_fits_the_plan_and_any_argument(arguments):
    spread = {"tensor_parallel_size": 8, "pipeline_parallel_size": 2, "distributed_executor_backend": "ray"}
    given = arguments("qwen2.5-7b", engine_args=spread)
    assert given.items() >= (spread | {"max_model_len": 1033, "enable_prefix_caching": True}).items()
    assert given.keys().isdisjoint({"max_num_seqs", "language_model_only"})


def test_batch_invariance_is_asked_for():
    VllmEngine(EngineSettings(model="m", batch_invariant=True), None)
    assert os.environ["VLLM_BATCH_INVARIANT"] == "1"


@pytest.mark.parametrize(
    ("build", "asked", "given"), [(None, None, "float32"), ("cuda", "auto", "bfloat16"), ("cuda", "float16", "float16")]
)
def test_the_precision_is_always_named(arguments, monkeypatch, build, asked, given):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: build and torch.device(build))
    assert arguments("qwen2.5-7b", dtype=asked)["dtype"] == given


def test_with_longrope_a_long_prompt_does_not_move_the_context_of_the_others(arguments):
    short = Job(REQUEST, [5] * 8, [], 32, "")
    for jobs in ([short], [short, *JOBS]):
        assert arguments("phi-4", jobs, LONGROPE)["max_model_len"] == 48


# These show only once the model computes, which the tests in real_vllm cover.
@pytest.mark.parametrize("fault", [name for name in FAULTS if name not in ("diverged", "all zeros")])
def test_a_damaged_checkpoint_is_refused_before_vllm_starts(bench, monkeypatch, tmp_path, fault):
    monkeypatch.setattr("colldate_bench.engines.registry.installed", lambda package: True)
    spoil, words = FAULTS[fault]
    model = write_checkpoint("qwen2.5-7b", tmp_path / "model")
    spoil(model)
    flags = ("--engine", "vllm", "--split", "fictional_record", "--limit", 1, "--out", tmp_path / "run")
    result = bench("--model", model, *flags)
    assert result.status == 2
    assert words in result.err


@pytest.mark.parametrize("preset", LAYOUTS)
def test_a_sound_checkpoint_passes(tmp_path, preset):
    settings = EngineSettings(model=str(write_checkpoint(preset, tmp_path / "model")))
    check_files(Checkpoint(settings, None), settings)


def test_an_adapter_that_vllm_would_serve_in_part_is_refused(tmp_path):
    model = write_checkpoint("qwen2.5-7b", tmp_path / "model")
    loaded = transformers.AutoModelForCausalLM.from_pretrained(model)
    write_adapter(loaded, tmp_path / "lora", target_modules=["q_proj", "embed_tokens"])
    settings = EngineSettings(model=str(model), adapter=str(tmp_path / "lora"))
    with pytest.raises(InputError, match=r"would leave .*embed_tokens"):
        check_files(Checkpoint(settings, None), settings)


@pytest.mark.parametrize("preset", ["qwen3.5-35b", "nemotron-3-nano"])
def test_a_hybrid_model_is_started_with_few_sequences(arguments, preset):
    assert arguments(preset)["max_num_seqs"] == 128


def test_a_model_that_cannot_stop_thinking_gets_its_whole_context_and_no_vision(arguments):
    assert arguments("ministral-3-14b").items() >= {"max_model_len": 2048, "language_model_only": True}.items()


def test_the_commands_have_vllm_spawn_and_not_fork(ask):
    ask("--dry-run")
    assert os.environ["VLLM_WORKER_MULTIPROC_METHOD"] == "spawn"


def test_an_engine_starts_before_the_progress_bar_takes_standard_error(monkeypatch, tmp_path):
    events = []

    class Slow:
        notes = MappingProxyType({})

        def prepare(self, requests, stored_notes):
            events.append("engine")

        def answer(self, requests):
            return [Reply(request.key, "") for request in requests]

    @contextmanager
    def progress(*_, work):
        events.append("bar")
        yield lambda steps, work: None

    monkeypatch.setattr(asking, "progress", progress)
    asking.ask([REQUEST], reply_log.ReplyLog(tmp_path), Slow, Observed(), lambda: None)
    assert events == ["engine", "bar"]
    assert issubclass(VllmEngine, Preparing)
