"""What vLLM is started with, and what is refused before it starts because vLLM would serve it wrongly."""

import re
from collections.abc import Sequence
from typing import Any

from colldate_bench.engines.local.adapter import Adapter
from colldate_bench.engines.local.chat_template import Job
from colldate_bench.engines.local.checkpoint import Checkpoint
from colldate_bench.engines.settings import EngineSettings
from colldate_builder.errors import InputError, option

# A hybrid model needs a block of state for each sequence, and will not start without. vLLM asks for up to 1,024.
_HYBRID_SEQUENCES = 128
LORA_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)  # The only limits that vLLM accepts.
_LAYERS_LORA = re.compile(r".*\.layers\.(\d+)\..*\.lora_[AB]\.weight")
# With one of these, vLLM reads other files or another configuration than transformers would.
_OWN_LOADING = {"load_format", "config_format", "hf_overrides"}


def _dtype(checkpoint: Checkpoint) -> str:
    """Always named, so that the run can record it: vLLM's own choice could be read only from its internals."""
    import torch

    accelerator = torch.accelerator.current_accelerator()
    if accelerator is None or accelerator.type == "mps":  # A build for CPUs, most of which only emulate half precision.
        return "float32"
    return "float16" if checkpoint.config.dtype == torch.float16 else "bfloat16"


def _reply_tokens(checkpoint: Checkpoint, job: Job) -> int:
    template = checkpoint.template
    may_think = template.has_thinking_tags and not template.has_thinking_switch
    return job.request.decoding.thinking_cap if may_think else job.cap


def _context(checkpoint: Checkpoint, jobs: Sequence[Job]) -> int:
    """Just enough for the plan, which leaves the most memory for the prefix cache."""
    short_context = checkpoint.short_context
    # With `longrope`, vLLM scales every position by this limit, so one long prompt must not move it for the others.
    if short_context and all(_reply_tokens(checkpoint, job) < short_context for job in jobs):
        return short_context
    needed = max(len(job.ids) + _reply_tokens(checkpoint, job) for job in jobs) + 1
    return min(needed, checkpoint.context or needed)


def start_arguments(checkpoint: Checkpoint, settings: EngineSettings, jobs: Sequence[Job]) -> dict[str, Any]:
    """For `vllm.LLM`."""
    arguments = {
        "revision": checkpoint.commit,
        "tokenizer_revision": checkpoint.commit,
        "dtype": settings.dtype,
        "trust_remote_code": settings.trust_remote_code,
        "max_model_len": _context(checkpoint, jobs),
        "enable_prefix_caching": settings.share_prefixes,
        "generation_config": "vllm",
    }
    if checkpoint.is_hybrid:
        arguments["max_num_seqs"] = _HYBRID_SEQUENCES
    if checkpoint.is_multimodal:
        arguments["language_model_only"] = True
    if checkpoint.adapter:
        rank = checkpoint.adapter.rank
        arguments["enable_lora"] = True
        arguments["max_lora_rank"] = next((limit for limit in LORA_RANKS if limit >= rank), rank)
    arguments |= settings.engine_args
    if arguments["dtype"] in (None, "auto"):
        arguments["dtype"] = _dtype(checkpoint)
    return arguments


def _check_adapter(adapter: Adapter, layers: int) -> None:
    """vLLM skips the tensors that it cannot place, and would serve the rest of the adapter as if it were whole."""
    for name in adapter.shapes:
        found = _LAYERS_LORA.fullmatch(name)
        if not found:
            raise InputError(
                f"vLLM would leave {name} out of the adapter {adapter.name}. "
                f"Merge the adapter, or use {option('engine', 'transformers')}."
            )
        if int(found[1]) >= layers:
            raise InputError(f"Cannot load the adapter {adapter.name}. Is it for this model? (It has no {name}.)")


def _transformers_reads_the_same(checkpoint: Checkpoint, settings: EngineSettings) -> bool:
    import transformers

    kind = type(checkpoint.config)
    mappings = (transformers.MODEL_FOR_CAUSAL_LM_MAPPING, transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING)
    is_known = any(kind in mapping for mapping in mappings) and not hasattr(checkpoint.config, "auto_map")
    is_quantised = getattr(checkpoint.config, "quantization_config", None)
    has_mistrals_copy = checkpoint.file("params.json")  # vLLM prefers it.
    return is_known and not (is_quantised or has_mistrals_copy or _OWN_LOADING & settings.engine_args.keys())


def check_files(checkpoint: Checkpoint, settings: EngineSettings) -> None:
    """vLLM fuses several tensors into one, and takes that for loaded when any of them is."""
    from colldate_bench.engines.local.soundness import load_whole

    if checkpoint.adapter:
        _check_adapter(checkpoint.adapter, checkpoint.config.get_text_config().num_hidden_layers)
    if _transformers_reads_the_same(checkpoint, settings):
        # On the meta device, tensors have their names and shapes and take no memory.
        load_whole(checkpoint, device_map="meta", use_kernels=False, cache_dir=settings.engine_args.get("download_dir"))
