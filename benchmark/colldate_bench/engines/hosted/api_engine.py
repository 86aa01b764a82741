"""Asks a chat API concurrently. It learns what a model accepts from the server's refusals, never from its name."""

import asyncio
import json
import logging
import re
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import httpx2
import msgspec
import tenacity

from colldate_bench.engines.hosted.api import NO_KEY, Api, Body, fault_of, server_sampling
from colldate_bench.engines.protocol import ANSWER_CAP, Decoding, Notes, PromptTooLong, Replies, Reply, Request
from colldate_bench.engines.settings import EngineSettings
from colldate_builder.errors import ColldateError, InputError

_FIRST_WAIT, _LONGEST_WAIT, _LONGEST_RETRY_AFTER = 0.25, 30.0, 600.0
_FAILURES_IN_A_ROW = 24
_STAGGER = 0.001  # Workers that start together stay in step, and then queue for the processor together.
_HAND_OVER_EVERY = 0.02

logger = logging.getLogger(__name__)


class _TryAgain(Exception):
    def __init__(self, reason: str, wait: float | None = None) -> None:
        super().__init__(reason)
        self.wait = wait


def _retry_after(response: Any) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, min(float(response.headers["retry-after"]), _LONGEST_RETRY_AFTER))
    return None


def _wait(state: tenacity.RetryCallState) -> float:
    fault = state.outcome.exception() if state.outcome else None
    backoff = tenacity.wait_random_exponential(2 * _FIRST_WAIT, _LONGEST_WAIT)
    return max(getattr(fault, "wait", None) or 0, backoff(state))


class ApiEngine:
    def __init__(self, api: Api, settings: EngineSettings) -> None:
        self._api, self._settings = api, settings
        self._refused: set[str] = set()
        self._reached = False
        self._accepted: tuple[Decoding, int] | None = None  # What shaped the last request that was answered.
        self._failures = 0
        self._url = api.path
        address = urlsplit(settings.base_url or "")
        self._server = address.netloc.rpartition("@")[2] or f"the {api.sdk.__name__} API"
        self._secrets = [s for s in (api.key, address.password, address.query) if s and s != NO_KEY and len(s) > 3]
        self.notes: Notes = {api.sdk.__name__: api.sdk.__version__, "template": "the server's, which cannot be seen"}
        self.notes["own_server"] = bool(settings.base_url)

    def _scrubbed(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[hidden]")
        return " ".join(re.sub(r"\bsk-[\w*-]{6,}", "[hidden]", text).split())[:400]

    def _negotiate(self, request: Request, body: Body, message: str) -> bool:
        """Give up the fields that an error names. If it names none, give up those that only open servers know."""
        optional = self._api.refusable(body)
        named = {name for name in optional if re.search(rf"\b{name}\b", message)}
        culprits = named or (set() if self._accepted else set(server_sampling(request)) & set(optional))
        if fresh := culprits - self._refused:
            self._refused |= fresh
            self.notes["refused_fields"] = sorted(self._refused)
            logger.info("the server refuses %s; run.json records what is sent instead.", ", ".join(sorted(fresh)))
        return self._body(request) != body

    def _body(self, request: Request) -> Body:
        return self._api.body(request, self._refused) | self._settings.engine_args

    def _rejected(self, request: Request, body: Body, response: Any) -> Reply | None:
        """Raises, or returns the request's outcome, or None to ask again with other fields."""
        message = f"HTTP {response.status_code}: {self._scrubbed(response.text)}"
        match fault_of(response.status_code, response.text):
            case "passing":
                raise _TryAgain(message, _retry_after(response))
            case "key":
                raise InputError(f"{self._server} refused the key. Check the one in your environment. ({message})")
            case "quota":
                raise ColldateError(f"The quota is used up. Add credit, then run the same command. ({message})")
            case "not_found":
                raise InputError(
                    f"{self._server} has no such model or route. Check --model and --base-url. ({message})"
                )
            case "filtered":
                return Reply(request.key, "", "refused", error=message)
            case "too_long":
                if request.decoding.max_tokens > ANSWER_CAP:
                    message += " A lower --max-tokens may make room."
                raise PromptTooLong(request.key, f"the prompt and its reply do not fit the server's context. {message}")
        if self._negotiate(request, body, response.text):
            return None
        if not self._accepted:
            raise InputError(f"{self._server} rejected the request. ({message})")
        return Reply(request.key, "", "failed", error=message)

    def _accept(self, request: Request, response: Any) -> Reply:
        try:
            answer = json.loads(response.content)
            fields = msgspec.structs.asdict(self._api.reply(request.key, answer))
            reply = msgspec.convert(fields, Reply)
        except (ValueError, LookupError, TypeError, AttributeError, msgspec.ValidationError):
            raise _TryAgain(f"not a chat reply: {self._scrubbed(response.text)}") from None
        if self._accepted != (shape := (request.decoding, len(self._refused))):
            self._accepted = shape
            sent = self._api.body(request, self._refused)
            self.notes["sent"] = {name: sent[name] for name in sent if name not in ("model", "messages", "seed")}
        if served := answer.get("model"):
            self.notes["served_model"] = str(served)
        return reply

    async def _send(self, client: Any, request: Request) -> Reply:
        while True:
            body = self._body(request)
            try:
                # The clients' typed methods spend more time on each request than a fast server does.
                response = await client.post(self._url, body=body, cast_to=httpx2.Response)
            except self._api.sdk.APIStatusError as error:
                self._reached = True
                if reply := self._rejected(request, body, error.response):
                    return reply
            except self._api.sdk.APIConnectionError as error:
                if not self._reached and isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
                    raise InputError(
                        f"Cannot connect to {self._server}. Start the server, or check --base-url."
                    ) from None
                raise _TryAgain(f"{error} ({type(error.__cause__).__name__})") from None
            else:
                self._reached = True
                return self._accept(request, response)

    async def _ask(self, client: Any, request: Request) -> Reply:
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(_TryAgain),
            stop=tenacity.stop_after_attempt(self._settings.retries + 1),
            wait=_wait,
            reraise=True,
        )
        try:
            return await retrying(self._send, client, request)
        except _TryAgain as fault:
            return Reply(request.key, "", "failed", error=str(fault))

    async def _work(self, client: Any, requests: Iterator[Request], deliver: Callable[[Reply], None]) -> None:
        for request in requests:
            reply = await self._ask(client, request)
            deliver(reply)
            self._failures = self._failures + 1 if reply.outcome == "failed" else 0
            if self._failures == _FAILURES_IN_A_ROW:
                raise ColldateError(f"{self._server} keeps failing ({reply.error}). The same command resumes the run.")

    async def _run(self, requests: Sequence[Request], deliver: Callable[[Reply], None]) -> None:
        settings = self._settings
        # The clients' aiohttp back end needs a third less processor time a request than their default.
        limits = httpx2.Limits(max_connections=settings.concurrency, max_keepalive_connections=settings.concurrency)
        async with self._api.client(
            base_url=settings.base_url,
            timeout=httpx2.Timeout(settings.timeout, connect=min(settings.timeout, 20)),
            max_retries=0,
            http_client=self._api.sdk.DefaultAioHttpClient(limits=limits),
        ) as client:
            # A whole address spares the client from joining it to its base for each request.
            self._url = str(client.base_url.copy_with(path=client.base_url.path.rstrip("/") + self._api.path))
            # The longest prompt goes first, alone: a wrong key, a refused field or a short context costs one request.
            longest = max(requests, key=lambda request: len(request.prompt))
            await self._work(client, iter([longest]), deliver)
            rest = (request for request in requests if request is not longest)
            async with asyncio.TaskGroup() as workers:
                for _ in range(min(settings.concurrency, len(requests))):
                    workers.create_task(self._work(client, rest, deliver))
                    await asyncio.sleep(_STAGGER)

    def answer(self, requests: Sequence[Request]) -> Replies:
        """The event loop has a thread of its own, so this also works inside a notebook's loop."""
        arrivals: deque[Reply | BaseException | None] = deque()
        ready = threading.Event()

        def deliver(arrival: Reply | BaseException | None) -> None:
            arrivals.append(arrival)
            # Waking a thread costs a fifth as much as a request, so busy runs hand over a few replies at a time.
            if len(arrivals) > self._settings.concurrency // 32 or not isinstance(arrival, Reply):
                ready.set()

        loop = asyncio.new_event_loop()
        task = loop.create_task(self._run(requests, deliver))

        def serve() -> None:
            try:
                loop.run_until_complete(task)
                deliver(None)
            except BaseException as error:
                deliver(error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error)

        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        try:
            while True:
                ready.wait(_HAND_OVER_EVERY)
                ready.clear()
                while arrivals:
                    if (arrival := arrivals.popleft()) is None:
                        return
                    if isinstance(arrival, BaseException):
                        raise arrival
                    yield arrival
        finally:
            loop.call_soon_threadsafe(task.cancel)
            thread.join()
            loop.close()
