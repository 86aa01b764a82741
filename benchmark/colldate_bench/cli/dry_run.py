"""What a run would ask and cost, without loading weights or sending anything."""

from collections import Counter
from collections.abc import Iterator

from rapidfuzz import process

from colldate_bench.report.table import Table
from colldate_bench.runs.plan import Plan
from colldate_builder.errors import InputError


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
