"""The engine that needs no server: transformers on a CPU, CUDA or Apple's MPS."""

import gc
import warnings
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import torch
import transformers

from colldate_bench.engines.local import token_tree
from colldate_bench.engines.local.adapter import Adapter, fetch_adapter
from colldate_bench.engines.local.chat_template import Job, note_short_context, scored_reply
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


def _groups(jobs: Sequence[Job]) -> Iterator[list[Job]]:
    """Jobs that may share a batch, with those that share a prefix side by side."""
    ordered = sorted(jobs, key=lambda job: (bool(job.continuation_ids), job.ids))
    for _, group in groupby(ordered, key=lambda job: (bool(job.continuation_ids), job.request.decoding)):
        yield list(group)


def _merged(model: Any, adapter: Adapter, name: str) -> Any:
    """The model with the adapter added into its weights, so that it runs as fast as without."""
    try:
        import peft
    except ImportError:
        raise InputError('--adapter needs peft. In a clone of colldate, run: pip install ".[local]"') from None
    try:
        with warnings.catch_warnings():
            # peft only warns of layers that it cannot place, and the run would then measure the plain model.
            warnings.filterwarnings("error", ".*(missing|unexpected) adapter keys")
            tuned = peft.PeftModel.from_pretrained(model, str(adapter.folder))
        return tuned.merge_and_unload()
    except Exception as error:  # peft, torch and safetensors each raise their own.
        raise InputError(f"Cannot load the adapter {name}. Is it for this model? ({first_line(error)})") from error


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

    def _auto_class(self) -> Any:
        """Some multimodal checkpoints, such as Ministral 3, have no class for their text alone."""
        kind = type(self._checkpoint.config)
        has_text_class = kind in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
        if not has_text_class and kind in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
            return transformers.AutoModelForImageTextToText
        return transformers.AutoModelForCausalLM

    def _load_weights(self) -> Any:
        # Most CPUs only emulate half precision, at a fraction of the speed.
        usual_dtype = "float32" if self._device == "cpu" else "auto"
        device_map = "auto" if self._device == "cuda" else self._device
        options = {"dtype": self._settings.dtype or usual_dtype, "device_map": device_map}
        notify(f"Loading {self._settings.model} on {self._device} ...")
        try:
            return self._checkpoint.load(self._auto_class(), **options | self._settings.engine_args)
        except (TypeError, RuntimeError, AssertionError) as error:
            cause = self._checkpoint.cause(error)
            raise InputError(f"Cannot load {self._settings.model} on {self._device}: {cause}") from error

    def _load(self) -> Any:
        adapter_name = self._settings.adapter
        adapter = fetch_adapter(adapter_name) if adapter_name else None
        model = self._load_weights()
        if adapter:
            model = _merged(model, adapter, str(adapter_name))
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

    def _shrink_batches(self, waiting: Sequence[Job], failed_size: int, sharing: bool) -> None:
        if failed_size == 1:
            raise ColldateError("Out of memory on a single prompt. Use a smaller model.")
        while batch_size(waiting, self._budget, sharing) > failed_size // 2:
            self._budget = self._budget * 3 // 4
        notify(f"note: out of memory; going on with batches of {self._budget:,} tokens.")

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

    def answer(self, requests: Sequence[Request]) -> Replies:
        template, context = self._checkpoint.template, self._checkpoint.context
        jobs, too_long = template.fitting_jobs(requests, context)
        note_short_context(jobs, context)
        if self._model is None:
            self.notes |= template.describe(requests[0].decoding)
            self._model = self._load()
        yield from too_long
        for group in _groups(jobs):
            yield from self._answer_group(group)
