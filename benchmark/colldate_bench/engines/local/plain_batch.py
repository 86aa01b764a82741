"""Padded batches through transformers' own `generate`, for any architecture and for long replies."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import GenerationConfig

from colldate_bench.engines.local.chat_template import Job
from colldate_bench.engines.local.sampling import Sampler
from colldate_bench.engines.local.token_tree import Finished

_PLANNED_REPLY = 2048  # Thinking seldom reaches its cap; where it does, running out of memory shrinks the batch.


def batches_of(jobs: Sequence[Job], budget: int) -> Iterator[list[Job]]:
    """Each holds as many jobs as fit in a budget of stored tokens, and at least one."""
    batch: list[Job] = []
    used = 0
    for job in jobs:
        size = len(job.ids) + min(job.cap, _PLANNED_REPLY)
        if batch and used + size > budget:
            yield batch
            batch, used = [], 0
        batch.append(job)
        used += size
    yield batch


class PlainBatch:
    def __init__(self, model: Any, jobs: Sequence[Job]) -> None:
        self._model, self._jobs = model, jobs

    def answers(self, stop_ids: set[int]) -> Iterator[Finished]:
        return map(self._score, self._jobs) if self._jobs[0].continuation_ids else self._generate(stop_ids)

    def _score(self, job: Job) -> Finished:
        logits = self._model(input_ids=torch.tensor([job.ids], device=self._model.device), use_cache=False).logits
        logprobs = logits[0, len(job.prompt_ids) - 1 : -1].float().log_softmax(-1)
        return Finished(job, [], float(logprobs[range(len(logprobs)), job.continuation_ids].sum()))

    def _generate(self, stop_ids: set[int]) -> Iterator[Finished]:
        jobs, pad = self._jobs, min(stop_ids)
        sampler = Sampler(jobs[0].request.decoding)
        for row, job in enumerate(jobs):
            sampler.start(row, job)
        width = max(len(job.ids) for job in jobs)

        def left_padded(rows: list[list[int]], filler: int) -> torch.Tensor:
            return torch.tensor([[filler] * (width - len(row)) + row for row in rows], device=self._model.device)

        def only_the_choice(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            chosen = sampler.choose(logits, range(len(jobs)))
            return torch.full_like(logits, -torch.inf).scatter_(1, chosen[:, None], 0.0)

        # A fresh configuration, so that the checkpoint's own penalties and sampling cannot creep in.
        self._model.generation_config = GenerationConfig(eos_token_id=sorted(stop_ids), pad_token_id=pad)
        output = self._model.generate(
            input_ids=left_padded([job.ids for job in jobs], pad),
            attention_mask=left_padded([[1] * len(job.ids) for job in jobs], 0),
            max_new_tokens=max(job.cap for job in jobs),
            logits_processor=[only_the_choice],
        )
        for job, ids in zip(jobs, output[:, width:].tolist(), strict=True):
            end = next((at + 1 for at, token in enumerate(ids) if token in stop_ids), len(ids))
            yield Finished(job, ids[: min(end, job.cap)])
