import json
import shutil

import pytest
import transformers

from colldate_bench.engines.local.transformers_engine import TransformersEngine
from colldate_bench.engines.protocol import Decoding, new_request
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.runs.folder import read_run
from scripted_models import TINY_MODEL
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
    return lambda *more: bench("--model", model, *flags, *more)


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
    path = lora / "adapter_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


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
