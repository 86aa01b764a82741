"""Ways in which a trainer's output goes wrong, each with the words that must name it. Both local engines get them."""

import json

import safetensors.torch
import torch
import transformers

KEYS = "model.layers.1.self_attn.k_proj.weight"  # vLLM fuses it with its neighbours, and so does not miss it.


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def edit_weights(folder, change, name="model.safetensors"):
    weights = {key: tensor.clone() for key, tensor in safetensors.torch.load_file(folder / name).items()}
    safetensors.torch.save_file(change(weights), folder / name, metadata={"format": "pt"})


def always_write(model, token):
    """Makes `token` the model's choice at every step."""

    def change(weights):
        weights["model.embed_tokens.weight"][:, 0] = 100
        weights["lm_head.weight"][token, 0] = 100
        return weights

    edit_weights(model, change)


def _weights(change):
    return lambda folder: edit_weights(folder, change)


def _wrapped(prefix):
    return _weights(lambda weights: {prefix + name: tensor for name, tensor in weights.items()})


def _without(lost):
    return _weights(lambda weights: {name: tensor for name, tensor in weights.items() if name != lost})


def _cut_short(folder):
    path = folder / "model.safetensors"
    path.write_bytes(path.read_bytes()[:100_000])


def _save_again_in_shards(folder):
    single = (folder / "model.safetensors").read_bytes()
    transformers.AutoModelForCausalLM.from_pretrained(folder).save_pretrained(folder, max_shard_size="400KB")
    (folder / "model.safetensors").write_bytes(single)


def _lose_a_shard(folder):
    _save_again_in_shards(folder)
    (folder / "model.safetensors").unlink()
    max(folder.glob("model-*.safetensors")).unlink()


def _make_a_reward_model(folder):
    edit_json(folder / "config.json", architectures=["Qwen2ForSequenceClassification"], tie_word_embeddings=True)
    edit_weights(folder, lambda weights: weights | {"score.weight": weights.pop("lm_head.weight")[:1]})


def _lose_the_vocabulary(folder):
    for name in ("tokenizer.json", "vocab.json", "merges.txt"):
        (folder / name).unlink()


def _add_a_token_without_a_row(folder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokenizer.add_tokens([*(f"<unused {number}>" for number in range(1100)), "<|turn|>"])
    tokenizer.chat_template = "<|turn|>" + tokenizer.chat_template
    tokenizer.save_pretrained(folder)


def _leave_an_adapter_beside_it(folder):
    (folder / "adapter_config.json").write_text('{"peft_type": "LORA"}')


def _lose_a_layer_in_the_config(folder):
    edit_json(folder / "config.json", num_hidden_layers=1, layer_types=["full_attention"])


FAULTS = {
    "distributed": (_wrapped("module."), "a wrapper's prefix, 'module.'"),
    "compiled": (_wrapped("_orig_mod."), "a wrapper's prefix, '_orig_mod.'"),
    "a tensor missing": (_without(KEYS), f"lack {KEYS}"),
    "no output layer": (_without("lm_head.weight"), "lack lm_head.weight"),
    "never gathered": (_weights(lambda weights: weights | {KEYS: torch.empty(0)}), f"another shape to {KEYS}"),
    "a layer too many": (_lose_a_layer_in_the_config, "no place for model.layers.1."),
    "half written": (_cut_short, "Cannot load"),
    "a shard missing": (_lose_a_shard, "model-0000"),
    "saved twice": (_save_again_in_shards, "two saves"),
    "a reward model": (_make_a_reward_model, "writes no replies"),
    "diverged": (_weights(lambda weights: weights | {KEYS: weights[KEYS] * torch.nan}), "not numbers"),
    "all zeros": (_weights(lambda weights: {name: tensor * 0 for name, tensor in weights.items()}), "cannot compute"),
    "no vocabulary": (_lose_the_vocabulary, "has no vocabulary file"),
    "a token without a row": (_add_a_token_without_a_row, "'<|turn|>'"),
    "perhaps merged": (_leave_an_adapter_beside_it, "may or may not be merged"),
}
