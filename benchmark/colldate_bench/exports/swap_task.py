"""What a harness needs of the swap study: its prompts, and its figures from the replies."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple
from urllib.parse import urlsplit

from msgspec.structs import replace

from colldate_bench.engines.hosted.route import is_this_machine
from colldate_bench.engines.protocol import Decoding, Reply
from colldate_bench.engines.setup import Setup
from colldate_bench.engines.thinking import final_answer
from colldate_bench.experiment import Selection, new_spec
from colldate_bench.runs.folder import Run
from colldate_bench.runs.plan import Plan
from colldate_bench.runs.resume import plan_of
from colldate_bench.runs.spec import RunSpec
from colldate_bench.scoring.scores import score_answer, score_run
from colldate_bench.scoring.statistics import tidy
from colldate_bench.scoring.swap import summarise_swap
from colldate_bench.studies.builtin import STUDIES, for_split
from colldate_builder.dataset.loading import load
from colldate_builder.support.checks import Positive, checked

DECODING = Decoding()
# Where it is not given, transformers and vLLM's server take the checkpoint's own, which hits answers that are copied
# from the prompt. Hosted APIs refuse the field.
NO_PENALTY = {"repetition_penalty": 1.0}


class SwapTask(NamedTuple):
    """`dataset` is a folder, a Hub id or an edition; `pages` is as `--limit`."""

    split: str
    dataset: str | None = None
    pages: int | None = None


class Prompt(NamedTuple):
    """`target` is the right answer to its question."""

    key: str
    text: str
    target: str
    item: str
    condition: str
    newer_first: bool


class Figures(NamedTuple):
    """`swap_penalty` is by exact match. All are NaN until a page has its every reply."""

    pages: int = 0
    swap_penalty: float = math.nan
    swap_penalty_low: float = math.nan
    swap_penalty_high: float = math.nan
    selection_penalty: float = math.nan
    selection_penalty_low: float = math.nan
    selection_penalty_high: float = math.nan
    selection_p: float = math.nan
    earlier_shift: float = math.nan
    earlier_shift_low: float = math.nan
    earlier_shift_high: float = math.nan
    earlier_shift_p: float = math.nan
    robust_score: float = math.nan
    robust_score_low: float = math.nan
    robust_score_high: float = math.nan
    # A model that is never right has no penalty, and lm-eval makes a reply that it cannot parse an empty one.
    selected_newer_matches: float = math.nan
    empty_replies: float = math.nan


def is_local_server(base_url: object) -> bool:
    """Whether a harness's model is on a local server, which takes `NO_PENALTY`."""
    return is_this_machine(urlsplit(str(base_url)).hostname or "")


def new_task(split: str, dataset: str | float | None = None, pages: int | None = None) -> SwapTask:
    """Checks what a harness's user typed."""
    if isinstance(dataset, float | int):  # Both harnesses read the edition 1.0 as a number.
        dataset = str(dataset)
    return SwapTask(
        checked(split, str, "split"),
        checked(dataset, str | None, "dataset"),
        checked(pages, Positive | None, "pages"),
    )


@cache
def _planned(task: SwapTask) -> tuple[RunSpec, Plan]:
    dataset = load(task.dataset)
    setup = Setup("harness", "custom", None, {}, DECODING, (0,), dataset.manifest.acquired)
    spec = new_spec(dataset, Selection(["swap"], [task.split], task.pages), setup)
    return spec, plan_of(spec, dataset)


@cache
def prompts_of(task: SwapTask) -> dict[str, Prompt]:
    """By key, with a page's prompts together."""
    _, plan = _planned(task)
    conditions = for_split(STUDIES["swap"], task.split).conditions
    prompts = {}
    for entry in plan.entries:
        item = plan.items[entry.split, entry.item]
        asks_later = conditions[entry.condition].question == "t1"
        target = item.later_answer if asks_later else item.earlier_answer
        text = plan.requests[entry.key].prompt
        prompts[entry.key] = Prompt(entry.key, text, target, item.id, entry.condition, entry.newer_first)
    return prompts


def is_right(task: SwapTask, reply: Reply) -> bool:
    """By selection."""
    _, plan = _planned(task)
    prompt = prompts_of(task)[reply.key]
    condition = for_split(STUDIES["swap"], task.split).conditions[prompt.condition]
    score = score_answer(final_answer(reply), plan.items[task.split, prompt.item], condition)
    return score.selected == ("later" if condition.question == "t1" else "earlier")


def _as_run(task: SwapTask, replies: Iterable[Reply]) -> Run:
    """Further replies to one prompt, as Inspect's epochs give, count as further seeds."""
    spec, plan = _planned(task)
    seen: Counter[str] = Counter()
    by_key = {}
    for reply in replies:
        by_key[f"{reply.key}/{seen[reply.key]}"] = reply
        seen[reply.key] += 1
    seeds = tuple(range(max(seen.values(), default=1)))
    entries = []
    for seed in seeds:
        entries += [replace(entry, seed=seed, key=f"{entry.key}/{seed}") for entry in plan.entries]
    return Run(replace(spec, setup=replace(spec.setup, seeds=seeds)), plan.items, entries, by_key)


def figures_of(task: SwapTask, replies: Iterable[Reply]) -> Figures:
    """A page that lacks any of its replies is left out whole."""
    run = _as_run(task, replies)
    (table,) = score_run(run)
    if not table.items:
        return Figures()
    swap = summarise_swap(table, run.spec.setup.seeds)
    exact, selection, earlier = swap.exact_match, swap.selection, swap.earlier_shift
    assert earlier is not None  # Only runs of protocol 1 lack it.
    return Figures(
        swap.pages,
        exact.estimate,
        *exact.ci,
        selection.estimate,
        *selection.ci,
        selection.p_cluster,
        earlier.estimate,
        *earlier.ci,
        earlier.p_cluster,
        swap.robust_score,
        *swap.robust_ci,
        selection.newer_matches,
        empty_replies=tidy(table.share(["empty"])),
    )
