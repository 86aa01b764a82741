"""Asks a chat API concurrently, and waits out the faults that pass."""

import asyncio
import json
import random
import time
from collections.abc import Iterator, Sequence
from functools import partial

from colldate_bench.engines.hosted.api import Api
from colldate_bench.engines.hosted.background import Deliver, replies_of
from colldate_bench.engines.hosted.connection import Connection
from colldate_bench.engines.hosted.cut_prompts import CutPrompts
from colldate_bench.engines.hosted.faults import RateLimited, Rejected, TryAgain
from colldate_bench.engines.hosted.hosted_engine import HostedEngine
from colldate_bench.engines.hosted.rate_limit import RateLimit
from colldate_bench.engines.protocol import PromptTooLong, Replies, Reply, Request, failure
from colldate_builder.errors import ColldateError, InputError

_FIRST_WAIT, _LONGEST_WAIT = 0.25, 30.0
_FAILURES_IN_A_ROW = 24
# A limit that lets others through may be about this one request, so its turns are bounded too.
_RATE_LIMITS_A_RETRY = 20


def _pause_after(attempt: int, fault: TryAgain) -> float:
    """It doubles with each attempt, with some chance in it so that workers do not return together."""
    jittered: float = _FIRST_WAIT * 2 ** min(attempt, 16) * random.uniform(0.5, 1.5)
    return max(fault.wait or 0, min(jittered, _LONGEST_WAIT))


class ApiEngine(HostedEngine):
    def __init__(self, api: Api) -> None:
        super().__init__(api)
        self._concurrency = api.settings.concurrency
        self._connection = Connection(api)
        self._cut_prompts = CutPrompts()
        self._rate_limit = RateLimit(first_pause=4 * _FIRST_WAIT)
        self._failures_in_a_row = 0

    async def _prompt_tokens(self, request: Request) -> int | None:
        """The server's count for a prompt, whatever it replies."""
        response = await self._connection.post(self._fields.body(request))
        if response.status == 429 or response.status >= 500:
            raise TryAgain(f"HTTP {response.status} while checking that the prompt was not cut", response.retry_after)
        try:
            return self._api.reply(request.key, json.loads(response.content)).prompt_tokens
        except (ValueError, LookupError, TypeError, AttributeError):
            return None

    async def _ask_once(self, request: Request) -> Reply:
        """Sends the request again only in another form."""
        reply = None
        while reply is None:
            form = self._fields.form
            response = await self._connection.post(self._fields.body(request))
            reply = self._judge(request, form, response)
        if self._route.is_providers or not self._cut_prompts.is_suspect(request, reply.prompt_tokens):
            return reply
        trial_count = await self._prompt_tokens(self._cut_prompts.trial_of(request))
        return self._cut_prompts.verdict(reply, trial_count)

    async def _ask_within_the_limit(self, request: Request) -> Reply:
        limit, retries = self._rate_limit, self._retries
        turns_left = _RATE_LIMITS_A_RETRY * retries
        while True:
            await limit.wait()
            sent_at = time.monotonic()
            try:
                reply = await self._ask_once(request)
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

    async def _ask(self, request: Request) -> Reply:
        attempt = 0
        while True:
            try:
                return await self._ask_within_the_limit(request)
            except TryAgain as fault:
                # A rate limit that gets this far has already been waited for.
                if attempt == self._retries or isinstance(fault, RateLimited):
                    return failure(request.key, fault)
                await asyncio.sleep(_pause_after(attempt, fault))
                attempt += 1

    def _count(self, reply: Reply) -> None:
        if reply.outcome != "failed":
            self._failures_in_a_row = 0
        elif not reply.is_too_long:
            self._failures_in_a_row += 1
        if self._failures_in_a_row == _FAILURES_IN_A_ROW:
            raise ColldateError(f"{self._route.host} keeps failing ({reply.error}). The same command resumes the run.")

    async def _work(self, requests: Iterator[Request], deliver: Deliver) -> None:
        for request in requests:
            try:
                reply = await self._ask(request)
            except Rejected as fault:
                reply = failure(request.key, fault)
            deliver(reply)
            self._count(reply)

    async def _first_reply(self, requests: Sequence[Request]) -> Reply:
        """One request goes first, alone, so that a wrong key, a refused field or a short context costs little."""
        by_length = sorted(requests, key=lambda request: len(request.prompt))
        shortest, longest = by_length[0], by_length[-1]
        # A server may object to one page alone, so its rejection is believed only after another.
        for request in dict.fromkeys([shortest, longest]):
            try:
                reply = await self._ask(request)
            except Rejected as fault:
                reply = failure(request.key, fault)
                continue
            if reply.is_too_long and request is shortest:
                raise PromptTooLong(reply)
            return reply
        if self._fields.settled:
            return reply
        raise InputError(f"{self._route.host} rejected the request. ({reply.error})")

    async def _ask_one(self, requests: Sequence[Request], deliver: Deliver) -> None:
        async with self._connection:
            first = await self._first_reply(requests)
        deliver(first)

    async def _ask_all(self, requests: Sequence[Request], deliver: Deliver) -> None:
        waiting = iter(requests)
        async with self._connection, asyncio.TaskGroup() as workers:
            for _ in range(min(self._concurrency, len(requests))):
                workers.create_task(self._work(waiting, deliver))
                await asyncio.sleep(0)  # The first requests go out while the later workers start.

    def answer(self, requests: Sequence[Request]) -> Replies:
        if not requests:
            return
        # Nothing more is sent until the caller has seen this reply, which may show thinking or another model.
        (first,) = replies_of(partial(self._ask_one, requests), at_a_time=1)
        yield first
        self._count(first)
        if rest := [request for request in requests if request.key != first.key]:
            yield from replies_of(partial(self._ask_all, rest), at_a_time=self._concurrency // 32 + 1)
