"""SmolLM2-135M through vLLM, in process and as a server, against the transformers engine."""

import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest
import transformers

from colldate_bench.engines.local.checkpoint import Checkpoint
from colldate_bench.engines.local.token_tree import shared_length
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.experiment import plan_of
from local_wiki import free_port, wait_for_port
from scripted_models import TINY_MODEL
from tiny_checkpoints import write_adapter

pytestmark = pytest.mark.vllm

BLOCK = 32
PAGES = ("--model", TINY_MODEL, "--split", "paired_revision", "--limit", 2, "--max-tokens", 32)
BOTH_STUDIES = ("--study", "swap", "--study", "likelihood")
IN_PROCESS = ("--engine-arg", "enforce_eager=true", "--engine-arg", f"block_size={BLOCK}")
AS_ON_A_GPU = (sys.executable, Path(__file__).with_name("interpreted_triton.py"))


def agreement(run, reference, name):
    generated = [key for key, reply in run.replies.items() if reply.logprob is None]
    same = sum(run.replies[key].text == reference.replies[key].text for key in generated)
    print(f"\n{name}: {same} of {len(generated)} replies equal the transformers engine's")
    return same / len(generated)


def likelihoods(run):
    return {key: reply.logprob for key, reply in run.replies.items() if reply.logprob is not None}


def share_from_the_cache(run, shipped, scored):
    """Of the tokens in whole blocks that an earlier request had. The last token of a prompt is always computed."""
    requests = [each for each in plan_of(run.spec, shipped).requests.values() if bool(each.continuation) == scored]
    jobs = Checkpoint(EngineSettings(model=TINY_MODEL), None).template.jobs(requests, None)
    jobs.sort(key=lambda job: job.ids)
    shared = [shared_length(first.ids, second.prompt_ids[:-1]) for first, second in pairwise(jobs)]
    possible = sum(length // BLOCK * BLOCK for length in shared)
    cached = sum(run.replies[request.key].cached_tokens for request in requests)
    print(f"{cached} tokens came from the cache, of {possible} that could, in {sum(len(job.ids) for job in jobs)}")
    return cached / possible


@pytest.fixture(scope="module")
def reference(run_bench):
    return run_bench(*PAGES, *BOTH_STUDIES, "--engine", "transformers")


def test_auto_runs_vllm_and_fills_its_prefix_cache(run_bench, reference, shipped):
    run = run_bench(*PAGES, *BOTH_STUDIES, *IN_PROCESS)
    assert run.spec.setup.engine == "vllm"
    assert agreement(run, reference, "vLLM in process") >= 0.9
    assert share_from_the_cache(run, shipped, scored=False) >= 0.9
    assert len(likelihoods(run)) == 16
    assert likelihoods(run) == pytest.approx(likelihoods(reference), abs=5e-3)


def test_the_runner_of_gpus_scores_likelihoods_from_the_cache(run_bench, reference, shipped):
    flags = ("--study", "likelihood", "--engine-arg", "max_num_seqs=8")
    run = run_bench(*PAGES, *IN_PROCESS, *flags, program=AS_ON_A_GPU)
    assert likelihoods(run) == pytest.approx(likelihoods(reference), abs=5e-3)
    assert share_from_the_cache(run, shipped, scored=True) >= 0.9


def test_an_adapter_and_a_system_message_give_what_transformers_gives(run_bench, tmp_path):
    write_adapter(transformers.AutoModelForCausalLM.from_pretrained(TINY_MODEL), tmp_path, scale=4)
    flags = ("--model", TINY_MODEL, "--split", "fictional_record", "--limit", 1, *BOTH_STUDIES, "--max-tokens", 8)
    flags += ("--system", "Be brief.", "--adapter", tmp_path)
    merged = run_bench(*flags, "--engine", "transformers")
    # On a CPU, vLLM's wrapper for a LoRA on the output layer fails to score a prompt, even where it has no weights.
    run = run_bench(*flags, *IN_PROCESS, "--engine-arg", 'lora_target_modules=["q_proj", "v_proj", "down_proj"]')
    assert run.spec.setup.mitigation == merged.spec.setup.mitigation
    assert agreement(run, merged, "vLLM with an adapter") >= 0.85
    assert likelihoods(run) == pytest.approx(likelihoods(merged), abs=5e-3)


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
def test_a_real_server(run_bench, reference, served, engine):
    run = run_bench(*PAGES, "--engine", engine, "--base-url", served)
    assert agreement(run, reference, f"{engine} client") >= 0.9
