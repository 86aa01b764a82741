"""What a user sees when vLLM dies, or ignores an adapter."""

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
