"""vLLM in this process. It gets token ids, so its prompts are exactly those of the transformers engine."""

import os
from collections.abc import Sequence
from itertools import islice
from typing import Any

from colldate_bench.engines.local.chat_template import Job, scored_reply
from colldate_bench.engines.local.checkpoint import Checkpoint
from colldate_bench.engines.protocol import Notes, Replies, Reply, Request
from colldate_bench.engines.settings import EngineSettings
from colldate_builder.errors import InputError, first_line

_QUEUED = 4096  # Enough to keep any GPU's scheduler full.


def _sampling(job: Job) -> Any:
    from vllm import SamplingParams

    decoding = job.request.decoding
    return SamplingParams(
        max_tokens=job.cap,
        temperature=decoding.temperature,
        top_p=decoding.top_p,
        top_k=decoding.top_k,
        repetition_penalty=1.0,
        seed=job.request.seed if decoding.temperature else None,
        prompt_logprobs=0 if job.continuation_ids else None,
        detokenize=False,
    )


class VllmEngine:
    def __init__(self, settings: EngineSettings, weights: str | None) -> None:
        os.environ.setdefault("VLLM_NO_USAGE_STATS", "1")
        os.environ.setdefault("VLLM_LOGGING_STREAM", "ext://sys.stderr")  # Standard output is for results.
        os.environ.setdefault("VLLM_LOGGING_LEVEL", "WARNING")
        if settings.batch_invariant:
            os.environ["VLLM_BATCH_INVARIANT"] = "1"
        self._settings = settings
        self._checkpoint = Checkpoint(settings, weights)
        self._context: int | None = settings.engine_args.get("max_model_len")
        self._llm: Any = None
        self.notes: Notes = {}

    def arguments(self, jobs: Sequence[Job]) -> dict[str, Any]:
        """For `vllm.LLM`. The context fits the plan, which leaves the most memory for the prefix cache."""
        template, decoding = self._checkpoint.template, jobs[0].request.decoding
        may_think = template.has_thinking_tags and not template.has_thinking_switch
        needed = max(len(job.ids) + (decoding.thinking_cap if may_think else job.cap) for job in jobs) + 1
        return {
            "revision": self._checkpoint.commit,
            "tokenizer_revision": self._checkpoint.commit,
            "dtype": self._settings.dtype or "auto",
            "trust_remote_code": self._settings.trust_remote_code,
            "max_model_len": min(needed, self._checkpoint.context or needed),
            "enable_prefix_caching": self._settings.share_prefixes,
            "generation_config": "vllm",
        } | self._settings.engine_args

    def _start(self, jobs: Sequence[Job]) -> None:
        import vllm

        self.notes |= self._checkpoint.template.describe(jobs[0].request.decoding)
        try:
            self._llm = vllm.LLM(self._settings.model, **self.arguments(jobs))
        except Exception as error:  # vLLM's errors share no base class.
            raise InputError(
                f"vLLM could not start: {first_line(error)} Adjust it with --engine-arg, or use --engine transformers."
            ) from error
        config = self._llm.llm_engine.model_config
        self._context = config.max_model_len
        self.notes |= {"vllm": vllm.__version__, "dtype": str(config.dtype).removeprefix("torch.")}

    def _reply(self, job: Job, output: Any) -> Reply:
        result = output.outputs[0]
        if result.finish_reason in ("abort", "error"):
            return Reply(job.request.key, "", "failed", error=f"vLLM ended the request with {result.finish_reason!r}")
        if job.continuation_ids:
            steps = zip(output.prompt_logprobs[len(job.prompt_ids) :], job.continuation_ids, strict=True)
            return scored_reply(job, sum(step[token].logprob for step, token in steps))
        stopped = result.finish_reason == "stop"
        return self._checkpoint.template.reply(job, result.token_ids, stopped, output.num_cached_tokens)

    def answer(self, requests: Sequence[Request]) -> Replies:
        limit = self._context if self._context and self._context > 0 else self._checkpoint.context
        jobs = self._checkpoint.template.jobs(requests, limit)
        if self._llm is None:
            self._start(jobs)
        waiting = iter(sorted(jobs, key=lambda job: job.ids))  # Neighbours share prefixes while those are still cached.
        running: dict[str, Job] = {}
        try:
            while True:
                if len(running) <= _QUEUED // 2 and (batch := list(islice(waiting, _QUEUED // 2))):
                    prompts = [{"prompt_token_ids": job.ids} for job in batch]
                    ids = self._llm.enqueue(prompts, list(map(_sampling, batch)), use_tqdm=False)
                    # `enqueue` adds a random suffix to each id, which the outputs lack.
                    running |= {queued.partition("-")[0]: job for queued, job in zip(ids, batch, strict=True)}
                if not running:
                    return
                for output in self._llm.llm_engine.step():
                    if output.finished and output.request_id in running:
                        yield self._reply(running.pop(output.request_id), output)
        except GeneratorExit:
            self._llm.llm_engine.abort_request(list(running))
            raise
