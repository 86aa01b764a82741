"""The way back from a stored setup to the flags that make it."""

import shlex
from collections.abc import Iterable, Iterator

import msgspec

from colldate_bench.engines.protocol import ANSWER_CAP, THINKING_CAP
from colldate_bench.engines.setup import Observed, Setup

Flag = tuple[str, object]


def _model_flags(setup: Setup, observed: Observed) -> Iterator[Flag]:
    if setup.commit:
        yield "--revision", setup.commit
    if observed.notes.get("own_server"):
        yield "--base-url", "YOUR_SERVER"
    if "dtype" in observed.notes:
        yield "--dtype", observed.notes["dtype"]


def _mitigation_flags(setup: Setup) -> Iterator[Flag]:
    if setup.system is not None:
        yield "--system", setup.system
    if setup.prompt is not None:
        yield "--prompt", "YOUR_TEMPLATE"  # The setup holds its text, and the flag takes a file.
    if setup.adapter is not None:
        yield "--adapter", setup.adapter


def _decoding_flags(setup: Setup) -> Iterator[Flag]:
    decoding = setup.decoding
    if decoding.thinking:
        yield "--thinking", "on"
    elif decoding.effort:
        yield "--thinking", "off"
    if decoding.effort:
        yield "--effort", decoding.effort

    # A sampled run spells out every field, since its defaults come from the checkpoint.
    is_sampled = bool(decoding.temperature or decoding.thinking)
    if is_sampled:
        yield "--temperature", decoding.temperature
    if is_sampled or decoding.top_p != 1:
        yield "--top-p", decoding.top_p
    if is_sampled or decoding.top_k:
        yield "--top-k", decoding.top_k
    if is_sampled or setup.seeds != (0,):
        yield "--seeds", ",".join(map(str, setup.seeds))

    usual_cap = THINKING_CAP if decoding.thinking else ANSWER_CAP
    if decoding.max_tokens != usual_cap or decoding.thinking_cap != THINKING_CAP:
        yield "--max-tokens", decoding.max_tokens


def _option_words(setup: Setup) -> Iterator[str]:
    for name, value in setup.options.items():
        if name == "batch_invariant":
            yield "--batch-invariant"
        elif name == "quantization" and setup.engine == "transformers":
            yield from ("--quantize", value)
        elif name != "dtype":
            yield "--engine-arg"
            yield f"{name}={msgspec.json.encode(value).decode()}"


def command_of(setup: Setup, observed: Observed, edition: str, splits: Iterable[str]) -> str:
    """The command that asks the same prompts again."""
    flags: list[Flag] = [("--model", setup.model), ("--engine", setup.engine), ("--dataset", edition)]
    flags += [("--split", split) for split in splits]
    flags += _model_flags(setup, observed)
    flags += _decoding_flags(setup)
    flags += _mitigation_flags(setup)
    words = ["colldate-bench"]
    for flag, value in flags:
        looks_like_a_flag = str(value).startswith("-")
        words += [f"{flag}={value}"] if looks_like_a_flag else [flag, str(value)]
    return shlex.join([*words, *_option_words(setup)])
