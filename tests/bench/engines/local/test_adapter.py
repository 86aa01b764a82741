import json
import shutil
from contextlib import nullcontext

import peft
import pytest
import torch
import transformers

from colldate_bench.engines.local.adapter import fetch_adapter, resolve_adapter
from colldate_bench.engines.local.checkpoint import Checkpoint
from colldate_bench.engines.local.transformers_engine import TransformersEngine
from colldate_bench.engines.protocol import Decoding, new_request
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.runs.folder import read_run
from colldate_builder.errors import InputError
from scripted_models import TINY_MODEL
from spoiled_checkpoints import edit_json, edit_weights
from tiny_checkpoints import write_adapter, write_checkpoint

QUESTION = "Name the capital of France."


def load(model):
    return transformers.AutoModelForCausalLM.from_pretrained(model, dtype="float32")


def answers(model, adapter=None):
    """A reply, and the likelihood of another."""
    engine = TransformersEngine(EngineSettings(model=str(model), adapter=adapter, device="cpu"), None)
    asked = [new_request(QUESTION, "2020-03-04", Decoding(max_tokens=8), continuation=text) for text in (None, "Paris")]
    written, scored = engine.answer(asked)
    return written.text, scored.logprob


def test_a_lora_changes_a_real_models_replies_and_equals_its_merged_checkpoint(tmp_path):
    write_adapter(load(TINY_MODEL), tmp_path / "lora", scale=4).merge_and_unload().save_pretrained(tmp_path / "merged")
    transformers.AutoTokenizer.from_pretrained(TINY_MODEL).save_pretrained(tmp_path / "merged")
    text, logprob = answers(TINY_MODEL, str(tmp_path / "lora"))
    assert answers(tmp_path / "merged") == (text, pytest.approx(logprob, abs=1e-3))
    assert answers(TINY_MODEL)[0] != text
    shutil.rmtree(tmp_path / "merged")  # Half a gigabyte, which pytest would keep.


@pytest.fixture
def model(tmp_path):
    return write_checkpoint("qwen2.5-7b", tmp_path / "model")


@pytest.fixture
def lora(model, tmp_path):
    write_adapter(load(model), tmp_path / "lora")
    return tmp_path / "lora"


@pytest.fixture
def local(bench, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = ("--engine", "transformers", "--split", "fictional_record", "--limit", 1, "--max-tokens", 2)
    return lambda *more: bench(*(() if "--model" in more else ("--model", model)), *flags, *more)


def test_each_fix_gets_its_own_folder_label_and_replies(local, lora, tmp_path):
    fixes = {"greedy": (), "greedy, adapter": ("--adapter", lora), "greedy, system prompt": ("--system", "Be brief.")}
    for label, flags in fixes.items():
        assert json.loads(local("--json", *flags).out)["mode"].startswith(label)
    runs = [read_run(folder) for folder in (tmp_path / "runs").iterdir()]
    texts = {tuple(sorted(reply.text for reply in run.replies.values())) for run in runs}
    assert len(texts) == len(fixes)


def test_a_folder_refuses_no_adapter_or_one_that_was_trained_further(local, model, lora):
    assert local("--adapter", lora, "--out", "run").status == 0
    assert local("--out", "run").status == 2
    write_adapter(load(model), lora, seed=1)
    result = local("--adapter", lora, "--out", "run")
    assert result.status == 2
    assert "adapter_weights 'files-" in result.err


def edit_config(lora, **changes):
    edit_json(lora / "adapter_config.json", **changes)


def diverge(lora):
    edit_weights(lora, lambda weights: {key: each / 0 for key, each in weights.items()}, "adapter_model.safetensors")


def for_another_model(lora, **sizes):
    config = transformers.AutoConfig.from_pretrained(lora.parent / "model")
    config.update(sizes)
    write_adapter(transformers.AutoModelForCausalLM.from_config(config), lora)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda lora: (lora / "adapter_config.json").unlink(), "has no adapter_config.json"),
        (lambda lora: (lora / "adapter_config.json").write_text("{"), "is damaged"),
        (lambda lora: (lora / "adapter_model.safetensors").unlink(), "has no adapter_model.safetensors"),
        (lambda lora: (lora / "adapter_model.safetensors").write_text("cut"), "Cannot load the adapter"),
        (diverge, "has diverged"),
        (lambda lora: edit_config(lora, peft_type="PREFIX_TUNING"), "takes a LoRA"),
        (lambda lora: for_another_model(lora, hidden_size=64), "Is it for this model?"),
        (lambda lora: for_another_model(lora, num_hidden_layers=1), "Is it for this model?"),
        (
            lambda lora: for_another_model(lora, num_hidden_layers=3, layer_types=["full_attention"] * 3),
            "Is it for this model?",
        ),
    ],
)
def test_a_bad_adapter_is_named_and_never_ignored(local, lora, spoil, words):
    spoil(lora)
    result = local("--adapter", lora)
    assert result.status == 2
    assert words in result.err


def test_an_adapter_given_as_the_model_is_explained(local, lora):
    assert "Give it as --adapter" in local("--model", lora).err


def test_a_server_takes_no_adapter(ask, lora):
    assert "needs a local engine" in ask("--adapter", lora).err


def likelihood_by_peft(base, lora, tokenizer):
    """Of "Paris", as the adapter's owner would get it."""
    prompt = tokenizer.apply_chat_template([{"role": "user", "content": QUESTION}], add_generation_prompt=True)
    prompt, reply = prompt["input_ids"], tokenizer.encode("Paris")
    tuned = peft.PeftModel.from_pretrained(base, lora)
    loss = tuned(torch.tensor([prompt + reply]), labels=torch.tensor([[-100] * len(prompt) + reply])).loss
    return pytest.approx(-loss.item() * len(reply), abs=2e-3)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "options",
    [
        {"target_modules": ["embed_tokens"]},
        {"target_modules": ["lm_head"]},
        {"target_modules": ["embed_tokens", "lm_head"]},
        {"target_modules": ["embed_tokens"], "ensure_weight_tying": True},
        {"modules_to_save": ["embed_tokens"]},
        {"trainable_token_indices": [1, 2]},
    ],
    ids=str,
)
def test_an_adapter_on_tied_embeddings_gives_what_peft_gives_unmerged(tmp_path, options):
    model = write_checkpoint("qwen2.5-7b", tmp_path / "model", tie_word_embeddings=True)
    write_adapter(load(model), tmp_path / "lora", **options)
    expected = likelihood_by_peft(load(model), tmp_path / "lora", transformers.AutoTokenizer.from_pretrained(model))
    assert answers(model, str(tmp_path / "lora"))[1] == expected


def test_in_half_precision_a_small_update_is_not_rounded_away(model, tmp_path):
    write_adapter(load(model), tmp_path / "lora", scale=0.001)
    engine = TransformersEngine(
        EngineSettings(model=str(model), adapter=str(tmp_path / "lora"), dtype="bfloat16"), None
    )
    assert len(list(engine.answer([new_request(QUESTION, "2020-03-04", Decoding(max_tokens=2))]))) == 1
    assert any("lora_A" in name for name, _ in engine._model.named_parameters())


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_an_adapter_brings_its_own_tokens_template_and_end_of_turn(model, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    tokenizer.add_tokens([*(f"<unused {number}>" for number in range(1100)), "<|done|>"], special_tokens=True)
    tokenizer.chat_template = "{% for m in messages %}{{ m.role }}: {{ m.content }}<|done|>{% endfor %}"
    tokenizer.save_pretrained(tmp_path / "lora")

    def grown():
        base = load(model)
        base.resize_token_embeddings(len(tokenizer), mean_resizing=False)
        return base

    write_adapter(grown(), tmp_path / "lora", modules_to_save=["embed_tokens", "lm_head"])
    assert answers(model, str(tmp_path / "lora"))[1] == likelihood_by_peft(grown(), tmp_path / "lora", tokenizer)
    settings = EngineSettings(model=str(model), adapter=str(tmp_path / "lora"))
    assert len(tokenizer) - 1 in Checkpoint(settings, None).stop_ids


def test_an_adapters_template_alone_is_used_and_is_part_of_its_identity(model, lora):
    before = resolve_adapter(str(lora))
    (lora / "optimizer.pt").write_text("state")
    assert resolve_adapter(str(lora)) == before
    (lora / "chat_template.jinja").write_text("Q: {{ messages[0].content }}")
    assert resolve_adapter(str(lora)) != before
    template = Checkpoint(EngineSettings(model=str(model), adapter=str(lora)), None).template
    assert template.render("hi", "2020-03-04", Decoding()) == "Q: hi"


def test_an_adapter_is_not_applied_again_to_the_model_that_it_is_merged_into(local, model, lora, tmp_path):
    merged = shutil.copytree(model, tmp_path / "merged")
    assert local("--model", merged, "--adapter", lora, "--out", "copy").status == 0
    peft.PeftModel.from_pretrained(load(model), lora).merge_and_unload().save_pretrained(merged)
    result = local("--model", merged, "--adapter", lora)
    assert result.status == 2
    assert f"was trained on {model}" in result.err


@pytest.mark.parametrize(
    ("trained_on", "given", "fits"),
    [
        ("lab/Model-7B", "lab/model-7b", True),
        ("lab/Model-7B", "mirror/Model-7B", True),
        ("/elsewhere/models--lab--Model-7B/snapshots/abc", "lab/Model-7B", True),
        ("lab/Model-7B", "lab/Model-7B-Instruct", False),
        ("lab/Model-7B-Instruct", "lab/Model-7B", False),
    ],
)
def test_an_adapter_names_its_model(lora, caplog, trained_on, given, fits):
    edit_config(lora, base_model_name_or_path=trained_on)
    with nullcontext() if fits else pytest.raises(InputError, match="was trained on"):
        fetch_adapter(str(lora), given)
    assert "Make sure" not in caplog.text
