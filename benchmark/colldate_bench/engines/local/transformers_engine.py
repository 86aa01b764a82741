"""The engine that needs no server: transformers on a CPU, CUDA or Apple's MPS."""

import gc
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import torch
import transformers

from colldate_bench.engines.local import token_tree
from colldate_bench.engines.local.chat_template import Job, scored_reply
from colldate_bench.engines.local.checkpoint import Checkpoint
from colldate_bench.engines.local.packed_linear import pack_linear_layers
from colldate_bench.engines.local.plain_batch import PlainBatch
from colldate_bench.engines.protocol import Notes, Replies, Request
from colldate_bench.engines.settings import EngineSettings
from colldate_builder.errors import ColldateError, InputError, first_line
from colldate_builder.support.command import notify

BATCH_TOKENS, GPU_BATCH_TOKENS = 12_288, 65_536
_PLANNED_REPLY = 2048  # Thinking seldom reaches its cap; where it does, running out of memory shrinks the batch.


def _out_of_memory(error: Exception) -> bool:
    signs = ("out of memory", "can't allocate memory", "not enough memory")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)


def batch_size(jobs: Sequence[Job], budget: int, sharing: bool) -> int:
    """How many of the first jobs fit in a budget of stored tokens; at least one."""
    used = 0
    previous: list[int] = []
    for count, job in enumerate(jobs):
        used += len(job.ids) - token_tree.shared_length(previous, job.ids) + min(job.cap, _PLANNED_REPLY)
        if count and used > budget:
            return count
        previous = job.ids if sharing else []
    return len(jobs)


def batch_for(model: Any, jobs: Sequence[Job], sharing: bool) -> token_tree.TokenTree | PlainBatch:
    if model.config.model_type in token_tree.ARCHITECTURES:
        model.set_attn_implementation(token_tree.ATTENTION if sharing else "sdpa")
    return token_tree.TokenTree(model, jobs) if sharing else PlainBatch(model, jobs)


class TransformersEngine:
    def __init__(self, settings: EngineSettings, weights: str | None) -> None:
        transformers.utils.logging.disable_progress_bar()
        self._settings = settings
        self._checkpoint = Checkpoint(settings, weights)
        self._model: Any = None
        accelerator = torch.accelerator.current_accelerator(check_available=True)
        self._device = settings.device or (accelerator.type if accelerator else "cpu")
        on_gpu = self._device.startswith("cuda")
        self._budget = settings.batch_tokens or (GPU_BATCH_TOKENS if on_gpu else BATCH_TOKENS)
        self.notes: Notes = {"transformers": transformers.__version__, "torch": str(torch.__version__)}

    def _load(self) -> Any:
        # Most CPUs only emulate half precision, at a fraction of the speed.
        dtype = self._settings.dtype or ("float32" if self._device == "cpu" else "auto")
        options = {"dtype": dtype, "device_map": "auto" if self._device == "cuda" else self._device}
        notify(f"Loading {self._settings.model} on {self._device} ...")
        try:
            model = self._checkpoint.load(transformers.AutoModelForCausalLM, **options | self._settings.engine_args)
        except (TypeError, RuntimeError, AssertionError) as error:
            raise InputError(f"Cannot load {self._settings.model} on {self._device}: {first_line(error)}") from error
        if model.config.model_type in token_tree.ARCHITECTURES:
            pack_linear_layers(model)
        stop = model.generation_config.eos_token_id
        listed = stop if isinstance(stop, list) else [stop]
        self._stop_ids = {*listed, self._checkpoint.template.tokenizer.eos_token_id} - {None}
        self.notes |= {"device": model.device.type, "dtype": str(model.dtype).removeprefix("torch.")}
        return model.eval()

    @torch.inference_mode()
    def _answer_batch(self, jobs: Sequence[Job], sharing: bool) -> Replies:
        batch = batch_for(self._model, jobs, sharing)
        if jobs[0].continuation_ids:
            yield from map(scored_reply, jobs, batch.logprobs())
            return
        for job, ids in batch.generate(self._stop_ids):
            yield self._checkpoint.template.reply(job, ids, stopped=ids[-1] in self._stop_ids)

    def _groups(self, jobs: list[Job]) -> Iterator[list[Job]]:
        jobs.sort(key=lambda job: (bool(job.continuation_ids), job.ids))
        for _, group in groupby(jobs, key=lambda job: (bool(job.continuation_ids), job.request.decoding)):
            yield list(group)

    def answer(self, requests: Sequence[Request]) -> Replies:
        template = self._checkpoint.template
        jobs = template.jobs(requests, self._checkpoint.context)
        if self._model is None:
            self.notes |= template.describe(requests[0].decoding)
            self._model = self._load()
        for waiting in self._groups(jobs):
            one_device = len(set(getattr(self._model, "hf_device_map", {}).values())) <= 1
            sharing = self._settings.share_prefixes and one_device and token_tree.can_share(self._model.config, waiting)
            while waiting:
                size = batch_size(waiting, self._budget, sharing)
                done = set()
                try:
                    for reply in self._answer_batch(waiting[:size], sharing):
                        done.add(reply.key)
                        yield reply
                except (RuntimeError, MemoryError) as error:
                    if not _out_of_memory(error):
                        raise
                    if size == 1:
                        raise ColldateError("Out of memory on a single prompt. Use a smaller model.") from error
                    while batch_size(waiting, self._budget, sharing) > size // 2:
                        self._budget = self._budget * 3 // 4
                    notify(f"note: out of memory; going on with batches of {self._budget:,} tokens.")
                waiting[:size] = [job for job in waiting[:size] if job.request.key not in done]
                if len(done) < size:
                    gc.collect()
