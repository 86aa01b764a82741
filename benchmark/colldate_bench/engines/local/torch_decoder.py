"""Computes the token tree's steps with a transformers model.

Every token has one slot in a key-value pool, and a branch attends to the slots of its own tokens alone. The model's
own layers do the work; only attention is ours, through transformers' `AttentionInterface`.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from transformers import AttentionInterface

from colldate_bench.engines.local.chat_template import Job
from colldate_bench.engines.local.sampling import Sampler
from colldate_bench.engines.local.token_tree import Branch, Limits, Step

ATTENTION = "colldate_tree"
# Architectures with plain causal attention in every layer. The tests compare each with `generate`.
ARCHITECTURES = ("granite", "llama", "mistral", "mixtral", "olmo2", "phi3", "qwen2", "qwen3", "qwen3_moe", "smollm3")
LONGEST_REPLY = 256  # The pool reserves every reply's cap, which is too much for thinking.


class _Sizes(NamedTuple):
    """Jobs in flight; tokens in a step; and the most tokens, and branches, that attend in one call."""

    lanes: int
    step: int
    block_tokens: int
    block_branches: int


# A CPU wants blocks that fit its cache; a GPU wants few, large kernel launches.
_CPU_SIZES = _Sizes(lanes=128, step=512, block_tokens=128, block_branches=5)
_GPU_SIZES = _Sizes(lanes=512, step=16_384, block_tokens=1024, block_branches=64)


def can_share(config: Any, jobs: Sequence[Job]) -> bool:
    if config.model_type not in ARCHITECTURES or max(job.cap for job in jobs) > LONGEST_REPLY:
        return False
    # Beyond these lengths, attention or positions depend on more than a token's own prefix.
    longest = max(len(job.ids) + job.cap for job in jobs)
    window = getattr(config, "sliding_window", None)
    if window and longest > window:
        return False
    rope = getattr(config, "rope_parameters", None) or {}
    is_rescaled = rope.get("rope_type") == "longrope" and longest > rope.get("original_max_position_embeddings", 0)
    return not is_rescaled


def blocks_of(span_lengths: Sequence[int], most_tokens: int, most_branches: int) -> list[slice]:
    """Groups a step's tokens for attention. Each token of a block pays for the keys of every branch in it."""
    edges = [0]
    end = branches = 0
    for length in span_lengths:
        is_short = length < most_tokens // 4
        if branches and (not is_short or branches == most_branches or end + length - edges[-1] > most_tokens):
            edges.append(end)
            branches = 0
        start, end = end, end + length
        if is_short:
            branches += 1
            continue
        parts = -(-length // most_tokens)
        edges += [start + length * (part + 1) // parts for part in range(parts)]
    if branches:
        edges.append(end)
    return [slice(start, stop) for start, stop in pairwise(edges)]


@contextmanager
def _only_for(kept: torch.Tensor, length: int, mlp: torch.nn.Module) -> Iterator[None]:
    """Runs the last layer's MLP on the kept tokens alone: nothing reads its output for the others."""

    def narrow(_: Any, inputs: tuple[torch.Tensor]) -> torch.Tensor:
        return inputs[0][:, kept]

    def widen(_: Any, __: Any, output: torch.Tensor) -> torch.Tensor:
        return output.new_zeros(1, length, output.shape[-1]).index_copy_(1, kept, output)

    with mlp.register_forward_pre_hook(narrow), mlp.register_forward_hook(widen):
        yield


class _Block(NamedTuple):
    """Neighbouring queries, the slots that any of them sees, and an additive mask of which sees which."""

    queries: slice
    slots: torch.Tensor
    mask: torch.Tensor


class TorchDecoder:
    def __init__(self, model: Any, jobs: Sequence[Job], budget: int) -> None:
        self._model = model
        self._sampler = Sampler(jobs[0].request.decoding)
        self._sizes = _CPU_SIZES if model.device.type == "cpu" else _GPU_SIZES
        needs = [len(job.ids) + job.cap for job in jobs]
        capacity = max(min(budget, sum(needs)), *needs)
        # A smaller budget also means smaller steps, since a step's activations take memory too.
        step = min(self._sizes.step, max(capacity // 4, 2))
        self.limits = Limits(capacity, min(self._sizes.lanes, step), step)
        self._holds = torch.zeros(self.limits.lanes, capacity, dtype=torch.bool, device=model.device)
        self._position_of = torch.zeros(capacity, dtype=torch.long, device=model.device)
        self._paths: dict[int, list[int]] = {}
        self._pool: dict[int, torch.Tensor] = {}
        self._fresh = self._tensor([])
        self._blocks: list[_Block] = []

    def _tensor(self, values: Sequence[int]) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.long, device=self._model.device)

    def open(self, branch: Branch, parent: Branch | None) -> None:
        self._paths[branch.lane] = self._paths[parent.lane][: branch.shared] if parent else []
        self._holds[branch.lane, self._tensor(self._paths[branch.lane])] = True
        self._extend([branch])
        self._sampler.start(branch.lane, branch.job)

    def close(self, branch: Branch) -> None:
        self._holds[branch.lane] = False

    def _extend(self, branches: Sequence[Branch]) -> None:
        """Gives a slot to each token that has none. The lowest go first, so a CPU never touches the pool's far end."""
        free = iter((~self._holds.any(0)).nonzero()[:, 0].tolist())
        lanes, slots, positions = [], [], []
        for branch in branches:
            path = self._paths[branch.lane]
            for position in range(len(path), len(branch.tokens)):
                path.append(next(free))
                lanes.append(branch.lane)
                slots.append(path[-1])
                positions.append(position)
        self._holds[self._tensor(lanes), self._tensor(slots)] = True
        self._position_of[self._tensor(slots)] = self._tensor(positions)

    def _block(self, queries: slice, lanes: torch.Tensor, positions: torch.Tensor) -> _Block:
        held = self._holds[lanes.unique()].any(0).nonzero()[:, 0]
        visible = self._holds[:, held][lanes] & (self._position_of[held] <= positions[:, None])
        # A slot that no query sees may be unwritten, and a mask does not hide a NaN.
        is_seen = visible.any(0)
        hidden = ~visible[:, is_seen]
        mask = torch.zeros(hidden.shape, dtype=self._model.dtype, device=held.device).masked_fill_(hidden, -torch.inf)
        config = self._model.config
        heads_a_group = config.num_attention_heads // config.num_key_value_heads
        return _Block(queries, held[is_seen], mask.repeat(heads_a_group, 1))

    def _logits(self, step: Step) -> torch.Tensor:
        """Feeds the step, and returns one row for each wanted token."""
        self._extend([span.branch for span in step.spans])
        places = [(span.branch.lane, position) for span in step.spans for position in span.positions]
        lanes, positions = map(self._tensor, zip(*places, strict=True))
        self._fresh = self._tensor([self._paths[lane][position] for lane, position in places])
        lengths = [len(span.positions) for span in step.spans]
        parts = blocks_of(lengths, self._sizes.block_tokens, self._sizes.block_branches)
        self._blocks = [self._block(part, lanes[part], positions[part]) for part in parts]
        kept = self._tensor([wanted.row for wanted in step.wanted] or [0])
        with _only_for(kept, len(step.tokens), self._model.get_decoder().layers[-1].mlp):
            logits: torch.Tensor = self._model(
                input_ids=self._tensor(step.tokens)[None],
                position_ids=positions[None],
                logits_to_keep=kept,
                use_cache=False,
                tree_decoder=self,
            ).logits
        return logits[0, : len(step.wanted)]

    def choose(self, step: Step) -> list[int]:
        lanes = [wanted.branch.lane for wanted in step.wanted]
        logits = self._logits(step)
        return self._sampler.choose(logits, lanes).tolist() if lanes else []

    def score(self, step: Step) -> list[float]:
        targets = self._tensor([branch.tokens[position + 1] for _, branch, position in step.wanted])
        logprobs = self._logits(step).float().log_softmax(-1)
        return logprobs.gather(1, targets[:, None])[:, 0].tolist()

    def attend(
        self, layer: int, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float | None
    ) -> torch.Tensor:
        _, heads, length, width = query.shape
        groups = key.shape[1]
        if layer not in self._pool:
            self._pool[layer] = key.new_empty(self.limits.capacity, 2, groups, width)
        pool = self._pool[layer]
        pool.index_copy_(0, self._fresh, torch.cat([key, value]).permute(2, 0, 1, 3))
        output = query.new_empty(1, length, heads, width)
        for queries, slots, mask in self._blocks:
            keys, values = pool.index_select(0, slots).permute(1, 2, 0, 3)[:, None]
            # Heads that share keys are stacked as further queries, so the keys are not copied for each.
            stacked = query[:, :, queries].reshape(1, groups, -1, width)
            mixed = torch.nn.functional.scaled_dot_product_attention(stacked, keys, values, mask, scale=scale)
            output[0, queries] = mixed.reshape(heads, -1, width).transpose(0, 1)
        return output


def _attention(
    module: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, *_: Any, **options: Any
) -> tuple[torch.Tensor, None]:
    return options["tree_decoder"].attend(module.layer_idx, query, key, value, options.get("scaling")), None


AttentionInterface.register(ATTENTION, _attention)
