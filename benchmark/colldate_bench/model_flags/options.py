"""The flags that choose a model and its decoding, shared by `colldate-bench` and `colldate-audit`."""

import argparse
import json
from typing import Any

from colldate_bench.engines.backends import ENGINES
from colldate_builder.support.command import non_negative, whole_number

_DTYPES = ("float32", "bfloat16", "float16")

# The paper's checkpoints, and whether it ran each with thinking on.
PRESETS = {
    "qwen2.5-7b": ("Qwen/Qwen2.5-7B-Instruct", False),
    "qwen2.5-72b": ("Qwen/Qwen2.5-72B-Instruct", False),
    "phi-4": ("microsoft/phi-4", False),
    "mistral-24b": ("mistralai/Mistral-Small-24B-Instruct-2501", False),
    "qwen3.5-35b": ("Qwen/Qwen3.5-35B-A3B", False),
    "ministral-3-14b": ("mistralai/Ministral-3-14B-Reasoning-2512", True),
    "nemotron-3-nano": ("nvidia/NVIDIA-Nemotron-3-Nano-30B-A3B-BF16", True),
}


def _engine_argument(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError("it takes NAME=VALUE")  # The text is not repeated: it may be a key.
    try:
        parsed = json.loads({"True": "true", "False": "false", "None": "null"}.get(value, value))
    except ValueError:
        parsed = value
    return name.replace("-", "_"), parsed


def _seeds(text: str) -> list[int]:
    return [whole_number(0)(part.strip()) for part in text.split(",")]


def _add_choice_of_model(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("model").add_argument
    add(
        "--model",
        action="append",
        default=[],
        metavar="ID",
        help="a Hub id, a local folder, a GGUF file, or an API's model name",
    )
    add(
        "--preset",
        choices=PRESETS,
        action="append",
        default=[],
        metavar="NAME",
        help=f"one of the paper's checkpoints: {', '.join(PRESETS)}",
    )
    add("--engine", choices=ENGINES, default="auto", help="auto takes vLLM if it is installed, else transformers")
    add(
        "--engine-arg",
        type=_engine_argument,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="passed to vllm.LLM, from_pretrained or llama.cpp, or added to an API request; repeatable",
    )


def _add_fixes(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("fixes to try").add_argument
    add("--system", metavar="TEXT", help="a system message to send before every prompt")
    add("--adapter", metavar="DIR|HUB_ID", help="a LoRA to load onto the model; local engines")


def _add_decoding(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("decoding (default: greedy, thinking off, 256 tokens)").add_argument
    add("--thinking", choices=("on", "off"), help="on samples with seeds 0 and 1, under a cap of 32,768 tokens")
    add("--sampled", action="store_true", help="the sampling of a thinking run, with thinking off")
    add("--effort", metavar="LEVEL", help="reasoning effort, such as low or high; any but none turns thinking on")
    add("--seeds", type=_seeds, nargs="+", metavar="N", help="seeds to average over, as in 0,1")
    add("--temperature", type=non_negative, metavar="T")
    add("--top-p", type=non_negative, metavar="P")
    add("--top-k", type=whole_number(0), metavar="K")
    add("--max-tokens", type=whole_number(1), metavar="N", help="the cap on each reply, thinking included")


def _add_local_engines(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("local engines").add_argument
    add("--revision", help="the model's branch, tag or commit on the Hub")
    add("--dtype", choices=_DTYPES, help="(the checkpoint's; float32 for transformers on a CPU)")
    add("--quantize", choices=("int8",), help="transformers: eight-bit weights, in a quarter of the memory of float32")
    add("--trust-remote-code", action="store_true", help="let the checkpoint run its own code")
    add("--no-share-prefixes", dest="share_prefixes", action="store_false", help="compute every prompt whole")
    add("--device", help="transformers: cpu, mps, cuda (all GPUs) or cuda:N (the best there is)")
    add("--batch-tokens", type=whole_number(1), metavar="N", help="transformers, llama.cpp: tokens held at once")
    add("--tensor-parallel-size", type=whole_number(1), metavar="N", help="vLLM: GPUs that share each layer")
    add("--pipeline-parallel-size", type=whole_number(1), metavar="N", help="vLLM: stages, usually one a machine")
    add("--batch-invariant", action="store_true", help="vLLM: replies that do not depend on their batch; slower")


def _add_apis(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("APIs").add_argument
    add("--base-url", metavar="URL", help="a server of your own; OpenAI-compatible unless --engine says otherwise")
    add("--api-key-env", metavar="NAME", help="the variable that holds the key (OPENAI_API_KEY, ANTHROPIC_API_KEY)")
    add("--same-model", action="store_true", help="resume or reuse although the server's address has changed")
    add("--batch", action="store_true", help="use the provider's batch API: about half the price, within a day")
    add("--concurrency", type=whole_number(1), default=16, metavar="N", help="requests in flight (16)")
    add("--timeout", type=whole_number(1), default=600, metavar="SECONDS", help="for one whole request (600)")
    add("--retries", type=whole_number(0), default=6, metavar="N", help="after a passing fault (6)")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    _add_choice_of_model(parser)
    _add_fixes(parser)
    _add_decoding(parser)
    _add_local_engines(parser)
    _add_apis(parser)
