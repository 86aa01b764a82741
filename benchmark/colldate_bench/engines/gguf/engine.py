"""The engine for GGUF files: llama.cpp on a CPU, or on whichever GPU it was built for."""

import os
import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import llama_cpp
import psutil

from colldate_bench.engines.gguf.decoder import LlamaDecoder
from colldate_bench.engines.gguf.files import GgufFile, find_gguf
from colldate_bench.engines.gguf.model import GgufModel, GgufTokenizer
from colldate_bench.engines.local import memory
from colldate_bench.engines.local.chat_template import ChatTemplate, Job, note_short_context
from colldate_bench.engines.local.local_engine import LocalEngine
from colldate_bench.engines.local.token_tree import Limits, TokenTree, groups_of
from colldate_bench.engines.local.waiting import waiting_for
from colldate_bench.engines.protocol import Notes, Replies, Reply, Request
from colldate_bench.engines.settings import EngineSettings
from colldate_builder.errors import InputError, option, unknown

BATCH_TOKENS = 8192
_LANES, _STEP = 64, 512
_MODEL_ARGUMENTS = ("n_gpu_layers", "main_gpu")
_CONTEXT_ARGUMENTS = ("n_threads", "flash_attn_type", "type_k", "type_v")


def _usable_cores() -> int:
    """A cluster's job is given some of a machine's cores, and a second thread on one core only slows the first."""
    cores = psutil.cpu_count(logical=False) or 1
    return min(cores, len(os.sched_getaffinity(0))) if sys.platform == "linux" else cores


def _check_arguments(engine_args: Mapping[str, Any]) -> None:
    known = (*_MODEL_ARGUMENTS, *_CONTEXT_ARGUMENTS)
    for name, value in engine_args.items():
        if name not in known:
            raise unknown("argument of llama.cpp", name, known)
        if not isinstance(value, int):
            raise InputError(f"llama.cpp's {name} takes a whole number.")


def _check_fits(file: GgufFile, others: Sequence[GgufFile]) -> None:
    total = memory.main_memory()
    if memory.fits(file.size, total):
        return
    smaller = [other for other in others if memory.fits(other.size, total)]
    advice = "Take a file of fewer bits, or a smaller model."
    if smaller:
        advice = f"{option('model', max(smaller, key=lambda other: other.size).name)} would fit."
    raise memory.too_large(file.name, file.size, total, advice)


class GgufEngine(LocalEngine):
    def __init__(self, settings: EngineSettings, weights: str | None) -> None:
        _check_arguments(settings.engine_args)
        self._settings = settings
        self._file, others = find_gguf(settings, weights)
        self._on_gpu = settings.device != "cpu" and llama_cpp.llama_supports_gpu_offload()
        if settings.device not in (None, "cpu") and not self._on_gpu:
            raise InputError(f"This llama-cpp-python was built without a GPU. Leave out {option('device')}.")
        has_own_memory = self._on_gpu and sys.platform != "darwin"
        if not has_own_memory:
            _check_fits(self._file, others)
        self.notes: Notes = {"llama_cpp": llama_cpp.__version__, "device": "gpu" if self._on_gpu else "cpu"}

    def _with_arguments(self, parameters: Any, names: Sequence[str]) -> Any:
        for name in self._settings.engine_args.keys() & names:
            setattr(parameters, name, self._settings.engine_args[name])
        return parameters

    @cached_property
    def _model(self) -> GgufModel:
        parameters = llama_cpp.llama_model_default_params()
        parameters.n_gpu_layers = -1 if self._on_gpu else 0
        parameters.check_tensors = True
        path = self._file.download()
        with waiting_for(f"Loading {self._file.name}"):
            return GgufModel(path, self._file.name, self._with_arguments(parameters, _MODEL_ARGUMENTS))

    @cached_property
    def _template(self) -> ChatTemplate:
        return ChatTemplate(GgufTokenizer(self._model), self._file.name)

    def _decoder(self, jobs: Sequence[Job]) -> LlamaDecoder:
        needs = [len(job.ids) + job.cap for job in jobs]
        capacity = max(min(self._settings.batch_tokens or BATCH_TOKENS, sum(needs)), *needs)
        short_context = self._model.short_context
        if short_context and max(needs) <= short_context:
            capacity = min(capacity, short_context)
        step = min(_STEP, capacity)
        parameters = llama_cpp.llama_context_default_params()
        parameters.n_threads = _usable_cores()
        parameters.offload_kqv = parameters.op_offload = self._on_gpu
        self._with_arguments(parameters, _CONTEXT_ARGUMENTS)
        parameters.n_threads_batch = parameters.n_threads
        return LlamaDecoder(self._model, Limits(capacity, min(_LANES, step), step), parameters)

    def _jobs(self, requests: Sequence[Request]) -> tuple[list[Job], list[Reply]]:
        if "quantization" not in self.notes:
            self.notes |= self._template.describe(requests[0].decoding)
            self.notes["quantization"] = self._model.quantization
        jobs, too_long = self._template.fitting_jobs(requests, self._model.context)
        note_short_context(jobs, self._model.context)
        return jobs, too_long

    def _replies(self, jobs: Sequence[Job]) -> Replies:
        model, template = self._model, self._template
        stop_ids = template.stop_ids | set(template.tokenizer.all_special_ids)
        sharing = self._settings.share_prefixes and not model.keeps_a_state
        for group in groups_of(jobs, model.short_context):
            decoder = self._decoder(group)
            try:
                for finished in TokenTree(decoder, group, sharing).answers(stop_ids):
                    yield finished.reply(template, stop_ids)
            finally:
                decoder.free()
