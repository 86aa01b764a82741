"""Asks through a provider's batch API. Whenever it is killed, the same command goes on and pays for nothing twice."""

import logging
import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

import httpx2

from colldate_bench.engines.batch_journal import Batch, BatchJournal
from colldate_bench.engines.hosted.api import Api
from colldate_bench.engines.hosted.batches.service import BatchService, Ending, sdk_client, within_limits
from colldate_bench.engines.hosted.connection import Response
from colldate_bench.engines.hosted.faults import Rejected, TryAgain
from colldate_bench.engines.hosted.fields import Form
from colldate_bench.engines.hosted.hosted_engine import HostedEngine
from colldate_bench.engines.protocol import Replies, Reply, Request, failure
from colldate_bench.engines.thinking import ran_out_of_room
from colldate_builder.errors import ColldateError, InputError, option

logger = logging.getLogger(__name__)

T = TypeVar("T")

_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 60.0


def _pauses() -> Iterator[float]:
    pause = _FIRST_PAUSE
    while True:
        yield pause
        pause = min(1.5 * pause, _LONGEST_PAUSE)


def _name(mark: str, key: str) -> str:
    """Two models get requests with the same keys, so a batch's mark goes before them."""
    return f"{mark}-{key}"


class BatchEngine(HostedEngine):
    """No request is sent directly. What a model refuses is learned from a batch's errors, which cost nothing."""

    def __init__(self, api: Api, service: Callable[[Any], BatchService]) -> None:
        super().__init__(api)
        self._service = service(sdk_client(api))
        self._waiting: dict[str, Request] = {}
        self._failures: Counter[str] = Counter()
        self._failed_starts = 0
        self._room_in_queue: int | None = None
        self._reached = False

    def keep_batches_in(self, journal: BatchJournal) -> None:
        self._journal = journal

    def _call(self, call: Callable[[], T], if_missing: str = "") -> T:
        """One call to the provider. Raises `TryAgain`, or a `ColldateError` if the provider has refused it.

        `if_missing` is the message for a call that names a batch which the provider does not have.
        """
        sdk, host = self._service.sdk, self._route.host
        try:
            result = call()
        except (sdk.APIConnectionError, httpx2.TransportError) as error:
            raise TryAgain(f"the connection to {host} failed ({type(error).__name__})") from None
        except sdk.APIStatusError as error:
            self._reached = True
            if error.status_code in (404, 405):
                no_batch_api = f"{host} has no batch API. Leave out {option('batch', True)}."
                raise InputError(if_missing or no_batch_api) from None
            if error.status_code == 403:
                raise InputError(self._route.key_advice()) from None
            response = Response(error.status_code, error.response.content)
            self._outcome_of_error("", 0, response.status, response)
            raise self._refused(response.text) from None
        self._reached = True
        return result

    def _refused(self, reason: str) -> InputError:
        return InputError(f"{self._route.host} refused the batch. ({self._scrubber.message(reason)})")

    def _persistently(self, call: Callable[[], T], if_missing: str = "") -> T:
        """For a call that is harmless to repeat."""
        attempt, pauses = 0, _pauses()
        while True:
            try:
                return self._call(call, if_missing)
            except TryAgain as fault:
                # While a batch runs, the network may be gone for hours, as under a closed lid.
                if attempt >= self._retries and not (self._reached and self._journal.batches):
                    raise ColldateError(f"Gave up for now: {fault}. The same command goes on.") from None
                if attempt == self._retries:
                    logger.info("%s. The batches are safe; still trying.", fault)
                time.sleep(max(next(pauses), fault.wait or 0))
                attempt += 1

    def _submit(self, requests: Sequence[Request]) -> None:
        """Starts one batch, of as many of these requests as it may hold."""
        service, form, mark = self._service, self._fields.form, secrets.token_hex(6)
        most = self._room_in_queue or service.most_requests
        lines = [service.line(_name(mark, request.key), self._fields.body(request)) for request in requests[:most]]
        lines = within_limits(lines, service.most_bytes)
        requests = requests[: len(lines)]
        receipt = self._persistently(partial(service.receipt, lines))
        cap = max(request.decoding.max_tokens for request in requests)
        keys = [request.key for request in requests]
        batch = Batch(mark, receipt, len(keys), cap, form.refused, form.highest_cap, keys)
        self._journal.batches.append(batch)
        self._journal.save()
        try:
            batch.id = self._call(partial(service.start, receipt, lines))
        except TryAgain as fault:
            # It may have started all the same. It stays in the journal, and is looked for before it is sent again.
            self._failed_starts += 1
            if self._failed_starts > self._retries:
                raise ColldateError(f"Cannot start a batch: {fault}. The same command goes on.") from None
            time.sleep(min(_FIRST_PAUSE * 4**self._failed_starts, _LONGEST_PAUSE))
            return
        except ColldateError:
            self._journal.forget(batch, keys)
            raise
        self._failed_starts = 0
        self._journal.save()

    def _wait_for(self, batch_id: str) -> Ending:
        logger.info("waiting for batch %s, which may take a day. The same command resumes the wait.", batch_id)
        if_missing = (
            f"{self._route.host} does not have batch {batch_id}. Use the account that started it. "
            f"If its results are gone, delete {self._journal.path} to ask again."
        )
        pauses = _pauses()
        while (ending := self._persistently(partial(self._service.ending, batch_id), if_missing)) is None:
            time.sleep(next(pauses))
        return ending

    def _ending_of(self, batch: Batch) -> Ending | None:
        """Waits for it. None if it never started."""
        if batch.id:
            return self._wait_for(batch.id)
        for candidate in self._persistently(partial(self._service.candidates, batch)):
            ending = self._wait_for(candidate)
            if ending.refusal or any(name.startswith(batch.mark) for name in ending.responses):
                return ending
        return None

    def _reply_to(self, request: Request, batch: Batch, response: Response | None) -> Reply | None:
        """None for a request that goes into another batch."""
        try:
            if response is None:
                raise TryAgain("its batch ended before it ran")
            reply = self._judge(request, Form(batch.refused, batch.highest_cap), response)
        except TryAgain as fault:
            self._failures[request.key] += 1
            if self._failures[request.key] <= self._retries:
                return None
            return failure(request.key, fault)
        except Rejected as fault:
            if not self._fields.settled:
                raise InputError(f"{self._route.host} rejected the requests. ({fault})") from None
            return failure(request.key, fault)
        # The run may have found since that the model thinks, and raised the cap.
        had_less_room = batch.cap < request.decoding.max_tokens
        return None if reply and had_less_room and ran_out_of_room(reply) else reply

    def _check_ending(self, batch: Batch, ending: Ending) -> None:
        if ending.queue_is_full and batch.size > 1:
            self._room_in_queue = batch.size // 2
            logger.info("the account's queue is full; going on with %s requests at a time.", f"{batch.size // 2:,}")
        elif ending.refusal:
            raise self._refused(ending.refusal)
        elif ending.was_cancelled and self._waiting:
            raise ColldateError("The batch was cancelled. Its replies are kept, and the same command asks the rest.")

    def _collect(self, batch: Batch) -> Replies:
        ending = self._ending_of(batch)
        if ending is None:
            self._journal.forget(batch, batch.keys)
            return
        if not self._fields.settled:
            self._fields.form = Form(batch.refused, batch.highest_cap)
        responses = {key: ending.responses.get(_name(batch.mark, key)) for key in batch.keys if key in self._waiting}
        # Successes go first: they settle the fields, and are stored before any error can end the run.
        succeeded = {key for key, response in responses.items() if response and response.status == 200}
        stop: ColldateError | None = None
        for key in sorted(responses, key=lambda key: key not in succeeded):
            if responses[key] is None and (ending.refusal or ending.was_cancelled):
                continue
            try:
                reply = self._reply_to(self._waiting[key], batch, responses[key])
            except ColldateError as error:
                stop = stop or error
                continue
            if reply:
                del self._waiting[key]
                yield reply
        self._journal.forget(batch, responses)
        if stop:
            raise stop
        self._check_ending(batch, ending)

    def _next_to_collect(self) -> Batch | None:
        return next((batch for batch in self._journal.batches if not self._waiting.keys().isdisjoint(batch.keys)), None)

    def answer(self, requests: Sequence[Request]) -> Replies:
        self._waiting = {request.key: request for request in requests}
        while self._waiting:
            submitted = self._journal.keys
            unsubmitted = [request for key, request in self._waiting.items() if key not in submitted]
            running = self._next_to_collect()
            # A full queue takes one batch at a time, and a start in doubt is settled before the next.
            must_wait = running and (self._room_in_queue or self._failed_starts)
            if unsubmitted and not must_wait:
                self._submit(unsubmitted)
            elif running:
                yield from self._collect(running)
