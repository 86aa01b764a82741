"""What a user sees when vLLM dies, ignores an adapter, or is given a trainer's output."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
import safetensors.torch
import transformers

from colldate_bench.runs.reply_log import read_replies
from spoiled_checkpoints import FAULTS, always_write, edit_json
from tiny_checkpoints import write_adapter, write_checkpoint

pytestmark = pytest.mark.vllm


@pytest.fixture
def command(tmp_path):
    model = write_checkpoint("qwen2.5-7b", tmp_path / "model")
    program = Path(sys.executable).parent / "colldate-bench"
    flags = ["--split", "fictional_record", "--engine-arg", "enforce_eager=true", "--engine-arg", "max_num_seqs=2"]
    flags += ["--engine-arg", "distributed_executor_backend=uni"]
    return [program, "--model", model, "--out", tmp_path / "run", *flags]


def test_an_engine_that_dies_gives_one_line_and_keeps_its_replies(command, tmp_path):
    import psutil

    as_on_a_gpu = os.environ | {"VLLM_ENABLE_V1_MULTIPROCESSING": "1"}
    errors = tmp_path / "errors.txt"
    with errors.open("w") as file, subprocess.Popen(command, env=as_on_a_gpu, stderr=file) as process:
        while process.poll() is None and not read_replies(tmp_path / "run"):
            time.sleep(0.2)
        assert process.poll() is None, errors.read_text()
        for child in psutil.Process(process.pid).children(recursive=True):
            if "VLLM::" in child.name():
                child.kill()
        with suppress(subprocess.TimeoutExpired):
            process.wait(120)
        process.kill()
    assert process.returncode == 1
    assert "error: vLLM stopped" in errors.read_text()
    assert "Traceback" not in errors.read_text()
    assert read_replies(tmp_path / "run")


def test_an_adapter_whose_layers_vllm_cannot_place_is_refused(command, tmp_path):
    write_adapter(transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "model"), tmp_path / "lora")
    path = tmp_path / "lora/adapter_model.safetensors"
    weights = safetensors.torch.load_file(path)
    renamed = {name.replace(".layers.", ".language_model.layers."): tensor.clone() for name, tensor in weights.items()}
    safetensors.torch.save_file(renamed, path)
    result = subprocess.run([*command, "--limit", "1", "--adapter", path.parent], capture_output=True, text=True)
    assert result.returncode == 2
    assert "changes nothing" in result.stderr


@pytest.mark.parametrize("fault", ["diverged", "all zeros"])
def test_a_checkpoint_that_cannot_compute_is_refused(command, tmp_path, fault):
    spoil, _ = FAULTS[fault]
    spoil(tmp_path / "model")
    result = subprocess.run([*command, "--limit", "1"], capture_output=True, text=True)
    assert result.returncode == 2
    assert "cannot compute" in result.stderr
    assert not read_replies(tmp_path / "run")


def test_a_reply_ends_at_the_templates_end_of_turn(command, tmp_path):
    model = tmp_path / "model"
    edit_json(model / "tokenizer_config.json", eos_token="<|endoftext|>")
    for name in ("config.json", "generation_config.json"):
        edit_json(model / name, eos_token_id=0)
    always_write(model, 2)
    subprocess.run([*command, "--limit", "1"], check=True, stdout=subprocess.DEVNULL)
    replies = read_replies(tmp_path / "run").values()
    assert {(reply.outcome, reply.output_tokens) for reply in replies} == {("answered", 1)}
