"""What a run would cost, without loading weights or sending anything."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from colldate_bench.engines.local.checkpoint import Checkpoint
from colldate_bench.engines.protocol import Request
from colldate_bench.engines.registry import installed
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.engines.setup import Setup

_CHARACTERS_A_TOKEN = 3  # Dates and markup take more tokens than prose.


class Size(NamedTuple):
    prompts: int
    input_tokens: int
    most_output_tokens: int
    exact: bool


def size_of(requests: Sequence[Request], settings: EngineSettings, setup: Setup) -> Size:
    if requests and setup.weights and installed("transformers"):
        checkpoint = Checkpoint(settings, setup.weights)
        jobs = checkpoint.template.jobs(requests, checkpoint.context)
        return Size(len(jobs), sum(len(job.ids) for job in jobs), sum(job.cap for job in jobs), exact=True)
    characters = (len(request.prompt) + len(request.system or "") for request in requests)
    input_tokens = sum(math.ceil(count / _CHARACTERS_A_TOKEN) for count in characters)
    output_tokens = sum(request.decoding.max_tokens for request in requests)
    return Size(len(requests), input_tokens, output_tokens, exact=not requests)


def costs_of(size: Size, input_price: float | None, output_price: float | None) -> tuple[float, float] | None:
    """What the input costs, and the most that the output can. Prices are for a million tokens."""
    if input_price is None and output_price is None:
        return None
    return size.input_tokens * (input_price or 0) / 1e6, size.most_output_tokens * (output_price or 0) / 1e6


def describe(size: Size, costs: tuple[float, float] | None) -> Iterator[str]:
    basis = "by the model's tokenizer" if size.exact else f"estimated at {_CHARACTERS_A_TOKEN} characters a token"
    yield f"Prompts to ask: {size.prompts:,}"
    yield f"Input tokens: {size.input_tokens:,} ({basis})"
    yield f"Output tokens: at most {size.most_output_tokens:,}; more if the model thinks although thinking is off"
    if costs:
        reading, writing = costs
        yield f"Cost: {reading:,.2f} for input, and at most {writing:,.2f} for output; {reading + writing:,.2f} in all"
