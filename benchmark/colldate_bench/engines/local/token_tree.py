"""Runs a batch as a tree of tokens, so that a prefix which prompts share is computed and stored once.

Every token has one slot in a key-value pool. A sequence is the list of its slots, and attends to those alone.
The model's own layers do the work; only attention is ours, through transformers' `AttentionInterface`.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby, pairwise, takewhile
from typing import Any, NamedTuple

import torch
from transformers import AttentionInterface

from colldate_bench.engines.local.chat_template import Job
from colldate_bench.engines.local.sampling import Finished, Sampler

ATTENTION = "colldate_tree"
# Architectures with plain causal attention in every layer. The tests compare each with `generate`.
ARCHITECTURES = ("granite", "llama", "mistral", "mixtral", "olmo2", "phi3", "qwen2", "qwen3", "qwen3_moe", "smollm3")
LONGEST_REPLY = 256  # The pool reserves every reply's cap, which is too much for thinking.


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


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False)))


def _even_parts(length: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, length, size)]


def _parts_by_sequence(owners: Sequence[int], size: int) -> list[slice]:
    """Parts that end where a sequence does, since a part of two sequences pays for the keys of both."""
    edges = [0]
    end = 0
    for _, tokens in groupby(owners):
        end += len(list(tokens))
        start = edges[-1]
        if end - start < size // 4 and end < len(owners):
            continue  # Too few to be worth a call of their own.
        count = -(-(end - start) // size)
        edges += [start + (end - start) * (part + 1) // count for part in range(count)]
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


class TokenTree:
    def __init__(self, model: Any, jobs: Sequence[Job]) -> None:
        self._model, self._jobs = model, jobs
        self._tokens: list[int] = []
        self._positions: list[int] = []
        self._owners: list[int] = []
        self._paths: list[list[int]] = []
        previous: list[int] = []
        for row, job in enumerate(jobs):
            ids = job.ids
            shared = shared_length(previous, ids)
            fresh = range(len(self._tokens), len(self._tokens) + len(ids) - shared)
            inherited = self._paths[-1][:shared] if shared else []
            self._paths.append([*inherited, *fresh])
            self._tokens += ids[shared:]
            self._positions += range(shared, len(ids))
            self._owners += [row] * len(fresh)
            previous = ids
        self._capacity = len(self._tokens) + sum(job.cap for job in jobs)
        self._sees = torch.zeros(len(jobs), self._capacity, dtype=torch.bool, device=model.device)
        for row, path in enumerate(self._paths):
            self._sees[row, self._tensor(path)] = True
        self._pool: dict[int, torch.Tensor] = {}
        self._fresh = slice(0, 0)
        self._blocks: list[_Block] = []
        # A CPU wants blocks that fit its cache; a GPU wants few, large kernel launches.
        self._on_cpu = model.device.type == "cpu"
        self._chunk, self._prompt_block, self._reply_block = (1024, 128, 5) if self._on_cpu else (16384, 1024, 64)

    def _tensor(self, values: Sequence[int]) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.long, device=self._model.device)

    def _block(self, queries: slice, rows: torch.Tensor, own_slots: torch.Tensor) -> _Block:
        # Slots are handed out in order, so a token's ancestors are its sequence's slots up to its own.
        visible = self._sees[rows.unique(), : self._fresh.stop]
        slots = visible.any(0)[: int(own_slots[-1]) + 1].nonzero()[:, 0]
        hidden = ~self._sees[:, slots][rows] | (slots > own_slots[:, None])
        mask = torch.zeros(hidden.shape, dtype=self._model.dtype, device=slots.device)
        mask.masked_fill_(hidden, -torch.inf)
        config = self._model.config
        heads_a_group = config.num_attention_heads // config.num_key_value_heads
        return _Block(queries, slots, mask.repeat(heads_a_group, 1))

    def _forward(
        self, tokens: list[int], positions: list[int], owners: list[int], keep: Sequence[int], parts: list[slice]
    ) -> torch.Tensor:
        """Feed the next tokens, and return the logits after those at the indices `keep`."""
        self._fresh = slice(self._fresh.stop, self._fresh.stop + len(tokens))
        rows = self._tensor(owners)
        slots = torch.arange(self._fresh.start, self._fresh.stop, device=rows.device)
        self._sees[rows, slots] = True
        self._blocks = [self._block(part, rows[part], slots[part]) for part in parts]
        kept = self._tensor(keep or [0])
        with _only_for(kept, len(tokens), self._model.get_decoder().layers[-1].mlp):
            logits: torch.Tensor = self._model(
                input_ids=self._tensor(tokens)[None],
                position_ids=self._tensor(positions)[None],
                logits_to_keep=kept,
                use_cache=False,
                token_tree=self,
            ).logits
        return logits[0, : len(keep)]

    def _prompt_parts(self, owners: Sequence[int]) -> list[slice]:
        if self._on_cpu:
            return _parts_by_sequence(owners, self._prompt_block)
        return _even_parts(len(owners), self._prompt_block)

    def attend(
        self, layer: int, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float | None
    ) -> torch.Tensor:
        _, heads, length, width = query.shape
        groups = key.shape[1]
        if layer not in self._pool:
            self._pool[layer] = key.new_empty(self._capacity, 2, groups, width)
        pool = self._pool[layer]
        pool[self._fresh, 0] = key[0].transpose(0, 1)
        pool[self._fresh, 1] = value[0].transpose(0, 1)
        output = query.new_empty(1, length, heads, width)
        for queries, slots, mask in self._blocks:
            keys, values = pool.index_select(0, slots).permute(1, 2, 0, 3)[:, None]
            # Heads that share keys are stacked as further queries, so the keys are not copied for each.
            stacked = query[:, :, queries].reshape(1, groups, -1, width)
            mixed = torch.nn.functional.scaled_dot_product_attention(stacked, keys, values, mask, scale=scale)
            output[0, queries] = mixed.reshape(heads, -1, width).transpose(0, 1)
        return output

    def _read_prompts(self, wanted: Sequence[int]) -> torch.Tensor:
        """Feed the whole tree, and return the logits after each wanted slot."""
        distinct, order = self._tensor(wanted).unique(return_inverse=True)
        slots, logits = distinct.tolist(), []
        for start in range(0, len(self._tokens), self._chunk):
            part = slice(start, start + self._chunk)
            keep = [slot - start for slot in slots if start <= slot < part.stop]
            owners = self._owners[part]
            blocks = self._prompt_parts(owners)
            logits.append(self._forward(self._tokens[part], self._positions[part], owners, keep, blocks))
        return torch.cat(logits)[order]

    def logprobs(self) -> list[float]:
        wanted: list[int] = []
        for job, path in zip(self._jobs, self._paths, strict=True):
            wanted += path[len(job.prompt_ids) - 1 : -1]  # The slot before each token of the continuation.
        lengths = [len(job.continuation_ids) for job in self._jobs]
        logits = self._read_prompts(wanted).split(lengths)
        return [continuation_logprob(rows, job) for rows, job in zip(logits, self._jobs, strict=True)]

    def generate(self, stop_ids: set[int]) -> Iterator[Finished]:
        sampler = Sampler(self._jobs)
        replies: list[list[int]] = [[] for _ in self._jobs]
        live = list(range(len(self._jobs)))
        logits = self._read_prompts([path[-1] for path in self._paths])
        while True:
            going_on = []
            for row, token in zip(live, sampler.choose(logits, live).tolist(), strict=True):
                replies[row].append(token)
                if token in stop_ids or len(replies[row]) == self._jobs[row].cap:
                    yield Finished(self._jobs[row], replies[row])
                else:
                    going_on.append(row)
            live = going_on
            if not live:
                return
            positions = [len(self._paths[row]) + len(replies[row]) - 1 for row in live]
            last_tokens = [replies[row][-1] for row in live]
            blocks = _even_parts(len(live), self._reply_block)
            logits = self._forward(last_tokens, positions, live, range(len(live)), blocks)


def continuation_logprob(logits: torch.Tensor, job: Job) -> float:
    """`logits` has one row for each token of the continuation: the row that predicts it."""
    logprobs = logits.float().log_softmax(-1)
    return float(logprobs[range(len(logits)), job.continuation_ids].sum())


def _attention(
    module: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, *_: Any, **options: Any
) -> tuple[torch.Tensor, None]:
    return options["token_tree"].attend(module.layer_idx, query, key, value, options.get("scaling")), None


AttentionInterface.register(ATTENTION, _attention)
