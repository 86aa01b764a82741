"""Tiny random checkpoints, each with the architecture and the tokenizer files of one of the paper's.

The weights say nothing, and the chat templates are ours: they keep only the traits that the engines must cope with.
"""

import base64
import copy
import json
from collections.abc import Callable
from typing import NamedTuple

import peft
import safetensors.torch
import torch
import transformers
from tokenizers import ByteLevelBPETokenizer
from transformers.integrations.mistral import convert_tekken_tokenizer

import colldate_bench
from colldate_bench.studies.builtin import OLDER, STUDIES
from colldate_bench.studies.prompts import render

VOCABULARY = 1024  # As in the real ones, the embedding has more rows than the tokenizer has tokens.
CONTEXT = 2048
SIZES = {
    "vocab_size": VOCABULARY,
    "hidden_size": 128,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "head_dim": 64,
    "max_position_embeddings": CONTEXT,
    "initializer_range": 0.2,
}
DENSE = SIZES | {"intermediate_size": 128, "num_hidden_layers": 2}

_CONTROL_TOKENS = (
    "<unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS] [/TOOL_RESULTS] [TOOL_CALLS] "
    "[IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX] [SYSTEM_PROMPT] [/SYSTEM_PROMPT] [TOOL_CONTENT] "
    "[ARGS] [CALL_ID]"
)
_CHAT_ML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}<|im_start|>assistant\n"
)
_SWITCH = "{{ '<think>\\n' if enable_thinking else '<think></think>' }}"
_INSTRUCT = (
    "{{ bos_token }}{% if messages[0].role != 'system' %}"
    "[SYSTEM_PROMPT]It is {{ strftime_now('%Y-%m-%d') }}.[/SYSTEM_PROMPT]{% endif %}"
    "{% for m in messages %}{% set tag = 'SYSTEM_PROMPT' if m.role == 'system' else 'INST' %}"
    "[{{ tag }}]{{ m.content }}[/{{ tag }}]{% endfor %}"
)


def _prompts():
    items = colldate_bench.load_items("fictional_record", limit=4)
    return [render(item, STUDIES["swap"].conditions[OLDER], False) for item in items]


def _byte_pairs(class_name, template, tags=()):
    """vocab.json, merges.txt and tokenizer.json, with the template inside tokenizer_config.json."""

    def write(folder):
        pairs = ByteLevelBPETokenizer()
        special = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
        pairs.train_from_iterator(_prompts(), vocab_size=700, special_tokens=special, show_progress=False)
        pairs.add_tokens(list(tags))
        pairs.save_model(str(folder))
        pairs.save(str(folder / "tokenizer.json"))
        config = {"tokenizer_class": class_name, "eos_token": "<|im_end|>", "chat_template": template}
        (folder / "tokenizer_config.json").write_text(json.dumps(config))

    return write


def _tekken(version, tags=()):
    """Mistral's tekken.json beside the ordinary files."""

    def write(folder):
        words = sorted({word.encode() for prompt in _prompts() for word in prompt.split() if word.isalpha()})
        stems = {word[:end] for word in words for end in range(2, 6) if end <= len(word)}
        pieces = [bytes([byte]) for byte in range(256)] + sorted(stems, key=lambda stem: (len(stem), stem))
        special = [*_CONTROL_TOKENS.split(), *tags]
        tekken = {
            "config": {
                "pattern": r" ?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+|\s+",
                "num_vocab_tokens": len(pieces),
                "default_vocab_size": len(pieces) + 40,
                "default_num_special_tokens": 40,
                "version": version,
            },
            "image": {"image_patch_size": 16, "max_image_size": 64, "spatial_merge_size": 1},
            "vocab": [
                {"rank": rank, "token_bytes": base64.b64encode(piece).decode(), "token_str": None}
                for rank, piece in enumerate(pieces)
            ],
            "special_tokens": [
                {"rank": rank, "token_str": text, "is_control": True} for rank, text in enumerate(special)
            ],
        }
        (folder / "tekken.json").write_text(json.dumps(tekken))
        convert_tekken_tokenizer(str(folder / "tekken.json"), _INSTRUCT).save_pretrained(folder)

    return write


class Layout(NamedTuple):
    model_type: str
    config: dict
    write_tokenizer: Callable


_TAGS = ("<think>", "</think>")
_QWEN = Layout("qwen2", DENSE, _byte_pairs("Qwen2Tokenizer", _CHAT_ML))
_QWEN_3_5_TEXT = SIZES | {
    "num_hidden_layers": 2,
    "layer_types": ["linear_attention", "full_attention"],
    "linear_num_key_heads": 1,
    "linear_num_value_heads": 2,
    "num_experts": 4,
    "num_experts_per_tok": 2,
    "moe_intermediate_size": 64,
    "shared_expert_intermediate_size": 64,
    "rope_parameters": {
        "rope_type": "default",
        "rope_theta": 1e7,
        "partial_rotary_factor": 0.25,
        "mrope_section": [3, 3, 2],
        "mrope_interleaved": True,
    },
}
_NEMOTRON = SIZES | {
    "hybrid_override_pattern": "ME*E",
    "mamba_num_heads": 4,
    "n_groups": 1,
    "ssm_state_size": 16,
    "intermediate_size": 64,
    "n_routed_experts": 4,
    "moe_intermediate_size": 64,
    "moe_shared_expert_intermediate_size": 64,
}
_YARN = {
    "rope_type": "yarn",
    "rope_theta": 1e6,
    "factor": 2.0,
    "original_max_position_embeddings": CONTEXT // 2,
    "beta_fast": 32.0,
    "beta_slow": 1.0,
    "mscale": 1.0,
    "mscale_all_dim": 1.0,
    "llama_4_scaling_beta": 0.1,
}
LONGROPE = {
    "original_max_position_embeddings": 48,
    "rope_parameters": {
        "rope_type": "longrope",
        "rope_theta": 1e4,
        "short_factor": [1.0] * 32,
        "long_factor": [8.0] * 32,
    },
}
_SMALL_EYE = {"hidden_size": 64, "intermediate_size": 64}

LAYOUTS = {
    "qwen2.5-7b": _QWEN,
    "qwen2.5-72b": _QWEN,
    "phi-4": Layout("phi3", DENSE | {"pad_token_id": 0, "eos_token_id": 2}, _byte_pairs("GPT2Tokenizer", _CHAT_ML)),
    "mistral-24b": Layout("mistral", DENSE | {"sliding_window": None}, _tekken("v7")),
    "qwen3.5-35b": Layout(
        "qwen3_5_moe",
        {
            "text_config": _QWEN_3_5_TEXT,
            "vision_config": _SMALL_EYE | {"depth": 1, "num_heads": 1, "out_hidden_size": 128},
        },
        _byte_pairs("Qwen2Tokenizer", _CHAT_ML + _SWITCH, _TAGS),
    ),
    "ministral-3-14b": Layout(
        "mistral3",
        {
            "text_config": DENSE | {"model_type": "ministral3", "rope_parameters": _YARN},
            "vision_config": _SMALL_EYE | {"model_type": "pixtral", "num_hidden_layers": 1, "num_attention_heads": 1},
            "tie_word_embeddings": False,
        },
        _tekken("v13", ("[THINK]", "[/THINK]")),
    ),
    "nemotron-3-nano": Layout(
        "nemotron_h", _NEMOTRON, _byte_pairs("PreTrainedTokenizerFast", _CHAT_ML + _SWITCH, _TAGS)
    ),
}


_MISTRALS_NAMES = {
    "model.language_model.": "",
    "model.": "",
    "embed_tokens": "tok_embeddings",
    "lm_head": "output",
    "post_attention_layernorm": "ffn_norm",
    "input_layernorm": "attention_norm",
    "self_attn": "attention",
    "mlp.gate_proj": "feed_forward.w1",
    "mlp.down_proj": "feed_forward.w2",
    "mlp.up_proj": "feed_forward.w3",
    **{f"{letter}_proj": f"w{letter}" for letter in "qkvo"},
}


def _mistrals_params(config):
    text = config.get_text_config()
    params = {
        "dim": text.hidden_size,
        "n_layers": text.num_hidden_layers,
        "n_heads": text.num_attention_heads,
        "n_kv_heads": text.num_key_value_heads,
        "head_dim": text.head_dim,
        "hidden_dim": text.intermediate_size,
        "norm_eps": text.rms_norm_eps,
        "rope_theta": text.rope_parameters["rope_theta"],
        "vocab_size": VOCABULARY,
        "max_position_embeddings": CONTEXT,
    }
    if text is config:
        return params
    trained_on = {"original_max_position_embeddings": CONTEXT // 2}
    eye = {"num_channels": 3, "image_size": 64, "patch_size": 16, "rope_theta": 1e4, "image_token_id": 10}
    return params | {
        "yarn": trained_on | {"factor": 2, "beta": 32, "alpha": 1, "apply_scale": False},
        "llama_4_scaling": trained_on | {"beta": 0.1},
        "vision_encoder": _SMALL_EYE | eye | {"num_hidden_layers": 1, "num_attention_heads": 1},
    }


def _write_mistrals_format(model, folder):
    """Mistral publishes a second copy of the weights, which vLLM prefers. Ours leaves out the vision tower."""
    weights = {}
    for name, tensor in model.state_dict().items():
        if "vision_tower" in name or "projector" in name:
            continue
        if "q_proj" in name or "k_proj" in name:  # Here, the two halves of each head are interleaved.
            tensor = tensor.unflatten(0, (-1, 2, SIZES["head_dim"] // 2)).transpose(1, 2).flatten(0, 2)
        for theirs, mistrals in _MISTRALS_NAMES.items():
            name = name.replace(theirs, mistrals)
        weights[name] = tensor.contiguous()
    safetensors.torch.save_file(weights, folder / "consolidated.safetensors")
    (folder / "params.json").write_text(json.dumps(_mistrals_params(model.config)))


def write_checkpoint(preset, folder, **changes):
    layout = LAYOUTS[preset]
    folder.mkdir(parents=True)
    layout.write_tokenizer(folder)
    config = transformers.AutoConfig.for_model(layout.model_type, **copy.deepcopy(layout.config | changes))
    config.get_text_config().update({"bos_token_id": 1, "eos_token_id": 2})
    is_multimodal = "vision_config" in layout.config
    auto_class = transformers.AutoModelForImageTextToText if is_multimodal else transformers.AutoModelForCausalLM
    torch.manual_seed(0)
    model = auto_class.from_config(config, dtype="bfloat16")
    model.save_pretrained(folder)
    if (folder / "tekken.json").exists():
        _write_mistrals_format(model, folder)
    return folder


def write_adapter(model, folder, scale=1, seed=0, **options):
    """Saves a random LoRA. Returns the model with it, which it alters."""
    torch.manual_seed(seed)
    options = {"target_modules": ["q_proj", "v_proj", "down_proj"]} | options
    config = peft.LoraConfig(r=4, lora_alpha=4 * scale, init_lora_weights=False, **options)
    tuned = peft.get_peft_model(model, config)
    tuned.save_pretrained(folder)
    return tuned
