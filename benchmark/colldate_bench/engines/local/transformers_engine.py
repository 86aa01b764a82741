"""The engine that needs no server: transformers on a CPU, CUDA or Apple's MPS."""

import gc
import logging
from collections.abc import Iterator, Sequence
from typing import Any

import torch
import transformers

from colldate_bench.engines.local import int8, torch_decoder
from colldate_bench.engines.local.chat_template import Job, note_short_context
from colldate_bench.engines.local.checkpoint import Checkpoint
from colldate_bench.engines.local.loading import load_model
from colldate_bench.engines.local.local_engine import LocalEngine
from colldate_bench.engines.local.plain_batch import PlainBatch, batches_of
from colldate_bench.engines.local.token_tree import Finished, TokenTree, groups_of
from colldate_bench.engines.local.waiting import show_downloads_alone, waiting_for
from colldate_bench.engines.protocol import Notes, Replies, Reply, Request
from colldate_bench.engines.settings import EngineSettings
from colldate_builder.errors import ColldateError

logger = logging.getLogger(__name__)

BATCH_TOKENS, GPU_BATCH_TOKENS = 12_288, 65_536


def _out_of_memory(error: Exception) -> bool:
    signs = ("out of memory", "can't allocate memory", "not enough memory")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)


@torch.inference_mode()
def run_jobs(model: Any, jobs: Sequence[Job], stop_ids: set[int], budget: int, sharing: bool) -> Iterator[Finished]:
    """Holds about `budget` tokens at once, in a tree or in plain batches."""
    if model.config.model_type in torch_decoder.ARCHITECTURES:
        model.set_attn_implementation(torch_decoder.ATTENTION if sharing else "sdpa")
    if sharing:
        yield from TokenTree(torch_decoder.TorchDecoder(model, jobs, budget), jobs).answers(stop_ids)
        return
    for batch in batches_of(jobs, budget):
        yield from PlainBatch(model, batch).answers(stop_ids)


class TransformersEngine(LocalEngine):
    def __init__(self, settings: EngineSettings, weights: str | None) -> None:
        show_downloads_alone()
        self._settings = settings
        self._checkpoint = Checkpoint(settings, weights)
        self._model: Any = None
        accelerator = torch.accelerator.current_accelerator(check_available=True)
        self._device = settings.device or (accelerator.type if accelerator else "cpu")
        on_gpu = self._device.startswith("cuda")
        self._budget = settings.batch_tokens or (GPU_BATCH_TOKENS if on_gpu else BATCH_TOKENS)
        self.notes: Notes = {"transformers": transformers.__version__, "torch": str(torch.__version__)}

    def _shrink_batches(self, waiting: Sequence[Job]) -> None:
        sizes = [len(job.ids) + job.cap for job in waiting]
        held = min(self._budget, sum(sizes))
        if held <= min(sizes):
            raise ColldateError("Out of memory on a single prompt. Use a smaller model.")
        self._budget = held // 2
        logger.warning("out of memory; going on with batches of %s tokens.", f"{self._budget:,}")

    def _can_share(self, jobs: Sequence[Job]) -> bool:
        devices = set(getattr(self._model, "hf_device_map", {}).values())
        is_allowed = self._settings.share_prefixes and len(devices) <= 1
        return is_allowed and torch_decoder.can_share(self._model.config, jobs)

    def _answer_group(self, jobs: Sequence[Job]) -> Replies:
        sharing, stop_ids = self._can_share(jobs), self._checkpoint.stop_ids
        waiting = {job.request.key: job for job in jobs}
        while waiting:
            try:
                for finished in run_jobs(self._model, list(waiting.values()), stop_ids, self._budget, sharing):
                    waiting.pop(finished.job.request.key)
                    yield finished.reply(self._checkpoint.template, stop_ids)
            except (RuntimeError, MemoryError) as error:
                if not _out_of_memory(error):
                    raise
                self._shrink_batches(list(waiting.values()))
            if waiting:
                gc.collect()

    def _jobs(self, requests: Sequence[Request]) -> tuple[list[Job], list[Reply]]:
        checkpoint = self._checkpoint
        jobs, too_long = checkpoint.fitting_jobs(requests, checkpoint.context)
        note_short_context(jobs, checkpoint.context)
        if self._model is None:
            self.notes |= checkpoint.template.describe(requests[0].decoding)
            with waiting_for(f"Loading {self._settings.model} on {self._device}"):
                self._model = load_model(checkpoint, self._settings, self._device)
            self.notes |= {"device": self._model.device.type, "dtype": str(self._model.dtype).removeprefix("torch.")}
            if self._settings.quantize:
                # The processor decides this, so a run that moves to another machine could otherwise mix the two.
                is_integer = any(isinstance(layer, int8.IntegerLinear) for layer in self._model.modules())
                self.notes["activations"] = "int8" if is_integer else "float"
        return jobs, too_long

    def _replies(self, jobs: Sequence[Job]) -> Replies:
        for group in groups_of(jobs, self._checkpoint.short_context):
            yield from self._answer_group(group)
