"""What the vLLM engine does before vLLM starts. The tests in real_vllm do the rest."""

import os
from contextlib import contextmanager
from types import MappingProxyType

import pytest

from colldate_bench.engines.local.chat_template import Job
from colldate_bench.engines.local.vllm_engine import VllmEngine
from colldate_bench.engines.protocol import Decoding, Preparing, Reply, new_request
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.engines.setup import Observed
from colldate_bench.runs import asking, reply_log
from tiny_checkpoints import write_checkpoint

REQUEST = new_request("hi", "2020-03-04", Decoding())
JOBS = [Job(REQUEST, [5] * 1000, [], 32, "")]


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    monkeypatch.setattr("os.environ", {name: value for name, value in os.environ.items() if "VLLM" not in name})


@pytest.fixture
def arguments(tmp_path):
    def of(preset, **settings):
        model = str(write_checkpoint(preset, tmp_path / "model"))
        return VllmEngine(EngineSettings(model=model, **settings), None).arguments(JOBS)

    return of


def test_vllm_gets_a_context_that_fits_the_plan_and_any_argument(arguments):
    spread = {"tensor_parallel_size": 8, "pipeline_parallel_size": 2, "distributed_executor_backend": "ray"}
    given = arguments("qwen2.5-7b", engine_args=spread, batch_invariant=True)
    assert given.items() >= (spread | {"max_model_len": 1033, "enable_prefix_caching": True}).items()
    assert given.keys().isdisjoint({"max_num_seqs", "language_model_only"})
    assert os.environ["VLLM_BATCH_INVARIANT"] == "1"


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
    def progress(*_):
        events.append("bar")
        yield lambda count: None

    monkeypatch.setattr(asking, "progress", progress)
    asking.ask([REQUEST], reply_log.ReplyLog(tmp_path), Slow, Observed(), lambda: None)
    assert events == ["engine", "bar"]
    assert issubclass(VllmEngine, Preparing)
