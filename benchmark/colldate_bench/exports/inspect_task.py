"""The Inspect task `colldate_bench/swap`. Inspect finds it through the package's entry point."""

from inspect import unwrap

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import GenerateConfig
from inspect_ai.scorer import CORRECT, INCORRECT, Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState, generate
from inspect_ai.util import registry_info

from colldate_bench.engines.protocol import Reply
from colldate_bench.exports.swap_task import DECODING, Figures, SwapTask, figures_of, is_right, new_task, prompts_of
from colldate_bench.studies.prompts import PROTOCOL
from colldate_builder.item import PAIRED

_NAME = "colldate_bench/swap"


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
        solver=generate(),
        scorer=selection(),
        config=GenerateConfig(max_tokens=DECODING.max_tokens, temperature=DECODING.temperature, top_p=DECODING.top_p),
        version=PROTOCOL,
    )


# Inspect leaves out the package's name where an editable install's distribution has another name, as ours does.
if registry_info(swap).name != _NAME:
    swap = task(name=_NAME)(unwrap(swap))
