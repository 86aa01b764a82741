"""A real vLLM, in this process and as a server. `make test-vllm` installs a CPU build and runs these."""

import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest

from colldate_bench.engines.local.checkpoint import Checkpoint
from colldate_bench.engines.local.token_tree import shared_length
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.experiment import plan_of
from colldate_bench.runs.folder import read_run
from local_wiki import free_port, wait_for_port
from scripted_models import TINY_MODEL

pytestmark = pytest.mark.vllm

BLOCK = 32
PAGES = ("--model", TINY_MODEL, "--split", "paired_revision", "--limit", "4")
BIN = Path(sys.executable).parent


def run_bench(folder, *more):
    subprocess.run([BIN / "colldate-bench", *PAGES, "--out", folder, *more], check=True)
    return read_run(folder)


def agreement(run, reference, name):
    generated = [key for key, reply in run.replies.items() if reply.logprob is None]
    same = sum(run.replies[key].text == reference.replies[key].text for key in generated)
    print(f"\n{name}: {same} of {len(generated)} replies equal the transformers engine's")
    return same / len(generated)


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    return run_bench(
        tmp_path_factory.mktemp("reference"), "--engine", "transformers", "--study", "swap", "--study", "likelihood"
    )


IN_PROCESS = ("--dtype", "float32", "--engine-arg", "enforce_eager=true", "--engine-arg", f"block_size={BLOCK}")


def test_auto_runs_vllm_and_fills_its_prefix_cache(reference, shipped, tmp_path):
    run = run_bench(tmp_path, *IN_PROCESS)
    assert run.spec.setup.engine == "vllm"
    assert agreement(run, reference, "vLLM in process") >= 0.9
    requests = list(plan_of(run.spec, shipped).requests.values())
    ids = sorted(job.ids for job in Checkpoint(EngineSettings(model=TINY_MODEL), None).template.jobs(requests, None))
    possible = sum(shared_length(first, second) // BLOCK * BLOCK for first, second in pairwise(ids))
    cached = sum(reply.cached_tokens for reply in run.replies.values())
    print(f"{cached} tokens came from the cache, of {possible} that could, in {sum(map(len, ids))}")
    assert cached >= 0.9 * possible


def test_likelihoods(reference, tmp_path):
    run = run_bench(tmp_path, *IN_PROCESS, "--study", "likelihood", "--limit", "1")
    found = {key: reply.logprob for key, reply in run.replies.items()}
    assert len(found) == 8
    assert found == pytest.approx({key: reference.replies[key].logprob for key in found}, abs=5e-3)


@pytest.fixture(scope="module")
def served():
    port = free_port()
    options = "--host 127.0.0.1 --dtype float32 --max-model-len 1024 --enforce-eager --distributed-executor-backend uni"
    # The server behind `vllm serve`. That command looks for a package named vllm, which the CPU build is not.
    program = [sys.executable, "-m", "vllm.entrypoints.openai.api_server", "--model", TINY_MODEL, "--port", str(port)]
    program += ["--block-size", str(BLOCK), *options.split()]
    with subprocess.Popen(
        program, env=os.environ | {"VLLM_LOGGING_LEVEL": "ERROR"}, stdout=subprocess.DEVNULL
    ) as process:
        try:
            wait_for_port(port, process, 900)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.terminate()


@pytest.mark.parametrize("engine", ["openai", "anthropic"])
def test_a_real_server(reference, served, tmp_path, engine):
    assert (
        agreement(run_bench(tmp_path, "--engine", engine, "--base-url", served), reference, f"{engine} client") >= 0.9
    )
