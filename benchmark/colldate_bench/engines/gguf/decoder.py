"""Computes the token tree's steps with llama.cpp. A lane is one of its sequences, and a token may belong to many."""

from typing import Any

import llama_cpp
import numpy as np
from numpy.typing import NDArray

from colldate_bench.engines.gguf.model import GgufModel, take_error
from colldate_bench.engines.local.token_tree import Branch, Limits, Step
from colldate_bench.engines.protocol import Request
from colldate_builder.errors import ColldateError, InputError, option


def _new_sampler(request: Request) -> Any:
    decoding = request.decoding
    if not decoding.temperature:
        return llama_cpp.llama_sampler_init_greedy()
    stages = (
        llama_cpp.llama_sampler_init_temp(decoding.temperature),
        llama_cpp.llama_sampler_init_top_k(decoding.top_k),
        llama_cpp.llama_sampler_init_top_p(decoding.top_p, 1),
        llama_cpp.llama_sampler_init_dist(request.seed),
    )
    chain = llama_cpp.llama_sampler_chain_init(llama_cpp.llama_sampler_chain_default_params())
    for stage in stages:
        llama_cpp.llama_sampler_chain_add(chain, stage)
    return chain


class LlamaDecoder:
    """Call `free` when done with it."""

    def __init__(self, model: GgufModel, limits: Limits, parameters: Any) -> None:
        self.limits = limits
        self._model = model
        parameters.n_ctx = limits.capacity
        parameters.n_seq_max = limits.lanes
        parameters.n_batch = parameters.n_ubatch = limits.step
        parameters.kv_unified = True  # One pool for all sequences, so that they can share its cells.
        parameters.swa_full = True  # A sliding window must not drop a prefix that a later prompt takes.
        self._context = llama_cpp.llama_init_from_model(model.handle, parameters)
        if not self._context:
            raise ColldateError(f"llama.cpp cannot start: {take_error()}. Try a lower {option('batch_tokens')}.")
        self._memory = llama_cpp.llama_get_memory(self._context)
        self._batch = llama_cpp.llama_batch_init(limits.step, 0, limits.lanes)
        self._samplers: dict[int, Any] = {}
        self._new_parents: dict[int, tuple[int, int]] = {}

    def free(self) -> None:
        for sampler in self._samplers.values():
            llama_cpp.llama_sampler_free(sampler)
        llama_cpp.llama_batch_free(self._batch)
        llama_cpp.llama_free(self._context)

    def open(self, branch: Branch, parent: Branch | None) -> None:
        self._samplers[branch.lane] = _new_sampler(branch.job.request)
        if parent:
            llama_cpp.llama_memory_seq_cp(self._memory, parent.lane, branch.lane, 0, branch.shared)
            self._new_parents[branch.lane] = (parent.lane, branch.shared)

    def close(self, branch: Branch) -> None:
        llama_cpp.llama_sampler_free(self._samplers.pop(branch.lane))
        llama_cpp.llama_memory_seq_rm(self._memory, branch.lane, -1, -1)

    def _lanes_by_token(self, step: Step) -> list[tuple[int, list[int]]]:
        """Each token's position and lanes. What a new branch shares may be fed in this very step."""
        tokens: list[tuple[int, list[int]]] = []
        for branch, positions in step.spans:
            parent, shared = self._new_parents.pop(branch.lane, (None, 0))
            for position, lanes in tokens if shared else ():
                if position < shared and parent in lanes:
                    lanes.append(branch.lane)
            tokens += [(position, [branch.lane]) for position in positions]
        return tokens

    def _feed(self, step: Step) -> None:
        batch = self._batch
        batch.n_tokens = len(step.tokens)
        wanted_rows = {wanted.row for wanted in step.wanted}
        for row, (position, lanes) in enumerate(self._lanes_by_token(step)):
            batch.token[row] = step.tokens[row]
            batch.pos[row] = position
            batch.logits[row] = row in wanted_rows
            batch.n_seq_id[row] = len(lanes)
            for place, lane in enumerate(lanes):
                batch.seq_id[row][place] = lane
        if llama_cpp.llama_decode(self._context, batch):
            raise ColldateError(f"llama.cpp failed: {take_error()}")
        for logits in map(self._logits, wanted_rows):
            if not logits.min() < logits.max() < np.inf:
                raise InputError(f"{self._model.name} cannot compute: its scores are not numbers, or are all the same.")

    def _logits(self, row: int) -> NDArray[np.float32]:
        pointer = llama_cpp.llama_get_logits_ith(self._context, row)
        return np.ctypeslib.as_array(pointer, (self._model.vocabulary_size,))

    def choose(self, step: Step) -> list[int]:
        self._feed(step)
        sample = llama_cpp.llama_sampler_sample
        return [sample(self._samplers[branch.lane], self._context, row) for row, branch, _ in step.wanted]

    def score(self, step: Step) -> list[float]:
        self._feed(step)
        logprobs = []
        for row, branch, position in step.wanted:
            logits = self._logits(row).astype(np.float64)
            logits -= logits.max()
            logprobs.append(float(logits[branch.tokens[position + 1]] - np.log(np.exp(logits).sum())))
        return logprobs
