"""vLLM in this process. It gets token ids, so its prompts are exactly those of the transformers engine.

Use only what vLLM documents. tests/support/vllm_interface.py holds each name and argument against vLLM's source.
"""

import math
import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from multiprocessing.process import BaseProcess
from typing import TYPE_CHECKING, Any

from colldate_bench.engines.local.adapter import Adapter
from colldate_bench.engines.local.chat_template import Job, is_short_of_room, note_short_context, scored_reply
from colldate_bench.engines.local.checkpoint import Checkpoint
from colldate_bench.engines.local.local_engine import LocalEngine
from colldate_bench.engines.local.soundness import PROBE, cannot_compute
from colldate_bench.engines.local.vllm_start import check_files, start_arguments
from colldate_bench.engines.local.waiting import show_downloads_alone, waiting_for
from colldate_bench.engines.protocol import Notes, Replies, Reply, Request
from colldate_bench.engines.settings import EngineSettings
from colldate_builder.errors import ColldateError, InputError, option

if TYPE_CHECKING:
    from vllm import RequestOutput

_QUEUED = 4096  # Enough to keep any GPU's scheduler full.
_PROBED_SCORES = 5
_LONGEST_WATCHED_REPLY = 1024  # vLLM keeps a record for each token that it scores, which is too much for thinking.


def _scoring(job: Job, from_cache: bool) -> dict[str, Any]:
    if not job.continuation_ids:
        # The reply's own likelihood shows whether the model's scores were numbers throughout.
        return {"logprobs": 0} if job.cap <= _LONGEST_WATCHED_REPLY else {}
    if not from_cache:
        return {"prompt_logprobs": 0}  # Scores every token, and so computes the whole prompt again.
    return {
        "prompt_logprob_start": len(job.prompt_ids) - 1,
        "prompt_logprob_token_ids": [[token] for token in job.continuation_ids],
        "skip_reading_prefix_cache": False,
    }


def _sampling(job: Job, stop_ids: list[int], from_cache: bool) -> Any:
    from vllm import SamplingParams

    decoding = job.request.decoding
    return SamplingParams(
        max_tokens=job.cap,
        temperature=decoding.temperature,
        top_p=decoding.top_p,
        top_k=decoding.top_k,
        repetition_penalty=1.0,
        seed=job.request.seed if decoding.temperature else None,
        # Our stop tokens replace vLLM's, which knows neither the template's nor an adapter's.
        stop_token_ids=stop_ids,
        ignore_eos=True,
        detokenize=False,
        **_scoring(job, from_cache),
    )


def _logprob(job: Job, output: "RequestOutput") -> float | None:
    """None where the cache reached into the continuation, so that vLLM scored nothing."""
    if output.prompt_token_id_logprobs is not None:
        return float(output.prompt_token_id_logprobs.sum())
    if not output.prompt_logprobs:
        return None
    steps = output.prompt_logprobs[len(job.prompt_ids) :]
    return float(sum(steps[place][token].logprob for place, token in enumerate(job.continuation_ids)))


def _unless_killed(processes: Sequence[BaseProcess], work: Callable[[], Any]) -> Any:
    """If the system kills vLLM's engine process, as for lack of memory, a call into vLLM waits for ever."""
    if not processes:  # The engine runs in this process.
        return work()
    future: Future[Any] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()  # A pool's thread would hold up the program's exit.
    while not wait([future], timeout=1).done:
        if not all(process.is_alive() for process in processes):
            raise RuntimeError("its engine process has ended")
    return future.result()


class VllmEngine(LocalEngine):
    def __init__(self, settings: EngineSettings, weights: str | None) -> None:
        os.environ.setdefault("VLLM_NO_USAGE_STATS", "1")
        os.environ.setdefault("VLLM_LOGGING_STREAM", "ext://sys.stderr")  # Standard output is for results.
        os.environ.setdefault("VLLM_LOGGING_LEVEL", "WARNING")
        if settings.batch_invariant:
            os.environ["VLLM_BATCH_INVARIANT"] = "1"
        show_downloads_alone()
        self._settings = settings
        self._checkpoint = Checkpoint(settings, weights)
        self._llm: Any = None
        self._lora: Any = None
        self._processes: list[BaseProcess] = []
        self._context: int | None = None
        self.notes: Notes = {}

    def _probe(self, lora: Any) -> list[float]:
        """The highest scores for the token that follows a few words."""
        from vllm import SamplingParams

        ids = self._checkpoint.template.tokenizer.encode(PROBE, add_special_tokens=False)
        sampling = SamplingParams(max_tokens=1, temperature=0, logprobs=_PROBED_SCORES, detokenize=False)
        outputs = self._llm.generate([{"prompt_token_ids": ids}], sampling, lora_request=lora, use_tqdm=False)
        scores = outputs[0].outputs[0].logprobs[0]
        return sorted(scores[token].logprob for token in scores)

    def _working_lora(self, adapter: Adapter, plain_scores: list[float]) -> Any:
        """vLLM skips in silence the layers that it cannot place, and the run would then measure the plain model."""
        from vllm.lora.request import LoRARequest

        lora = LoRARequest("adapter", 1, str(adapter.folder))
        advice = f"Merge it, or use {option('engine', 'transformers')}."
        try:
            scores = self._probe(lora)
        except Exception as error:
            cause = self._checkpoint.cause(error)
            raise InputError(f"vLLM cannot load the adapter {adapter.name}: {cause}. {advice}") from error
        if scores == plain_scores:
            raise InputError(f"In vLLM, the adapter {adapter.name} changes nothing. {advice}")
        return lora

    def _launch(self, arguments: dict[str, Any]) -> list[float]:
        """Returns the scores of a first probe."""
        import vllm

        others = set(multiprocessing.active_children())
        try:
            self._llm = vllm.LLM(self._settings.model, **arguments)
            self._processes = list(set(multiprocessing.active_children()) - others)
            scores = self._probe(lora=None)
        except Exception as error:  # vLLM's errors share no base class.
            advice = f"Adjust it with {option('engine_args', flag='--engine-arg')}, "
            advice += f"or use {option('engine', 'transformers')}."
            if arguments["dtype"] == "bfloat16":
                advice += f" A GPU without bfloat16, such as the T4, needs {option('dtype', 'float16')}."
            raise InputError(f"vLLM could not start: {self._checkpoint.cause(error)}. {advice}") from error
        self.notes |= {"vllm": vllm.__version__, "dtype": arguments["dtype"]}
        return scores

    def _start(self, jobs: Sequence[Job]) -> None:
        checkpoint = self._checkpoint
        self.notes |= checkpoint.template.describe(jobs[0].request.decoding)
        arguments = start_arguments(checkpoint, self._settings, jobs)
        with waiting_for(f"Loading {self._settings.model} in vLLM"):
            check_files(checkpoint, self._settings)
            scores = self._launch(arguments)
            if not all(map(math.isfinite, scores)) or len(set(scores)) == 1:
                raise cannot_compute(checkpoint.name)
            if checkpoint.adapter:
                self._lora = self._working_lora(checkpoint.adapter, scores)
        self._context = self._limit(arguments["max_model_len"])
        if checkpoint.short_context and self._context:
            self.notes["position_scale"] = "long" if self._context > checkpoint.short_context else "short"

    def _limit(self, max_model_len: object) -> int | None:
        """vLLM also takes "auto", -1 and "8k". It then refuses by itself a prompt that is too long."""
        return max_model_len if isinstance(max_model_len, int) and max_model_len > 0 else self._checkpoint.context

    def _jobs(self, requests: Sequence[Request]) -> tuple[list[Job], list[Reply]]:
        checkpoint = self._checkpoint
        own_limit = self._settings.engine_args.get("max_model_len")
        limit = self._context or self._limit(own_limit)
        jobs, too_long = checkpoint.fitting_jobs(requests, limit)
        is_fitted_to_the_plan = own_limit is None and limit not in (checkpoint.context, checkpoint.short_context)
        if self._llm is None:
            self._start(jobs)
            if self._context and self._context < max(len(job.ids) + job.cap for job in jobs):
                return self._jobs(requests)
        elif is_fitted_to_the_plan and any(map(is_short_of_room, jobs)):
            raise ColldateError("vLLM was started without room to think. Run the same command again, and it will be.")
        note_short_context(jobs, limit)
        return jobs, too_long

    def _scores_from_cache(self, jobs: Sequence[Job]) -> bool:
        """Whether vLLM can score the end of a prompt alone. Where it cannot, it refuses such a request at once."""
        job = next((job for job in jobs if job.continuation_ids), None)
        if job is None:
            return False
        try:
            sampling = _sampling(job, [], from_cache=True)
            self._llm.generate([{"prompt_token_ids": job.ids}], sampling, lora_request=self._lora, use_tqdm=False)
        except Exception:
            return False
        return True

    def _enqueue(self, jobs: Sequence[Job], from_cache: bool) -> dict[str, Job]:
        stop_ids = sorted(self._checkpoint.stop_ids)
        prompts = [{"prompt_token_ids": job.ids} for job in jobs]
        sampling = [_sampling(job, stop_ids, from_cache) for job in jobs]
        queued_ids = self._llm.enqueue(prompts, sampling, lora_request=self._lora, use_tqdm=False)
        # `enqueue` adds a random suffix to each id, which the outputs lack.
        return {queued.partition("-")[0]: job for queued, job in zip(queued_ids, jobs, strict=True)}

    def _reply(self, job: Job, output: "RequestOutput") -> Reply | None:
        """None for a continuation that has to be scored again, without the cache."""
        result = output.outputs[0]
        if result.finish_reason not in ("stop", "length"):
            return Reply(job.request.key, "", "failed", error=f"vLLM ended the request with {result.finish_reason!r}")
        logprob = _logprob(job, output) if job.continuation_ids else result.cumulative_logprob
        if logprob is not None and not math.isfinite(logprob):
            raise cannot_compute(self._checkpoint.name)
        if job.continuation_ids:
            return None if logprob is None else scored_reply(job, logprob, output.num_cached_tokens)
        stopped = result.finish_reason == "stop"
        return self._checkpoint.template.reply(job, result.token_ids, stopped, output.num_cached_tokens)

    def _step(self) -> list["RequestOutput"]:
        if not self._llm.llm_engine.has_unfinished_requests():
            raise RuntimeError("it has finished without answering every request")
        outputs: list[RequestOutput] = self._llm.llm_engine.step()
        return outputs

    def _run(self, jobs: Sequence[Job], from_cache: bool) -> Replies:
        """Yields a reply to each job that got one."""
        waiting = deque(sorted(jobs, key=lambda job: job.ids))  # Neighbours share prefixes while those are cached.
        running: dict[str, Job] = {}
        try:
            while waiting or running:
                if waiting and len(running) <= _QUEUED // 2:
                    batch = [waiting.popleft() for _ in range(min(len(waiting), _QUEUED // 2))]
                    running |= self._enqueue(batch, from_cache)
                output: RequestOutput
                for output in _unless_killed(self._processes, self._step):
                    job = running.pop(output.request_id, None) if output.finished else None
                    if job and (reply := self._reply(job, output)):
                        yield reply
        except GeneratorExit:
            with suppress(Exception):  # An engine that has died has nothing left to abort.
                self._llm.llm_engine.abort_request(list(running))
            raise
        except ColldateError:
            raise
        except Exception as error:
            cause = self._checkpoint.cause(error)
            raise ColldateError(
                f"vLLM stopped: {cause}. The replies so far are saved; the same command resumes."
            ) from error

    def _replies(self, jobs: Sequence[Job]) -> Replies:
        unanswered = {job.request.key: job for job in jobs}
        for reply in self._run(jobs, self._scores_from_cache(jobs)):
            del unanswered[reply.key]
            yield reply
        yield from self._run(list(unanswered.values()), from_cache=False)
