"""vLLM in this process. It gets token ids, so its prompts are exactly those of the transformers engine."""

import os
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from colldate_bench.engines.local.adapter import Adapter
from colldate_bench.engines.local.chat_template import Job, is_short_of_room, note_short_context, scored_reply
from colldate_bench.engines.local.checkpoint import Checkpoint
from colldate_bench.engines.protocol import Notes, Replies, Reply, Request
from colldate_bench.engines.settings import EngineSettings
from colldate_builder.errors import ColldateError, InputError

_QUEUED = 4096  # Enough to keep any GPU's scheduler full.
# A hybrid model needs a block of state for each sequence, and will not start without. vLLM asks for up to 1,024.
_HYBRID_SEQUENCES = 128
_LORA_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)  # The only limits that vLLM accepts.
_PROBE_TOKENS = 16


def _scoring(job: Job, from_cache: bool) -> dict[str, Any]:
    if not job.continuation_ids:
        return {}
    if not from_cache:
        return {"prompt_logprobs": 0}  # Scores every token, and so computes the whole prompt again.
    return {
        "prompt_logprob_start": len(job.prompt_ids) - 1,
        "prompt_logprob_token_ids": [[token] for token in job.continuation_ids],
        "skip_reading_prefix_cache": False,
    }


def _sampling(job: Job, from_cache: bool) -> Any:
    from vllm import SamplingParams

    decoding = job.request.decoding
    return SamplingParams(
        max_tokens=job.cap,
        temperature=decoding.temperature,
        top_p=decoding.top_p,
        top_k=decoding.top_k,
        repetition_penalty=1.0,
        seed=job.request.seed if decoding.temperature else None,
        detokenize=False,
        **_scoring(job, from_cache),
    )


def _logprob(job: Job, output: Any) -> float | None:
    """None where the cache reached into the continuation, so that vLLM scored nothing."""
    if output.prompt_token_id_logprobs is not None:
        return float(output.prompt_token_id_logprobs.sum())
    if not output.prompt_logprobs:
        return None
    steps = output.prompt_logprobs[len(job.prompt_ids) :]
    return float(sum(step[token].logprob for step, token in zip(steps, job.continuation_ids, strict=True)))


def _fail_when_killed(client: Any) -> None:
    """If the system kills vLLM's engine process, as for lack of memory, its `step` would wait for ever."""
    reader, outputs = getattr(client, "output_queue_thread", None), getattr(client, "outputs_queue", None)
    if reader is None or outputs is None:  # The engine runs in this process.
        return

    def watch() -> None:
        reader.join()
        outputs.put(RuntimeError("its engine process has ended"))  # `step` raises what it finds in this queue.

    threading.Thread(target=watch, daemon=True).start()


class VllmEngine:
    def __init__(self, settings: EngineSettings, weights: str | None) -> None:
        os.environ.setdefault("VLLM_NO_USAGE_STATS", "1")
        os.environ.setdefault("VLLM_LOGGING_STREAM", "ext://sys.stderr")  # Standard output is for results.
        os.environ.setdefault("VLLM_LOGGING_LEVEL", "WARNING")
        if settings.batch_invariant:
            os.environ["VLLM_BATCH_INVARIANT"] = "1"
        self._settings = settings
        self._checkpoint = Checkpoint(settings, weights)
        self._adapter = self._checkpoint.adapter
        self._llm: Any = None
        self._lora: Any = None
        self._context: int | None = None
        self._scores_from_cache = False
        self._prepared: tuple[Sequence[Request], list[Job], list[Reply]] | None = None
        self.notes: Notes = {}

    def _context_needed(self, jobs: Sequence[Job]) -> int:
        template = self._checkpoint.template
        may_think = template.has_thinking_tags and not template.has_thinking_switch
        longest = 0
        for job in jobs:
            reply_tokens = job.request.decoding.thinking_cap if may_think else job.cap
            longest = max(longest, len(job.ids) + reply_tokens)
        needed = longest + 1
        return min(needed, self._checkpoint.context or needed)

    def arguments(self, jobs: Sequence[Job]) -> dict[str, Any]:
        """For `vllm.LLM`. The context fits the plan, which leaves the most memory for the prefix cache."""
        arguments = {
            "revision": self._checkpoint.commit,
            "tokenizer_revision": self._checkpoint.commit,
            "dtype": self._settings.dtype or "auto",
            "trust_remote_code": self._settings.trust_remote_code,
            "max_model_len": self._context_needed(jobs),
            "enable_prefix_caching": self._settings.share_prefixes,
            "generation_config": "vllm",
        }
        if self._checkpoint.is_hybrid:
            arguments["max_num_seqs"] = _HYBRID_SEQUENCES
        if self._checkpoint.is_multimodal:
            arguments["language_model_only"] = True
        if self._adapter:
            rank = self._adapter.rank
            arguments["enable_lora"] = True
            arguments["max_lora_rank"] = next((limit for limit in _LORA_RANKS if limit >= rank), rank)
        return arguments | self._settings.engine_args

    def _working_lora(self, adapter: Adapter, job: Job) -> Any:
        """vLLM skips in silence the layers that it cannot place, and the run would then measure the plain model."""
        from vllm import SamplingParams
        from vllm.lora.request import LoRARequest

        def scores(lora: Any) -> Any:
            prompt = {"prompt_token_ids": job.ids[-_PROBE_TOKENS:]}
            sampling = SamplingParams(max_tokens=1, temperature=0, prompt_logprobs=0, detokenize=False)
            (output,) = self._llm.generate([prompt], sampling, lora_request=lora, use_tqdm=False)
            return output.prompt_logprobs

        name, lora = self._settings.adapter, LoRARequest("adapter", 1, str(adapter.folder))
        try:
            has_effect = scores(lora) != scores(None)
        except Exception as error:
            cause = self._checkpoint.cause(error)
            raise InputError(f"Cannot load the adapter {name}. Is it for this model? ({cause})") from error
        if not has_effect:
            raise InputError(f"In vLLM, the adapter {name} changes nothing. Merge it, or use --engine transformers.")
        return lora

    def _start(self, jobs: Sequence[Job]) -> None:
        import vllm

        self.notes |= self._checkpoint.template.describe(jobs[0].request.decoding)
        arguments = self.arguments(jobs)
        try:
            self._llm = vllm.LLM(self._settings.model, **arguments)
        except Exception as error:  # vLLM's errors share no base class.
            cause = self._checkpoint.cause(error)
            raise InputError(
                f"vLLM could not start: {cause}. Adjust it with --engine-arg, or use --engine transformers."
            ) from error
        _fail_when_killed(self._llm.llm_engine.engine_core)
        if self._adapter:
            self._lora = self._working_lora(self._adapter, jobs[0])
        config = self._llm.llm_engine.vllm_config
        self._context = config.model_config.max_model_len
        # Only vLLM's newer model runner can score the end of a prompt alone.
        self._scores_from_cache = config.use_v2_model_runner and not config.cache_config.kv_sharing_fast_prefill
        self.notes |= {"vllm": vllm.__version__, "dtype": str(config.model_config.dtype).removeprefix("torch.")}

    def _jobs(self, requests: Sequence[Request]) -> tuple[list[Job], list[Reply]]:
        """The jobs, and the failures of prompts that are too long. Starts vLLM the first time."""
        own_limit = self._settings.engine_args.get("max_model_len")
        has_own_limit = isinstance(own_limit, int) and own_limit > 0  # vLLM also takes "auto" and "8k".
        limit = self._context or (own_limit if has_own_limit else self._checkpoint.context)
        jobs, too_long = self._checkpoint.template.fitting_jobs(requests, limit)
        if self._llm is None:
            self._start(jobs)
            if self._context and self._context < max(len(job.ids) + job.cap for job in jobs):
                return self._jobs(requests)
        elif own_limit is None and limit != self._checkpoint.context and any(map(is_short_of_room, jobs)):
            raise ColldateError("vLLM was started without room to think. Run the same command again, and it will be.")
        note_short_context(jobs, limit)
        return jobs, too_long

    def prepare(self, requests: Sequence[Request], stored_notes: Mapping[str, Any]) -> None:
        self._prepared = (requests, *self._jobs(requests))

    def _enqueue(self, jobs: Sequence[Job], from_cache: bool) -> dict[str, Job]:
        prompts = [{"prompt_token_ids": job.ids} for job in jobs]
        sampling = [_sampling(job, from_cache) for job in jobs]
        queued_ids = self._llm.enqueue(prompts, sampling, lora_request=self._lora, use_tqdm=False)
        # `enqueue` adds a random suffix to each id, which the outputs lack.
        return {queued.partition("-")[0]: job for queued, job in zip(queued_ids, jobs, strict=True)}

    def _reply(self, job: Job, output: Any) -> Reply | None:
        """None for a continuation that has to be scored again, without the cache."""
        result = output.outputs[0]
        if result.finish_reason not in ("stop", "length"):
            return Reply(job.request.key, "", "failed", error=f"vLLM ended the request with {result.finish_reason!r}")
        if job.continuation_ids:
            logprob = _logprob(job, output)
            return None if logprob is None else scored_reply(job, logprob, output.num_cached_tokens)
        stopped = result.finish_reason == "stop"
        return self._checkpoint.template.reply(job, result.token_ids, stopped, output.num_cached_tokens)

    def _run(self, jobs: Sequence[Job], from_cache: bool) -> Replies:
        """Yields a reply to each job that got one."""
        waiting = deque(sorted(jobs, key=lambda job: job.ids))  # Neighbours share prefixes while those are cached.
        running: dict[str, Job] = {}
        try:
            while waiting or running:
                if waiting and len(running) <= _QUEUED // 2:
                    batch = [waiting.popleft() for _ in range(min(len(waiting), _QUEUED // 2))]
                    running |= self._enqueue(batch, from_cache)
                for output in self._llm.llm_engine.step():
                    job = running.pop(output.request_id, None) if output.finished else None
                    if job and (reply := self._reply(job, output)):
                        yield reply
        except GeneratorExit:
            with suppress(Exception):  # An engine that has died has nothing left to abort.
                self._llm.llm_engine.abort_request(list(running))
            raise
        except Exception as error:
            cause = self._checkpoint.cause(error)
            raise ColldateError(
                f"vLLM stopped: {cause}. The replies so far are saved; the same command resumes."
            ) from error

    def answer(self, requests: Sequence[Request]) -> Replies:
        prepared, self._prepared = self._prepared, None
        if prepared and prepared[0] is requests:
            _, jobs, too_long = prepared
        else:
            jobs, too_long = self._jobs(requests)
        yield from too_long
        unanswered = {job.request.key: job for job in jobs}
        for reply in self._run(jobs, self._scores_from_cache):
            del unanswered[reply.key]
            yield reply
        yield from self._run(list(unanswered.values()), from_cache=False)
