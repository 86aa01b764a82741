import importlib.util
import json
import shutil
import subprocess
import sys
from importlib.machinery import ModuleSpec

import httpx2
import huggingface_hub
import pytest
import torch
import transformers

import colldate_bench
from colldate_bench.engines.local import torch_decoder, transformers_engine
from colldate_bench.engines.local.chat_template import Job
from colldate_bench.engines.local.checkpoint import resolve_weights
from colldate_bench.engines.local.transformers_engine import TransformersEngine, run_jobs
from colldate_bench.engines.protocol import Decoding, new_request
from colldate_bench.engines.registry import choose_engine
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.runs.reply_log import read_replies
from colldate_bench.studies.builtin import OLDER, STUDIES
from colldate_bench.studies.prompts import render
from scripted_models import TINY_MODEL

CLOCK = "2020-03-04"
SETTINGS = EngineSettings(model=TINY_MODEL, engine="transformers", device="cpu")
QUESTIONS = ["Name the capital of France.", "Name the capital of Spain.", "Name the capital of France, briefly."]


def requests(prompts=QUESTIONS, seed=0, **decoding):
    return [new_request(prompt, CLOCK, Decoding(**{"max_tokens": 8} | decoding), seed) for prompt in prompts]


def texts(engine, asked):
    replies = {reply.key: reply.text for reply in engine.answer(asked)}
    return [replies[request.key] for request in asked]


@pytest.fixture(scope="module")
def engine():
    return TransformersEngine(SETTINGS, resolve_weights(SETTINGS))


@pytest.fixture(scope="module")
def stock():
    return transformers.AutoModelForCausalLM.from_pretrained(TINY_MODEL, dtype="float32")


@pytest.fixture
def tokenizer():
    return transformers.AutoTokenizer.from_pretrained(TINY_MODEL)


def chat_ids(tokenizer, prompt):
    return tokenizer.apply_chat_template([{"role": "user", "content": prompt}], add_generation_prompt=True)["input_ids"]


def test_replies_to_real_pairs_equal_stock_generate(engine, stock, tokenizer):
    (item,) = colldate_bench.load_items(limit=1)
    prompts = [render(item, STUDIES["swap"].conditions[OLDER], order) for order in (False, True)] + QUESTIONS
    expected = []
    for ids in (chat_ids(tokenizer, prompt) for prompt in prompts):
        output = stock.generate(torch.tensor([ids]), max_new_tokens=8, do_sample=False)[0, len(ids) :]
        expected.append(tokenizer.decode(output, skip_special_tokens=True))
    assert texts(engine, requests(prompts)) == expected


def test_likelihoods_equal_a_plain_forward_pass(engine, stock, tokenizer):
    answers = ["Paris, of course", "Paris", "Lyon-sur-Mer"]
    asked = [new_request(QUESTIONS[0], CLOCK, Decoding(), continuation=answer) for answer in answers]
    found = {reply.text: reply.logprob for reply in engine.answer(asked)}
    for answer in answers:
        prompt, reply = chat_ids(tokenizer, QUESTIONS[0]), tokenizer.encode(answer)
        loss = stock(torch.tensor([prompt + reply]), labels=torch.tensor([[-100] * len(prompt) + reply])).loss
        assert found[answer] == pytest.approx(-loss.item() * len(reply), abs=2e-3)


def test_running_out_of_memory_shrinks_the_batch(engine, monkeypatch, caplog):
    expected = texts(engine, requests())

    def small_memory(model, jobs, stop_ids, budget, sharing):
        if budget > 60:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return run_jobs(model, jobs, stop_ids, budget, sharing)

    monkeypatch.setattr(transformers_engine, "run_jobs", small_memory)
    monkeypatch.setattr(engine, "_budget", engine._budget)
    assert texts(engine, requests()) == expected
    assert "out of memory" in caplog.text


def tiny_model(kind, **more):
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 4, "num_attention_heads": 4}
    sizes |= {"num_key_value_heads": 2, "vocab_size": 64, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    experts = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16} if kind == "qwen3_moe" else {}
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, initializer_range=0.3, **sizes | experts | more)
    return transformers.AutoModelForCausalLM.from_config(config).eval()


def tree_of_jobs(continuation=()):
    stem = torch.randint(3, 64, (1100,), generator=torch.Generator().manual_seed(0)).tolist()
    prompts = sorted([stem, stem[:150], stem[:150], [*stem[:150], 5, 6], [*stem[:20], 9, *stem[:200]], [7], [7, 8, 9]])
    return [
        Job(request, ids, list(continuation), 6, "") for request, ids in zip(requests("abcdefg"), prompts, strict=True)
    ]


def outcomes(model, jobs, sharing, budget=10_000):
    finished = run_jobs(model, jobs, {2}, budget, sharing)
    return {job.request.key: ids or logprob for job, ids, logprob in finished}


@pytest.mark.parametrize("kind", torch_decoder.ARCHITECTURES)
@torch.inference_mode()
def test_the_token_tree_equals_plain_batches(kind):
    model, jobs, scored = tiny_model(kind), tree_of_jobs(), tree_of_jobs([4, 5])
    assert torch_decoder.can_share(model.config, jobs)
    assert outcomes(model, jobs, sharing=True) == outcomes(model, jobs, sharing=False)
    assert outcomes(model, scored, sharing=True) == pytest.approx(outcomes(model, scored, sharing=False), abs=1e-3)


@pytest.mark.parametrize("budget", [1, 1150, 1300])
def test_slots_that_are_used_again_change_no_reply(budget):
    model, jobs = tiny_model("llama"), tree_of_jobs()
    assert outcomes(model, jobs, sharing=True, budget=budget) == outcomes(model, jobs, sharing=False)


@pytest.mark.parametrize(("kind", "more"), [("mistral", {"sliding_window": 16}), ("gemma2", {"head_dim": 8})])
@torch.inference_mode()
def test_other_architectures_fall_back_to_plain_batches(kind, more):
    model, jobs = tiny_model(kind, **more), tree_of_jobs()
    assert not torch_decoder.can_share(model.config, jobs)
    for job, ids, _ in run_jobs(model, jobs, {2}, 10_000, sharing=False):
        assert ids == model.generate(torch.tensor([job.ids]), max_new_tokens=6)[0, len(job.ids) :].tolist()


@pytest.fixture
def checkpoint(tmp_path, tokenizer):
    """A folder with a tiny random model, whose own settings ask for a repetition penalty."""
    model = tiny_model("llama", vocab_size=len(tokenizer), max_position_embeddings=400)
    model.generation_config.update(do_sample=True, temperature=0.7, top_k=20, repetition_penalty=5.0)
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "model")
    return tmp_path / "model"


@pytest.fixture
def local(bench, checkpoint, tmp_path):
    options = ("--engine", "transformers", "--split", "fictional_record", "--limit", 1, "--max-tokens", 32, "--json")
    return lambda *more: bench("--model", checkpoint, "--out", tmp_path / "run", *options, *more)


def test_the_checkpoints_own_penalty_never_applies(local, tmp_path):
    local()
    local("--no-share-prefixes", "--out", tmp_path / "plain")
    shared, plain = (
        sorted((tmp_path / name / "responses.jsonl").read_bytes().splitlines()) for name in ("run", "plain")
    )
    assert (len(shared), shared) == (13, plain)


def test_sampling_follows_the_checkpoints_recommendation(local, tmp_path):
    local("--sampled", "--max-tokens", 2)
    setup = json.loads((tmp_path / "run/run.json").read_text())["setup"]
    assert (setup["decoding"]["temperature"], setup["decoding"]["top_k"], setup["seeds"]) == (0.7, 20, [0, 1])


def test_new_weights_under_the_same_name_are_refused(local, checkpoint):
    local()
    weights = checkpoint / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + b"\0\0\0\1")
    result = local()
    assert (result.status, "weights 'files-" in result.err) == (2, True)


def test_a_context_that_fits_no_prompt_is_named_before_any_weights_load(local, checkpoint):
    (checkpoint / "model.safetensors").unlink()
    config = checkpoint / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"max_position_embeddings": 40}))
    result = local()
    assert result.status == 2
    assert f"{colldate_bench.load_items('fictional_record', limit=1)[0].title} (fictional_record, " in result.err


def test_an_over_long_prompt_fails_alone(local, tmp_path):
    result = local("--split", "paired_revision", "--max-tokens", 2)
    replies = read_replies(tmp_path / "run").values()
    assert result.status == 1
    assert f"{colldate_bench.load_items(limit=1)[0].title} (paired_revision, " in result.err
    assert sum(reply.outcome != "failed" for reply in replies) >= 13
    assert all(reply.is_too_long for reply in replies if reply.outcome == "failed")


def test_a_finished_run_loads_no_model(local, checkpoint, tmp_path):
    local()
    arguments = ["--model", checkpoint, "--engine", "transformers", "--split", "fictional_record", "--limit", "1"]
    arguments += ["--max-tokens", "32"]
    program = "import sys, colldate_bench.cli as c; sys.exit(c.main() or 'torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program, *arguments, "--out", tmp_path / "run"]).returncode == 0
    shutil.rmtree(tmp_path / "run")
    assert "by the model's tokenizer" in local("--dry-run").out


@pytest.mark.parametrize(
    ("fault", "words"), [("GatedRepoError", "Accept its terms"), ("RepositoryNotFoundError", "Check the name")]
)
def test_an_unknown_or_gated_model_gives_one_line(bench, monkeypatch, fault, words):
    def refuse(*_, **__):
        response = httpx2.Response(403, request=httpx2.Request("GET", "http://127.0.0.1"))
        raise getattr(huggingface_hub.errors, fault)("no", response=response)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    result = bench("--preset", "phi-4")
    assert (result.status, result.err.count("\n"), "microsoft/phi-4" in result.err, words in result.err) == (
        2,
        1,
        True,
        True,
    )


def test_auto_prefers_vllm_and_a_missing_extra_is_named(local, monkeypatch):
    specs = {"vllm": ModuleSpec("vllm", None)}  # A folder of that name, and no package.
    monkeypatch.setattr(importlib.util, "find_spec", specs.get)
    assert choose_engine(EngineSettings(model="m")) == "transformers"
    specs["vllm"].origin = "vllm/__init__.py"
    assert choose_engine(EngineSettings(model="m")) == "vllm"
    assert 'pip install ".[local]"' in local().err
