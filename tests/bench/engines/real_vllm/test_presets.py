"""Every preset, on a tiny random checkpoint of its layout, beside the mistral-common that vLLM installs."""

import os
import subprocess
import sys

import pytest
import transformers

from colldate_bench.engines.local.checkpoint import Checkpoint
from colldate_bench.engines.protocol import Decoding, new_request
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.model_flags.options import PRESETS
from colldate_bench.runs.folder import read_run
from tiny_checkpoints import LAYOUTS, write_checkpoint

pytestmark = pytest.mark.vllm

ONE_PAGE = ("--split", "fictional_record", "--limit", 1)
EAGER = ("--engine-arg", "enforce_eager=true")

# PyPI's torchvision has operators for CUDA's torch alone. Text needs none, so they are left unregistered.
WITHOUT_OPERATORS = """
import sys, types
for name in ("torchvision._meta_registrations", "torchvision._autograd_registrations"):
    sys.modules[name] = types.ModuleType(name)
"""


@pytest.fixture(scope="module")
def torchvision_folder(tmp_path_factory):
    """vLLM imports it for any multimodal model. It is kept apart, since it would break this environment's torch."""
    folder = tmp_path_factory.mktemp("torchvision")
    install = ["install", "--quiet", "--no-deps", "--target", folder, "torchvision==0.28.0"]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    (folder / "sitecustomize.py").write_text(WITHOUT_OPERATORS)
    return folder


@pytest.fixture
def model_flags(preset, tmp_path, request, monkeypatch):
    if "vision_config" in LAYOUTS[preset].config:
        monkeypatch.setenv("PYTHONPATH", str(request.getfixturevalue("torchvision_folder")), prepend=os.pathsep)
    if preset != "nemotron-3-nano":
        return ("--preset", preset, "--model", write_checkpoint(preset, tmp_path / "model"))
    # On a CPU, vLLM has no kernel for Nemotron's kind of experts, and its Mamba kernel fails with the prefix cache.
    dense = write_checkpoint(preset, tmp_path / "model", hybrid_override_pattern="M-*-")
    return ("--preset", preset, "--model", dense, "--no-share-prefixes")


@pytest.mark.parametrize("preset", [name for name in PRESETS if name != "qwen2.5-72b"])  # It is the 7B's layout.
def test_a_preset_starts_and_gives_the_likelihoods_of_transformers(run_bench, bench, tmp_path, model_flags):
    flags = (*model_flags, *ONE_PAGE, "--study", "swap", "--study", "likelihood")
    flags += ("--thinking", "off", "--max-tokens", 4)
    assert bench(*flags, "--engine", "transformers", "--out", tmp_path / "reference").status == 0
    reference = read_run(tmp_path / "reference").replies
    run = run_bench(*flags, *EAGER, "--dtype", "bfloat16")
    assert run.spec.setup.engine == "vllm"
    assert sum(bool(reply.output_tokens) for reply in run.replies.values()) == 13
    scores = {key: reply.logprob for key, reply in run.replies.items() if reply.logprob is not None}
    assert len(scores) == 8
    print(f"likelihoods differ by up to {max(abs(scores[key] / reference[key].logprob - 1) for key in scores):.1%}")
    # vLLM runs in the checkpoint's bfloat16, and the reference in float32.
    assert scores == pytest.approx({key: reference[key].logprob for key in scores}, rel=0.03)


@pytest.mark.parametrize("preset", ["mistral-24b", "ministral-3-14b"])
def test_a_tekken_checkpoint_gets_the_tokens_that_mistrals_own_library_gives(tmp_path, preset):
    folder = write_checkpoint(preset, tmp_path / "model")
    own = transformers.AutoTokenizer.from_pretrained(folder)
    assert type(own).__name__ == "MistralCommonBackend"
    request = new_request("Which company operates Kordol Ferry?", "2020-03-04", Decoding(), system="Be brief.")
    (job,) = Checkpoint(EngineSettings(model=str(folder)), None).template.jobs([request], None)
    assert job.ids == own.apply_chat_template(request.messages)["input_ids"]
