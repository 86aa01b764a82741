"""What a run would ask and cost, without loading weights or sending anything."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz import process

from colldate_bench.engines import installed
from colldate_bench.engines.checkpoint import Checkpoint
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.exchange import Request
from colldate_bench.model_setup import Setup
from colldate_bench.plan import Plan
from colldate_bench.tables import Table
from colldate_builder.errors import InputError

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
    tokens = sum(math.ceil(len(request.prompt) / _CHARACTERS_A_TOKEN) for request in requests)
    return Size(len(requests), tokens, sum(request.decoding.max_tokens for request in requests), exact=not requests)


def describe(size: Size, input_price: float | None, output_price: float | None) -> Iterator[str]:
    basis = "by the model's tokenizer" if size.exact else f"estimated at {_CHARACTERS_A_TOKEN} characters a token"
    yield f"Prompts to ask: {size.prompts:,}"
    yield f"Input tokens: {size.input_tokens:,} ({basis})"
    yield f"Output tokens: at most {size.most_output_tokens:,}; more if the model thinks although thinking is off"
    if input_price is not None or output_price is not None:
        reading, writing = (
            size.input_tokens * (input_price or 0) / 1e6,
            size.most_output_tokens * (output_price or 0) / 1e6,
        )
        yield f"Cost: {reading:,.2f} for input, and at most {writing:,.2f} for output; {reading + writing:,.2f} in all"


def plan_table(plan: Plan) -> Table:
    pages = Counter((study, split) for study, split, _ in {(e.study, e.split, e.item) for e in plan.entries})
    prompts = Counter((entry.study, entry.split) for entry in plan.entries)
    rows = [[*task, f"{pages[task]:,}", f"{count:,}"] for task, count in prompts.items()]
    title = f"{len(plan.entries):,} prompts, of which {len(plan.requests):,} are distinct"
    return Table("plan", title, ["Study", "Split", "Pages", "Prompts"], rows, 2)


def prompts_of_page(plan: Plan, page: str) -> Iterator[str]:
    places = {place for place, item in plan.items.items() if page.casefold() in (item.id, item.title.casefold())}
    if not places:
        nearest = process.extract(page, {item.title for item in plan.items.values()}, limit=3)
        raise InputError(f"No page {page!r} in this plan. The nearest are: {'; '.join(found[0] for found in nearest)}.")
    shown = set()
    for entry in plan.entries:
        request = plan.requests[entry.key]
        if (entry.split, entry.item) in places and (request.prompt, request.continuation) not in shown:
            shown.add((request.prompt, request.continuation))
            order = ", newer first" if entry.newer_first else ""
            scored = f", scoring {request.continuation!r}" if request.continuation else ""
            yield f"===== {entry.study}, {entry.split}: {entry.condition}{order}{scored}\n{request.prompt}\n"
