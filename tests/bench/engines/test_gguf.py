"""GGUF files, through the real llama.cpp."""

import importlib.util
import json
from types import SimpleNamespace

import huggingface_hub
import pytest
import torch
import transformers

import colldate_bench
from colldate_bench.engines.gguf import files
from colldate_bench.engines.local import memory
from colldate_bench.engines.protocol import Decoding, new_request
from colldate_bench.engines.registry import open_model
from colldate_bench.engines.settings import EngineSettings
from colldate_builder.errors import InputError
from gguf_files import convert, write_gguf
from scripted_models import TINY_MODEL

CLOCK = "2020-03-04"
COMMIT = "c0" * 20


@pytest.fixture(scope="module")
def llama_cpp(need):
    need(importlib.util.find_spec("llama_cpp"), "llama-cpp-python")


@pytest.fixture(scope="module")
def real(llama_cpp, tmp_path_factory):
    return convert(TINY_MODEL, tmp_path_factory.mktemp("gguf") / "smol.gguf")


@pytest.fixture(scope="module")
def tiny(llama_cpp, tmp_path_factory):
    """A random model, as a checkpoint and as a GGUF file with the same weights. Its template shows the day."""
    folder = tmp_path_factory.mktemp("tiny")
    tokenizer = transformers.AutoTokenizer.from_pretrained(TINY_MODEL)
    tokenizer.chat_template = "{{ strftime_now('%Y-%m-%d') }}" + tokenizer.chat_template
    sizes = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    torch.manual_seed(0)
    model = transformers.LlamaForCausalLM(
        transformers.LlamaConfig(vocab_size=len(tokenizer), initializer_range=0.1, **sizes)
    )
    for part in (model, tokenizer):
        part.save_pretrained(folder / "checkpoint")
    file = write_gguf(model, tokenizer, folder / "tiny.gguf", "F32")
    return SimpleNamespace(model=model, tokenizer=tokenizer, checkpoint=folder / "checkpoint", file=file)


def answers(model, requests, **settings):
    if str(model).endswith(".gguf"):
        settings["engine_args"] = {"n_threads": 1}
    engine = open_model(EngineSettings(model=str(model), **settings), None, CLOCK).open()
    by_key = {reply.key: reply for reply in engine.answer(requests)}
    return [by_key[request.key] for request in requests]


def branching_prompts():
    """They branch within one step, across steps, and beyond the lanes."""
    stems = ["one two three " * 100, "one two three " * 250, "four"]
    return [f"{stem}{middle} and {end}" for stem in stems for middle in "abc" for end in range(9)]


@pytest.mark.parametrize("batch_tokens", [None, 800])
def test_likelihoods_equal_those_of_the_checkpoint(tiny, batch_tokens):
    asked = [new_request(prompt, CLOCK, Decoding(), continuation="Zoë Marsk") for prompt in branching_prompts()]
    expected = answers(tiny.checkpoint, asked, engine="transformers", device="cpu")
    found = answers(tiny.file, asked, batch_tokens=batch_tokens)
    assert [reply.prompt_tokens for reply in found] == [reply.prompt_tokens for reply in expected]
    assert [reply.logprob for reply in found] == pytest.approx([reply.logprob for reply in expected], abs=0.02)
    assert max(reply.logprob for reply in expected) - min(reply.logprob for reply in expected) > 0.5


def test_a_sampled_reply_follows_its_seed(tiny):
    def sampled(seed):
        return answers(tiny.file, [new_request("Go on.", CLOCK, Decoding(max_tokens=6, temperature=1.0), seed)])[0].text

    assert sampled(0) == sampled(0) != sampled(1)


def test_a_real_model_answers_and_stops(real):
    asked = [new_request(f"Name the capital of {land}.", CLOCK, Decoding()) for land in ("France", "Spain")]
    france, spain = answers(real, asked)
    assert ("Paris" in france.text, "Madrid" in spain.text, france.outcome) == (True, True, "answered")


@pytest.fixture
def run(bench, tmp_path):
    small = ("--split", "fictional_record", "--limit", 1, "--max-tokens", 12, "--engine-arg", "n_threads=1")
    return lambda model, *more: bench("--model", model, "--out", tmp_path / "run", *small, *more)


def test_a_file_runs_swap_and_likelihood_under_its_label(run, real, tmp_path):
    result = run(real, "--study", "swap", "--study", "likelihood")
    assert (result.status, "(greedy, Q8_0)" in result.out) == (0, True)
    results = colldate_bench.read_results(tmp_path / "run")
    assert results.complete
    assert {record["study"] for record in results.records()} == {"swap", "likelihood"}


def test_other_weights_under_the_same_name_are_refused(run, tiny, tmp_path):
    path = write_gguf(tiny.model, tiny.tokenizer, tmp_path / "model.gguf", "Q8_0")
    assert run(path).status == 0
    write_gguf(tiny.model, tiny.tokenizer, path, "Q4_0")
    assert "weights 'files-" in run(path).err


def test_a_file_without_a_template_is_asked_as_a_base_model(run, tiny, tmp_path):
    assert run(write_gguf(tiny.model, tiny.tokenizer, tmp_path / "base.gguf", has_template=False)).status == 0
    assert "completion_form" in json.loads((tmp_path / "run/run.json").read_text())["observed"]["notes"]


@pytest.mark.parametrize("kept", [0, 100, -1000])
def test_a_file_that_is_cut_short_is_refused(run, tiny, tmp_path, kept):
    (tmp_path / "half.gguf").write_bytes(tiny.file.read_bytes()[:kept])
    result = run(tmp_path / "half.gguf")
    assert (result.status, "Cannot load" in result.err, "no reason" in result.err) == (2, True, False)


@pytest.mark.parametrize("flags", [("--quantize", "int8"), ("--dtype", "float32"), ("--engine", "transformers")])
def test_flags_that_a_file_would_ignore_are_refused(run, tmp_path, flags):
    result = run(tmp_path / "model.gguf", *flags)
    assert (result.status, "GGUF" in result.err) == (2, True)


@pytest.fixture
def hub(monkeypatch):
    """What the Hub lists for a repository. Nothing is downloaded."""
    gigabytes = {"m-Q4_K_M.gguf": 5, "m-Q8_0.gguf": 9, "mmproj-f16.gguf": 1, "README.md": 0}
    gigabytes |= {"f16/m-f16-00001-of-00002.gguf": 8, "f16/m-f16-00002-of-00002.gguf": 8}
    listed = [SimpleNamespace(rfilename=name, size=size * 10**9) for name, size in gigabytes.items()]
    monkeypatch.setattr(huggingface_hub, "model_info", lambda *_, **__: SimpleNamespace(sha=COMMIT, siblings=listed))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: pytest.fail("A download began."))


@pytest.mark.parametrize(
    ("name", "parts"), [("lab/m-GGUF:q8_0", 1), ("lab/m-GGUF/m-Q8_0.gguf", 1), ("lab/m-GGUF:F16", 2)]
)
def test_a_hub_name_picks_one_file_at_its_commit(hub, name, parts):
    file, _ = files.find_gguf(EngineSettings(model=name))
    assert (len(file.parts), file.size) == (parts, 16e9 if parts == 2 else 9e9)
    setup = open_model(name, None, CLOCK).setup
    assert (setup.engine, setup.weights) == ("llama.cpp", COMMIT)


@pytest.mark.parametrize("name", ["lab/m-GGUF", "lab/m-GGUF:Q2_K"])
def test_a_quantisation_is_never_picked_for_the_user(hub, name):
    with pytest.raises(InputError, match=r"lab/m-GGUF/m-Q4_K_M.gguf \(5.0 GB\)") as refusal:
        open_model(name, None, CLOCK)
    assert "mmproj" not in str(refusal.value)


def test_a_file_that_cannot_fit_is_refused_before_its_download(run, hub, llama_cpp, monkeypatch):
    monkeypatch.setattr(memory, "main_memory", lambda: 8 * 10**9)
    result = run("lab/m-GGUF:Q8_0", "--device", "cpu")
    assert (result.status, "--model lab/m-GGUF/m-Q4_K_M.gguf would fit" in result.err) == (2, True)
