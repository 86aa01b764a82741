"""Our use of vLLM, against its source distribution: a GPU and an install of vLLM are not needed.

The release is the newest that pyproject.toml allows. COLLDATE_TEST_VLLM names another, and `vllm` the newest of all.
"""

import ast
import os
import re
import tomllib
from pathlib import Path

import pytest

from colldate_bench.engines.local.vllm_start import LORA_RANKS
from vllm_interface import Check, Release, read_release

ROOT = Path(__file__).parents[4]
SOURCES = {path: path.read_text() for path in (ROOT / "benchmark").rglob("*.py")}
OURS = [text for path, text in SOURCES.items() if "vllm" in path.name or re.search(r"(import|from) vllm", text)]
ALLOWED, *_ = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]["vllm"]
# Where a release swaps two of these, nothing is missing, and yet the call is wrong.
BY_POSITION = {
    "LLM(0: model)",
    "LLM.generate(0: prompts)",
    "LLM.generate(1: sampling_params)",
    "LLM.enqueue(0: prompts)",
    "LLM.enqueue(1: sampling_params)",
    "LLMEngine.abort_request(0: request_ids)",
    "LoRARequest(0: lora_name)",
    "LoRARequest(1: lora_int_id)",
    "LoRARequest(2: lora_path)",
}


@pytest.fixture(scope="module")
def release(need):
    name, modules = read_release(os.environ.get("COLLDATE_TEST_VLLM", ALLOWED))
    print(need(name, "vLLM's source distribution"))
    return Release(modules)


def test_every_name_and_argument_that_we_use_is_there_and_public(release):
    check = Check(release, *OURS)
    assert check.faults == set()
    assert {name for name in check.used if ": " in name} == BY_POSITION


def test_the_values_that_we_pass_are_known(release):
    variables = {name for text in SOURCES.values() for name in re.findall(r'"VLLM_\w+"', text)}
    assert variables and all(name in release.modules["vllm.envs"] for name in variables)
    assert "prompt_token_ids" in release.members(release.find("vllm.TokensPrompt"))
    assert set(LORA_RANKS) <= set(ast.literal_eval(release.find("vllm.config.lora.MaxLoRARanks").slice))
    from_flags_and_docs = {"tensor_parallel_size", "pipeline_parallel_size", "distributed_executor_backend"}
    assert from_flags_and_docs <= set(release.parameters(release.find("vllm.LLM"))[1])


@pytest.mark.parametrize(
    ("module", "name", "fault"),
    [
        ("vllm.entrypoints.llm", "enqueue", "LLM.enqueue does not exist"),
        ("vllm.entrypoints.llm", "use_tqdm", "LLM.generate(use_tqdm=) is not accepted"),
        ("vllm.engine.arg_utils", "max_lora_rank", "LLM(max_lora_rank=) is not accepted"),
        ("vllm.sampling_params", "prompt_logprob_start", "SamplingParams(prompt_logprob_start=) is not accepted"),
        ("vllm.v1.engine.llm_engine", "step", "LLMEngine.step does not exist"),
        ("vllm.outputs", "finished", "RequestOutput.finished does not exist"),
        ("vllm.outputs", "finish_reason", "CompletionOutput.finish_reason does not exist"),
        ("vllm.logprobs", "logprob", "Logprob.logprob does not exist"),
        ("vllm.lora.request", "LoRARequest", "vllm.lora.request.LoRARequest does not exist"),
    ],
)
def test_a_removal_is_noticed(release, module, name, fault):
    without = release.modules | {module: re.sub(rf"\b{name}\b", "renamed", release.modules[module])}
    assert fault in Check(Release(without), *OURS).faults


def test_reading_vllms_configuration_is_noticed(release):
    source = "import vllm; llm = vllm.LLM('m'); config = llm.llm_engine.vllm_config; config.use_v2_model_runner"
    assert "LLMEngine.vllm_config is internal" in Check(release, source).faults
