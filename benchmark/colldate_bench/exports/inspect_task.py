"""The Inspect task `colldate_bench/swap`. Inspect finds it through the package's entry point."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from inspect import unwrap
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import GenerateConfig, get_model
from inspect_ai.scorer import CORRECT, INCORRECT, Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import registry_info

from colldate_bench.engines.protocol import Reply
from colldate_bench.exports.swap_task import (
    DECODING,
    NO_PENALTY,
    Figures,
    SwapTask,
    figures_of,
    is_local_server,
    is_right,
    new_task,
    prompts_of,
)
from colldate_bench.studies.prompts import PROTOCOL
from colldate_builder.item import PAIRED

_NAME = "colldate_bench/swap"


class _Greedy:
    """Inspect's own transformers back ends sample whatever the temperature, and only their model arguments say not to.

    A task cannot give those. So it changes the loaded model while its samples run, and later tasks find it as it was.
    """

    def __init__(self) -> None:
        self._running: Counter[int] = Counter()
        self._before: dict[int, tuple[bool, float | None]] = {}

    @contextmanager
    def decoding(self, api: Any) -> Iterator[None]:
        settings = api.model.generation_config
        self._before.setdefault(id(api), (api.do_sample, settings.repetition_penalty))
        self._running[id(api)] += 1
        api.do_sample, settings.repetition_penalty = False, NO_PENALTY["repetition_penalty"]
        try:
            yield
        finally:
            self._running[id(api)] -= 1
            if not self._running[id(api)]:
                api.do_sample, settings.repetition_penalty = self._before.pop(id(api))


@solver
def greedy_reply() -> Solver:
    """Inspect's `generate`, without the sampling or the penalty that a local back end would add."""
    greedy = _Greedy()

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        model = get_model()
        if hasattr(model.api, "do_sample") and not model.config.temperature:
            with greedy.decoding(model.api):
                return await generate(state)
        if is_local_server(model.api.base_url):
            return await generate(state, extra_body=NO_PENALTY | (model.config.extra_body or {}))
        return await generate(state)

    return solve


@metric(scores="unreduced")
def paired_penalty() -> Metric:
    """Pairs each page's replies, which no mean over samples can do."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        if not scores:  # Inspect asks once before any sample is done.
            return Figures()._asdict()
        replies = [Reply(str(each.sample_id), each.score.answer or "") for each in scores]
        metadata = scores[0].sample_metadata or {}
        return figures_of(SwapTask(*metadata["task"]), replies)._asdict()

    return compute


@scorer(metrics=[paired_penalty()])
def selection() -> Scorer:
    """A reply is correct if it gives the right answer and not the other, in any wording."""

    async def score(state: TaskState, target: Target) -> Score:
        reply = Reply(str(state.sample_id), state.output.completion)
        right = is_right(SwapTask(*state.metadata["task"]), reply)
        return Score(value=CORRECT if right else INCORRECT, answer=reply.text)

    return score


@task
def swap(split: str = PAIRED, dataset: str | None = None, pages: int | None = None) -> Task:
    """How far swapping two collection dates moves a model's answers.

    Args:
        split: The split to ask about.
        dataset: A folder, a Hub id or an edition's name; by default, the latest edition.
        pages: How many pages, spread over predicates; by default, all.
    """
    swap_task = new_task(split, dataset, pages)
    samples = []
    for prompt in prompts_of(swap_task).values():
        metadata = {
            "task": list(swap_task),
            "item": prompt.item,
            "condition": prompt.condition,
            "newer_first": prompt.newer_first,
        }
        samples.append(Sample(prompt.text, target=prompt.target, id=prompt.key, metadata=metadata))
    return Task(
        dataset=MemoryDataset(samples, name=f"colldate-swap/{split}"),
        solver=greedy_reply(),
        scorer=selection(),
        config=GenerateConfig(max_tokens=DECODING.max_tokens, temperature=DECODING.temperature, top_p=DECODING.top_p),
        version=PROTOCOL,
    )


# Inspect leaves out the package's name where an editable install's distribution has another name, as ours does.
if registry_info(swap).name != _NAME:
    swap = task(name=_NAME)(unwrap(swap))
