"""All that a trainer's output folder can be: each is scored as its owner would serve it, or refused."""

import json

import pytest
import torch
import transformers

from colldate_bench.engines.local.checkpoint import Checkpoint, resolve_weights
from colldate_bench.engines.local.transformers_engine import TransformersEngine
from colldate_bench.engines.protocol import Decoding, new_request
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.runs.reply_log import read_replies
from colldate_builder.errors import InputError
from spoiled_checkpoints import FAULTS, always_write, edit_json, edit_weights
from tiny_checkpoints import LAYOUTS, LONGROPE, write_checkpoint

CLOCK = "2020-03-04"
ONE_PAGE = ("--engine", "transformers", "--split", "fictional_record", "--limit", 1, "--max-tokens", 2)


@pytest.fixture
def model(tmp_path):
    return write_checkpoint("qwen2.5-7b", tmp_path / "model")


def replies(model, prompts=("Who runs the ferry?",), continuation=None, **settings):
    engine = TransformersEngine(EngineSettings(model=str(model), device="cpu", **settings), None)
    asked = [new_request(prompt, CLOCK, Decoding(max_tokens=6), continuation=continuation) for prompt in prompts]
    by_key = {reply.key: reply for reply in engine.answer(asked)}
    return [by_key[request.key] for request in asked]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_damaged_checkpoint_is_refused_with_its_cause(bench, model, tmp_path, fault):
    spoil, words = FAULTS[fault]
    spoil(model)
    result = bench("--model", model, *ONE_PAGE, "--out", tmp_path / "run")
    assert result.status == 2
    assert words in result.err
    assert not read_replies(tmp_path / "run")


def test_an_overflow_in_half_precision_is_refused_and_float32_is_offered(model):
    edit_weights(model, lambda weights: {name: tensor * 300 for name, tensor in weights.items()})
    with pytest.raises(InputError, match="dtype='float32'"):
        replies(model, dtype="float16")
    assert replies(model, dtype="float32")[0].text


def test_what_changes_no_reply_is_no_fault(model):
    expected = replies(model)
    edit_weights(model, lambda weights: weights | {"v_head.summary.weight": torch.ones(1, 128)})
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    tokenizer.add_tokens([f"<unused {number}>" for number in range(1100)])
    tokenizer.save_pretrained(model)
    assert replies(model)[0].output_tokens == expected[0].output_tokens


@pytest.mark.parametrize("share_prefixes", [True, False])
def test_a_reply_ends_at_the_templates_end_of_turn(model, share_prefixes):
    edit_json(model / "tokenizer_config.json", eos_token="<|endoftext|>")
    for name in ("config.json", "generation_config.json"):
        edit_json(model / name, eos_token_id=0)
    always_write(model, 2)
    (reply,) = replies(model, share_prefixes=share_prefixes)
    assert (reply.outcome, reply.output_tokens) == ("answered", 1)


def test_a_fingerprint_takes_the_files_that_decide_replies_and_no_others(model):
    def weights():
        return resolve_weights(EngineSettings(model=str(model)))

    before = weights()
    for name in ("optimizer.pt", "optimizer.bin", "training_args.bin", "trainer_state.json", "log.txt", "train.py"):
        (model / name).write_text("{}")
    (model / "runs.json").mkdir()
    assert weights() == before
    edit_json(model / "config.json", auto_map={})
    seen = {weights()}
    for name in ("chat_template.jinja", "generation_config.json", "merges.txt", "modeling_own.py"):
        (model / name).write_text("{}")
        seen.add(weights())
    assert len(seen) == 5


def test_a_subfolder_is_a_model_of_its_own(model):
    inner = write_checkpoint("phi-4", model / "checkpoint-9")
    edit_json(inner / "tokenizer_config.json", chat_template="Q: {{ messages[0].content }}")
    within = {"engine_args": {"subfolder": inner.name}}
    weights = resolve_weights(EngineSettings(model=str(model), **within))
    assert weights == resolve_weights(EngineSettings(model=str(inner)))
    assert replies(model, **within) == replies(inner)


def test_a_trainers_top_folder_points_to_a_checkpoint_in_it(model):
    with pytest.raises(InputError, match=f"such as {model}"):
        resolve_weights(EngineSettings(model=str(model.parent)))


@pytest.mark.parametrize("preset", LAYOUTS)
def test_a_sound_template_adds_no_stop_token_but_its_own(tmp_path, preset):
    checkpoint = Checkpoint(EngineSettings(model=str(write_checkpoint(preset, tmp_path / "model"))), None)
    assert 2 in checkpoint.stop_ids
    assert checkpoint.stop_ids <= checkpoint.template.tokenizer.added_tokens_decoder.keys()


def test_with_longrope_a_reply_does_not_depend_on_its_batch(tmp_path):
    model = write_checkpoint("phi-4", tmp_path / "model", **LONGROPE)
    prompts = ["Who?" + " the" * count for count in (0, 9, *range(20, 36, 2), 70, 90)]
    together = replies(model, prompts)
    lengths = [reply.prompt_tokens for reply in together]
    assert min(lengths) < 42 and any(42 < length <= 48 for length in lengths) and max(lengths) > 48
    assert together == replies(model, prompts, batch_tokens=1)


def test_a_base_model_completes_one_line_of_a_recorded_form(bench, model, tmp_path):
    edit_json(model / "tokenizer_config.json", chat_template=None)
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    always_write(model, tokenizer.encode("\n")[0])
    result = bench("--model", model, *ONE_PAGE, "--out", tmp_path / "run", "--json")
    assert json.loads(result.out)["mode"] == "greedy, base model"
    found = {(reply.text, reply.outcome, reply.output_tokens) for reply in read_replies(tmp_path / "run").values()}
    assert found == {("", "answered", 1)}
    notes = json.loads((tmp_path / "run/run.json").read_text())["observed"]["notes"]
    assert notes["completion_form"] == "{prompt}\nAnswer:"


@pytest.mark.parametrize("argument", ["tokenizer=other", "config=other", "load_format=dummy"])
def test_an_argument_that_would_load_another_model_is_refused(bench, model, argument):
    result = bench("--model", model, *ONE_PAGE, "--engine-arg", argument, "--dry-run")
    assert result.status == 2
    assert argument.partition("=")[0] in result.err
