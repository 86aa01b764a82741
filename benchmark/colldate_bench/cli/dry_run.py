"""What a run would ask and cost, without loading weights or sending anything."""

import math
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from rapidfuzz import process

from colldate_bench.engines.local.checkpoint import Checkpoint
from colldate_bench.engines.protocol import PromptTooLong, Request
from colldate_bench.engines.registry import Model, installed
from colldate_bench.experiment import Experiment, name_the_page
from colldate_bench.report.table import Table
from colldate_bench.report.terminal import show
from colldate_bench.runs.plan import Plan, PlanLine
from colldate_bench.runs.reply_log import read_replies, unanswered
from colldate_builder.errors import InputError
from colldate_builder.support.text import printable

_CHARACTERS_A_TOKEN = 3  # Dates and markup take more tokens than prose.


class Estimate(NamedTuple):
    """`most_cost` is None without prices."""

    prompts: int
    input_tokens: int
    most_output_tokens: int
    is_exact: bool
    most_cost: float | None = None


def plan_table(plan: Plan) -> Table:
    pages: dict[tuple[str, str], set[str]] = defaultdict(set)
    prompts: Counter[tuple[str, str]] = Counter()
    for entry in plan.entries:
        pages[entry.study, entry.split].add(entry.item)
        prompts[entry.study, entry.split] += 1
    rows = [[*task, f"{len(pages[task]):,}", f"{count:,}"] for task, count in prompts.items()]
    title = f"{len(plan.entries):,} prompts, of which {len(plan.requests):,} are distinct"
    return Table("plan", title, ["Study", "Split", "Pages", "Prompts"], rows, text_columns=2)


def _heading(entry: PlanLine, request: Request) -> str:
    heading = f"===== {entry.study}, {entry.split}: {entry.condition}"
    if entry.newer_first:
        heading += ", newer first"
    if request.continuation:
        heading += f", scoring {request.continuation!r}"
    if request.system:
        heading += f"\n(system message: {request.system})"
    return heading


def prompts_of_page(plan: Plan, page: str) -> Iterator[str]:
    places = {place for place, item in plan.items.items() if page.casefold() in (item.id, item.title.casefold())}
    if not places:
        nearest = process.extract(page, {item.title for item in plan.items.values()}, limit=3)
        titles = "; ".join(title for title, _, _ in nearest)
        raise InputError(f"No page {page!r} in this plan. The nearest are: {titles}.")
    shown = set()
    for entry in plan.entries:
        request = plan.requests[entry.key]
        if (entry.split, entry.item) in places and (request.prompt, request.continuation) not in shown:
            shown.add((request.prompt, request.continuation))
            yield f"{_heading(entry, request)}\n{request.prompt}\n"


def _size_of(requests: Sequence[Request], model: Model) -> Estimate:
    if requests and model.settings and model.setup.weights and installed("transformers"):
        checkpoint = Checkpoint(model.settings, model.setup.weights)
        jobs = checkpoint.template.jobs(requests, checkpoint.context)
        return Estimate(len(jobs), sum(len(job.ids) for job in jobs), sum(job.cap for job in jobs), is_exact=True)
    characters = (len(request.prompt) + len(request.system or "") for request in requests)
    input_tokens = sum(math.ceil(count / _CHARACTERS_A_TOKEN) for count in characters)
    output_tokens = sum(request.decoding.max_tokens for request in requests)
    return Estimate(len(requests), input_tokens, output_tokens, is_exact=not requests)


def show_dry_run(arguments: Namespace, experiment: Experiment, folder: Path) -> Estimate | None:
    """It estimates nothing where it shows a page's prompts."""
    saved = read_replies(folder)
    _, plan, reused = experiment.plan(folder, saved)
    if arguments.show:
        print(printable("\n".join(prompts_of_page(plan, arguments.show))))
        return None
    show(plan_table(plan))
    try:
        size = _size_of(unanswered(plan.requests.values(), saved | reused), experiment.model)
    except PromptTooLong as error:
        raise name_the_page(error, plan) from None

    basis = "by the model's tokenizer" if size.is_exact else f"estimated at {_CHARACTERS_A_TOKEN} characters a token"
    print(f"Prompts to ask: {size.prompts:,}")
    print(f"Input tokens: {size.input_tokens:,} ({basis})")
    print(f"Output tokens: at most {size.most_output_tokens:,}; more if the model thinks although thinking is off")
    if arguments.input_price is None and arguments.output_price is None:
        return size
    reading = size.input_tokens * (arguments.input_price or 0) / 1e6
    writing = size.most_output_tokens * (arguments.output_price or 0) / 1e6
    print(f"Cost: {reading:,.2f} for input, and at most {writing:,.2f} for output; {reading + writing:,.2f} in all")
    return size._replace(most_cost=reading + writing)


def show_total(estimates: Sequence[Estimate]) -> None:
    if not estimates:
        return
    prompts = sum(each.prompts for each in estimates)
    read = sum(each.input_tokens for each in estimates)
    written = sum(each.most_output_tokens for each in estimates)
    print(f"\nThe whole sweep: {prompts:,} prompts to ask, {read:,} input tokens, at most {written:,} output tokens")
    if costs := [each.most_cost for each in estimates if each.most_cost is not None]:
        print(f"Cost: at most {sum(costs):,.2f}, for the {len(costs)} of {len(estimates)} models that have prices")
