"""The engine that needs no server: transformers on a CPU, CUDA or Apple's MPS."""

import gc
import logging
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import torch
import transformers

from colldate_bench.engines.local import token_tree
from colldate_bench.engines.local.chat_template import Job, note_short_context, scored_reply
from colldate_bench.engines.local.checkpoint import Checkpoint
from colldate_bench.engines.local.lora import apply_adapter
from colldate_bench.engines.local.packed_linear import pack_linear_layers
from colldate_bench.engines.local.plain_batch import PlainBatch
from colldate_bench.engines.local.soundness import check_computes, check_finite, load_whole
from colldate_bench.engines.local.waiting import show_downloads_alone, waiting_for
from colldate_bench.engines.protocol import Notes, Replies, Reply, Request
from colldate_bench.engines.settings import EngineSettings
from colldate_builder.errors import ColldateError

logger = logging.getLogger(__name__)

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


def _position_scale(job: Job, short_context: int | None) -> str:
    """With `longrope`, the longest sequence of a batch chooses the scale of positions for all of it."""
    if short_context is None or len(job.ids) + job.cap <= short_context:
        return "short"
    if len(job.ids) > short_context:
        return "long"
    return job.request.key  # Its scale changes in the middle of its reply, so it runs alone.


def _groups(jobs: Sequence[Job], short_context: int | None) -> Iterator[list[Job]]:
    """Jobs that may share a batch, with those that share a prefix side by side."""

    def kind(job: Job) -> tuple[bool, str]:
        return bool(job.continuation_ids), _position_scale(job, short_context)

    ordered = sorted(jobs, key=lambda job: (kind(job), job.ids))
    for _, group in groupby(ordered, key=lambda job: (kind(job), job.request.decoding)):
        yield list(group)


class TransformersEngine:
    def __init__(self, settings: EngineSettings, weights: str | None) -> None:
        show_downloads_alone()
        self._settings = settings
        self._checkpoint = Checkpoint(settings, weights)
        self._model: Any = None
        self._prepared: tuple[Sequence[Request], list[Job], list[Reply]] | None = None
        accelerator = torch.accelerator.current_accelerator(check_available=True)
        self._device = settings.device or (accelerator.type if accelerator else "cpu")
        on_gpu = self._device.startswith("cuda")
        self._budget = settings.batch_tokens or (GPU_BATCH_TOKENS if on_gpu else BATCH_TOKENS)
        self.notes: Notes = {"transformers": transformers.__version__, "torch": str(torch.__version__)}

    def _load_weights(self) -> Any:
        # Most CPUs only emulate half precision, at a fraction of the speed.
        usual_dtype = "float32" if self._device == "cpu" else "auto"
        device_map = "auto" if self._device == "cuda" else self._device
        options = {"dtype": self._settings.dtype or usual_dtype, "device_map": device_map}
        return load_whole(self._checkpoint, **options | self._settings.engine_args)

    def _load(self) -> Any:
        checkpoint = self._checkpoint
        model = self._load_weights()
        if checkpoint.adapter:
            model = apply_adapter(model, checkpoint.adapter)
        check_finite(model, checkpoint.name)
        if model.config.model_type in token_tree.ARCHITECTURES:
            pack_linear_layers(model)
        check_computes(model.eval(), checkpoint)
        self.notes |= {"device": model.device.type, "dtype": str(model.dtype).removeprefix("torch.")}
        return model

    @torch.inference_mode()
    def _answer_batch(self, jobs: Sequence[Job], sharing: bool) -> Replies:
        batch = batch_for(self._model, jobs, sharing)
        if jobs[0].continuation_ids:
            yield from map(scored_reply, jobs, batch.logprobs())
            return
        stop_ids = self._checkpoint.stop_ids
        for job, ids in batch.generate(stop_ids):
            yield self._checkpoint.template.reply(job, ids, stopped=ids[-1] in stop_ids)

    def _shrink_batches(self, waiting: Sequence[Job], failed_size: int, sharing: bool) -> None:
        if failed_size == 1:
            raise ColldateError("Out of memory on a single prompt. Use a smaller model.")
        while batch_size(waiting, self._budget, sharing) > failed_size // 2:
            self._budget = self._budget * 3 // 4
        logger.warning("out of memory; going on with batches of %s tokens.", f"{self._budget:,}")

    def _can_share(self, jobs: Sequence[Job]) -> bool:
        devices = set(getattr(self._model, "hf_device_map", {}).values())
        return self._settings.share_prefixes and len(devices) <= 1 and token_tree.can_share(self._model.config, jobs)

    def _answer_group(self, waiting: list[Job]) -> Replies:
        sharing = self._can_share(waiting)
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
                self._shrink_batches(waiting, size, sharing)
            waiting[:size] = [job for job in waiting[:size] if job.request.key not in done]
            if len(done) < size:
                gc.collect()

    def prepare(self, requests: Sequence[Request], stored_notes: Mapping[str, Any]) -> None:
        """Tokenises the prompts, and loads the model the first time."""
        checkpoint = self._checkpoint
        jobs, too_long = checkpoint.fitting_jobs(requests, checkpoint.context)
        note_short_context(jobs, checkpoint.context)
        if self._model is None:
            self.notes |= checkpoint.template.describe(requests[0].decoding)
            with waiting_for(f"Loading {self._settings.model} on {self._device}"):
                self._model = self._load()
        self._prepared = (requests, jobs, too_long)

    def answer(self, requests: Sequence[Request]) -> Replies:
        if self._prepared is None or self._prepared[0] is not requests:
            self.prepare(requests, {})
        assert self._prepared is not None
        _, jobs, too_long = self._prepared
        yield from too_long
        for group in _groups(jobs, self._checkpoint.short_context):
            yield from self._answer_group(group)
