"""Chooses next tokens with one random stream a request, so that a reply does not depend on its batch."""

from collections.abc import Sequence

import torch
from transformers import TopKLogitsWarper, TopPLogitsWarper

from colldate_bench.engines.local.chat_template import Job
from colldate_bench.engines.protocol import Decoding


class Sampler:
    def __init__(self, decoding: Decoding) -> None:
        self._decoding = decoding
        self._streams: dict[int, torch.Generator] = {}

    def start(self, row: int, job: Job) -> None:
        self._streams[row] = torch.Generator().manual_seed(job.request.seed)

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
