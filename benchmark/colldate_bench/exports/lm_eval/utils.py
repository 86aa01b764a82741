"""What the task files name."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import datasets
from lm_eval.api.task import ConfigurableTask

from colldate_bench.engines.protocol import Reply
from colldate_bench.exports.swap_task import (
    DECODING,
    NO_PENALTY,
    Figures,
    SwapTask,
    figures_of,
    is_local_server,
    new_task,
    prompts_of,
)
from colldate_bench.studies.prompts import PROTOCOL

# A task's split, dataset and pages, then a prompt's key and its reply.
Answered = tuple[str, str | None, int | None, str, str]
_LOWER_IS_BETTER = re.compile(r"(swap_penalty|selection_penalty|earlier_shift)(_low|_high)?|empty_replies")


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


def _decoding(model_arguments: dict[str, Any]) -> dict[str, Any]:
    greedy = {"until": [], "max_gen_toks": DECODING.max_tokens, "do_sample": False, "temperature": DECODING.temperature}
    is_local = "pretrained" in model_arguments or is_local_server(model_arguments.get("base_url"))
    return greedy | NO_PENALTY if is_local else greedy


class PairedTask(ConfigurableTask):  # type: ignore[misc]
    """Takes its decoding, its version and its metrics from our code, so that no task file repeats them."""

    def __init__(self, config: dict[str, Any]) -> None:
        settings = {name: value for name, value in config.items() if name != "class"}
        metadata = settings.get("metadata") or {}  # lm-eval puts the model's arguments there.
        settings["generation_kwargs"] = _decoding(metadata) | settings.get("generation_kwargs", {})
        settings["metadata"] = metadata | {"version": PROTOCOL}
        super().__init__(config=settings)

    def aggregation(self) -> dict[str, Callable[[Sequence[Answered]], float]]:
        return {name: partial(_aggregate, name) for name in Figures._fields}

    def higher_is_better(self) -> dict[str, bool]:
        return {name: not _LOWER_IS_BETTER.fullmatch(name) for name in Figures._fields}
