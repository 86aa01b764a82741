"""Chooses next tokens with one random stream a request, so that a reply does not depend on its batch."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from transformers import TopKLogitsWarper, TopPLogitsWarper

from colldate_bench.engines.local.chat_template import Job


class Finished(NamedTuple):
    job: Job
    ids: list[int]


class Sampler:
    """The jobs of a batch share one decoding."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self._decoding = jobs[0].request.decoding
        self._streams = [torch.Generator().manual_seed(job.request.seed) for job in jobs]

    def choose(self, logits: torch.Tensor, rows: Sequence[int]) -> torch.Tensor:
        decoding = self._decoding
        if not decoding.temperature:
            return logits.argmax(-1)
        scores = logits.float() / decoding.temperature
        if decoding.top_k:
            scores = TopKLogitsWarper(decoding.top_k)(None, scores)
        if decoding.top_p < 1:
            scores = TopPLogitsWarper(decoding.top_p)(None, scores)
        cumulative = scores.softmax(-1).cumsum(-1)
        draws = torch.stack([1 - torch.rand(1, generator=self._streams[row]) for row in rows]).to(scores.device)
        return torch.searchsorted(cumulative, draws * cumulative[:, -1:])[:, 0]
