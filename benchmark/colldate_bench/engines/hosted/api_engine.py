"""Asks a chat API concurrently, and waits out the faults that pass."""

import asyncio
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import tenacity

from colldate_bench.engines.hosted.api import Api
from colldate_bench.engines.hosted.background import Deliver, replies_of
from colldate_bench.engines.hosted.exchange import Exchange, RateLimited, Rejected, TryAgain
from colldate_bench.engines.hosted.rate_limit import RateLimit
from colldate_bench.engines.protocol import Notes, PromptTooLong, Replies, Reply, Request
from colldate_bench.engines.settings import EngineSettings
from colldate_builder.errors import ColldateError, InputError

_FIRST_WAIT, _LONGEST_WAIT = 0.25, 30.0
_FAILURES_IN_A_ROW = 24
# A limit that lets others through may be about this one request, so its turns are bounded too.
_RATE_LIMITS_A_RETRY = 20
_STAGGER = 0.001  # Workers that start together stay in step, and then queue for the processor together.


def _backoff(state: tenacity.RetryCallState) -> float:
    doubling = _FIRST_WAIT * 2 ** min(state.attempt_number - 1, 16)
    jittered = tenacity.wait_random(0.5 * doubling, 1.5 * doubling)(state)
    fault = state.outcome.exception() if state.outcome else None
    asked_for = fault.wait if isinstance(fault, TryAgain) else None
    return max(asked_for or 0, min(jittered, _LONGEST_WAIT))


def _may_pass(fault: BaseException) -> bool:
    """A rate limit that gets this far has already been waited for."""
    return isinstance(fault, TryAgain) and not isinstance(fault, RateLimited)


class ApiEngine:
    """It learns what a model accepts from the server's refusals, never from its name."""

    def __init__(self, api: Api, settings: EngineSettings) -> None:
        self._settings = settings
        self._exchange = Exchange(api, settings)
        self._rate_limit = RateLimit(first_pause=4 * _FIRST_WAIT)
        self._failures_in_a_row = 0
        self.notes: Notes = self._exchange.notes

    def prepare(self, requests: Sequence[Request], stored_notes: Mapping[str, Any]) -> None:
        self._exchange.fields.resume(stored_notes)

    async def _ask_within_the_limit(self, client: Any, request: Request) -> Reply:
        limit, retries = self._rate_limit, self._settings.retries
        turns_left = _RATE_LIMITS_A_RETRY * retries
        while True:
            await limit.wait()
            sent_at = time.monotonic()
            try:
                reply = await self._exchange.ask(client, request)
            except RateLimited as fault:
                is_news = limit.is_news(sent_at)
                if not turns_left or (is_news and limit.pauses >= retries):
                    raise
                turns_left -= 1
                if is_news:
                    limit.pause(fault.wait)
            else:
                limit.lifted()
                return reply

    async def _ask(self, client: Any, request: Request) -> Reply:
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception(_may_pass),
            stop=tenacity.stop_after_attempt(self._settings.retries + 1),
            wait=_backoff,
            reraise=True,
        )
        try:
            return await retrying(self._ask_within_the_limit, client, request)
        except TryAgain as fault:
            return Reply(request.key, "", "failed", error=str(fault))

    def _count(self, reply: Reply) -> None:
        if reply.outcome != "failed":
            self._failures_in_a_row = 0
        elif not reply.is_too_long:
            self._failures_in_a_row += 1
        if self._failures_in_a_row == _FAILURES_IN_A_ROW:
            server = self._exchange.server
            raise ColldateError(f"{server} keeps failing ({reply.error}). The same command resumes the run.")

    async def _work(self, client: Any, requests: Iterator[Request], deliver: Deliver) -> None:
        for request in requests:
            try:
                reply = await self._ask(client, request)
            except Rejected as fault:
                reply = Reply(request.key, "", "failed", error=str(fault))
            deliver(reply)
            self._count(reply)

    async def _first_reply(self, client: Any, requests: Sequence[Request]) -> Reply:
        """One request goes first, alone, so that a wrong key, a refused field or a short context costs little."""
        by_length = sorted(requests, key=lambda request: len(request.prompt))
        shortest, longest = by_length[0], by_length[-1]
        # A server may object to one page alone, so its rejection is believed only after another.
        for request in dict.fromkeys([shortest, longest]):
            try:
                reply = await self._ask(client, request)
            except Rejected as fault:
                reply = Reply(request.key, "", "failed", error=str(fault))
                continue
            if reply.is_too_long and request is shortest:
                raise PromptTooLong(reply.key, reply.error or "")
            return reply
        if self._exchange.fields.settled:
            return reply
        raise InputError(f"{self._exchange.server} rejected the request. ({reply.error})")

    async def _ask_one(self, requests: Sequence[Request], deliver: Deliver) -> None:
        async with self._exchange.connect() as client:
            first = await self._first_reply(client, requests)
        deliver(first)

    async def _ask_all(self, requests: Sequence[Request], deliver: Deliver) -> None:
        waiting = iter(requests)
        async with self._exchange.connect() as client, asyncio.TaskGroup() as workers:
            for _ in range(min(self._settings.concurrency, len(requests))):
                workers.create_task(self._work(client, waiting, deliver))
                await asyncio.sleep(_STAGGER)

    def answer(self, requests: Sequence[Request]) -> Replies:
        if not requests:
            return
        # Nothing more is sent until the caller has seen this reply, which may show thinking or another model.
        (first,) = replies_of(partial(self._ask_one, requests), at_a_time=1)
        yield first
        self._count(first)
        if rest := [request for request in requests if request.key != first.key]:
            yield from replies_of(partial(self._ask_all, rest), at_a_time=self._settings.concurrency // 32 + 1)
