"""The functions that the task files name."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import datasets

from colldate_bench.engines.protocol import Reply
from colldate_bench.exports.swap_task import Figures, SwapTask, figures_of, new_task, prompts_of

# A task's split, dataset and pages, then a prompt's key and its reply.
Answered = tuple[str, str | None, int | None, str, str]


def load(split: str, dataset: str | float | None = None, pages: int | None = None, **_: object) -> datasets.DatasetDict:
    """One document a prompt. lm-eval passes `--metadata` here, along with the model's arguments."""
    task = new_task(split, dataset, pages)
    documents = [prompt._asdict() | task._asdict() for prompt in prompts_of(task).values()]
    return datasets.DatasetDict(test=datasets.Dataset.from_list(documents))


def process_results(document: dict[str, Any], results: Sequence[str]) -> dict[str, Answered]:
    """A penalty pairs several documents, so each metric's aggregation gets the replies themselves."""
    answered = (document["split"], document["dataset"], document["pages"], document["key"], results[0] or "")
    return dict.fromkeys(Figures._fields, answered)


@lru_cache(maxsize=1)
def _figures(answers: tuple[Answered, ...]) -> Figures:
    split, dataset, pages, _, _ = answers[0]
    replies = [Reply(key, text) for *_, key, text in answers]
    return figures_of(SwapTask(split, dataset, pages), replies)


def _aggregate(name: str, answers: Sequence[Answered]) -> float:
    return float(getattr(_figures(tuple(answers)), name))


pages = partial(_aggregate, "pages")
swap_penalty = partial(_aggregate, "swap_penalty")
swap_penalty_low = partial(_aggregate, "swap_penalty_low")
swap_penalty_high = partial(_aggregate, "swap_penalty_high")
selection_penalty = partial(_aggregate, "selection_penalty")
selection_penalty_low = partial(_aggregate, "selection_penalty_low")
selection_penalty_high = partial(_aggregate, "selection_penalty_high")
selection_p = partial(_aggregate, "selection_p")
robust_score = partial(_aggregate, "robust_score")
selected_newer_matches = partial(_aggregate, "selected_newer_matches")
empty_replies = partial(_aggregate, "empty_replies")
