"""Every preset starts, on a tiny random checkpoint of its architecture and tokenizer layout.

`make test-vllm` repeats this through vLLM, and beside mistral-common.
"""

import pytest

from colldate_bench.model_flags.options import PRESETS
from colldate_bench.runs.folder import read_run
from tiny_checkpoints import write_checkpoint

ONE_PAGE = ("--split", "fictional_record", "--limit", 1)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_runs(bench, tmp_path, preset):
    folder = write_checkpoint(preset, tmp_path / "model")
    flags = ("--preset", preset, "--model", folder, "--engine", "transformers", "--max-tokens", 3, "--seeds", 0)
    result = bench(*flags, *ONE_PAGE, "--out", tmp_path / "run")
    assert result.status == 0, result.err
    run = read_run(tmp_path / "run")
    assert run.spec.setup.decoding.thinking == PRESETS[preset][1]
    assert sum(bool(reply.output_tokens) for reply in run.replies.values()) == 13
