"""What a run would ask and cost, without loading weights or sending anything."""

from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from rapidfuzz import process

from colldate_bench.engines.protocol import PromptTooLong, Request
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.experiment import name_the_page
from colldate_bench.report.table import Table
from colldate_bench.report.terminal import show
from colldate_bench.runs import estimate
from colldate_bench.runs.plan import Plan, PlanLine
from colldate_bench.runs.reply_log import finished, has_paid_work, read_replies
from colldate_bench.runs.resume import joined_with_stored, plan_of
from colldate_bench.runs.reuse import reusable
from colldate_bench.runs.spec import RunSpec
from colldate_builder.dataset import Dataset
from colldate_builder.errors import InputError
from colldate_builder.support.text import printable


class Estimate(NamedTuple):
    """`most_cost` is None without prices."""

    size: estimate.Size
    most_cost: float | None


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


def show_dry_run(
    arguments: Namespace, spec: RunSpec, data: Dataset, folder: Path, settings: EngineSettings
) -> Estimate | None:
    """It estimates nothing where it shows a page's prompts."""
    saved = read_replies(folder)
    if has_paid_work(folder):
        spec = joined_with_stored(spec, folder, data, saved, settings.same_model)
    plan = plan_of(spec, data)
    if arguments.show:
        print(printable("\n".join(prompts_of_page(plan, arguments.show))))
        return None
    show(plan_table(plan))
    saved |= reusable(arguments.reuse, spec, plan.requests, saved, settings.same_model).replies
    waiting = [request for key, request in plan.requests.items() if not finished(saved.get(key))]
    try:
        size = estimate.size_of(waiting, settings, spec.setup)
    except PromptTooLong as error:
        raise name_the_page(error, plan) from None
    costs = estimate.costs_of(size, arguments.input_price, arguments.output_price)
    print(*estimate.describe(size, costs), sep="\n")
    return Estimate(size, sum(costs) if costs else None)


def show_total(estimates: Sequence[Estimate]) -> None:
    if not estimates:
        return
    prompts = sum(each.size.prompts for each in estimates)
    read = sum(each.size.input_tokens for each in estimates)
    written = sum(each.size.most_output_tokens for each in estimates)
    print(f"\nThe whole sweep: {prompts:,} prompts to ask, {read:,} input tokens, at most {written:,} output tokens")
    if costs := [each.most_cost for each in estimates if each.most_cost is not None]:
        print(f"Cost: at most {sum(costs):,.2f}, for the {len(costs)} of {len(estimates)} models that have prices")
