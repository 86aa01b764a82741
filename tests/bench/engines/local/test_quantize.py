"""`--quantize int8`, and the refusal of a model that cannot fit."""

import json
import shlex

import pytest
import torch
import transformers

from colldate_bench.engines.local import int8, loading, memory
from colldate_bench.engines.local.transformers_engine import TransformersEngine
from colldate_bench.engines.protocol import Decoding, new_request
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.model_flags.command import command_of
from colldate_bench.runs.folder import read_spec
from scripted_models import TINY_MODEL
from tiny_checkpoints import write_checkpoint

CPU = torch.device("cpu")
HAS_KERNELS = pytest.mark.skipif(not int8.has_integer_kernels(CPU), reason="needs an x86 processor")
KINDS = pytest.mark.parametrize("kind", [int8.Int8Linear, pytest.param(int8.IntegerLinear, marks=HAS_KERNELS)])


def worst_error(kind, layer, hidden):
    expected = layer(hidden)
    return ((kind(layer, CPU)(hidden) - expected).norm(dim=-1) / expected.norm(dim=-1)).max()


@KINDS
@pytest.mark.parametrize("width", [576, 97, 2048])
@torch.inference_mode()
def test_a_few_huge_channels_do_not_drown_the_rest(kind, width):
    torch.manual_seed(0)
    layer, hidden = torch.nn.Linear(width, 600), torch.randn(2, 7, width)
    hidden[..., 5] *= width**0.5
    hidden[0, 0] *= 1000
    assert worst_error(kind, layer, hidden) < 0.02


@KINDS
@torch.inference_mode()
def test_the_largest_products_do_not_overflow(kind):
    layer = torch.nn.Linear(256, 8, bias=False)
    flat_once_rotated = torch.eye(256)[:1]
    layer.weight.copy_(flat_once_rotated.expand(8, -1))
    assert worst_error(kind, layer, flat_once_rotated) < 0.02


def test_a_real_model_keeps_its_answers_and_likelihoods():
    question = "Name the capital of France."
    asked = [new_request(question, "2020-03-04", Decoding(max_tokens=8))]
    asked += [new_request(question, "2020-03-04", Decoding(), continuation=city) for city in ("Paris", "Lyon")]
    exact, rounded = (
        list(TransformersEngine(EngineSettings(model=TINY_MODEL, device="cpu", quantize=kind), None).answer(asked))
        for kind in (None, "int8")
    )
    assert "Paris" in rounded[0].text
    moved = [abs(first.logprob - second.logprob) for first, second in zip(exact[1:], rounded[1:], strict=True)]
    assert 0 < max(moved) < 0.5


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return write_checkpoint("qwen2.5-7b", tmp_path_factory.mktemp("quantize") / "model")


@pytest.fixture
def run(bench, checkpoint, tmp_path):
    small = ("--split", "fictional_record", "--limit", 1, "--max-tokens", 2)
    return lambda *more, model=checkpoint: bench("--model", model, "--out", tmp_path / "run", *small, *more)


def test_the_quantisation_is_in_the_label_the_identity_and_the_command(run, tmp_path):
    assert "(greedy, int8)" in run("--quantize", "int8").out
    spec = read_spec(tmp_path / "run")
    assert "--quantize" in shlex.split(command_of(spec.setup, spec.observed, "2.0", []))
    plain = run("--engine", "transformers")
    assert (plain.status, "quantization 'int8'" in plain.err) == (2, True)


@HAS_KERNELS
def test_a_run_does_not_go_on_where_the_arithmetic_differs(run, monkeypatch):
    assert run("--quantize", "int8").status == 0
    monkeypatch.setattr(int8, "has_integer_kernels", lambda device: False)
    moved = run("--quantize", "int8", "--limit", 2)
    assert (moved.status, "activations 'int8', not 'float'" in moved.err) == (2, True)


def test_it_is_refused_where_it_would_not_apply(run):
    assert "--quantize needs --engine transformers" in run("--quantize", "int8", "--engine", "vllm").err


def test_a_diverged_layer_is_refused(run, checkpoint, tmp_path):
    model = transformers.AutoModelForCausalLM.from_pretrained(checkpoint)
    model.model.layers[0].mlp.up_proj.weight.data[3, 3] = torch.nan
    for part in (model, transformers.AutoTokenizer.from_pretrained(checkpoint)):
        part.save_pretrained(tmp_path / "diverged")
    result = run("--quantize", "int8", model=tmp_path / "diverged")
    assert (result.status, "not numbers" in result.err) == (2, True)


@pytest.fixture
def without_weights(checkpoint, tmp_path, monkeypatch):
    """The configuration of a model of 8 billion weights, on a laptop of 16 GB."""
    folder = tmp_path / "large"
    transformers.AutoTokenizer.from_pretrained(checkpoint).save_pretrained(folder)
    monkeypatch.setattr(memory, "main_memory", lambda: 16 * 10**9)
    monkeypatch.setattr(loading, "load_whole", lambda *_, **__: pytest.fail("The weights were asked for."))

    def write(**changes):
        sizes = {"hidden_size": 4096, "intermediate_size": 12800, "num_hidden_layers": 40, "num_attention_heads": 32}
        (folder / "config.json").write_text(json.dumps({"model_type": "llama", **sizes, **changes}))
        return folder

    return write


def test_a_model_that_cannot_fit_is_refused_with_the_flag_that_makes_it_fit(run, without_weights):
    result = run("--engine", "transformers", "--device", "cpu", model=without_weights())
    assert (result.status, "With --quantize int8 it would fit." in result.err) == (2, True)


def test_one_that_cannot_fit_in_eight_bits_is_sent_to_gguf(run, without_weights):
    result = run("--quantize", "int8", "--device", "cpu", model=without_weights(num_hidden_layers=120))
    assert (result.status, "GGUF" in result.err, "would fit" in result.err) == (2, True, False)


def test_experts_are_not_passed_off_as_quantised(run, without_weights):
    result = run("--quantize", "int8", model=without_weights(model_type="mixtral", num_hidden_layers=2))
    assert (result.status, "in no linear layer" in result.err) == (2, True)
