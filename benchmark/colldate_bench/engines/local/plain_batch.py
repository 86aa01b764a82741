"""Padded batches through transformers' own `generate`, for any architecture and for long replies."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import GenerationConfig

from colldate_bench.engines.local.chat_template import Job
from colldate_bench.engines.local.sampling import Finished, Sampler
from colldate_bench.engines.local.token_tree import continuation_logprob


class PlainBatch:
    def __init__(self, model: Any, jobs: Sequence[Job]) -> None:
        self._model, self._jobs = model, jobs

    def logprobs(self) -> list[float]:
        scores = []
        for job in self._jobs:
            logits = self._model(input_ids=torch.tensor([job.ids], device=self._model.device), use_cache=False).logits
            scores.append(continuation_logprob(logits[0, len(job.prompt_ids) - 1 : -1], job))
        return scores

    def generate(self, stop_ids: set[int]) -> Iterator[Finished]:
        jobs, sampler, pad = self._jobs, Sampler(self._jobs), min(stop_ids)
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
