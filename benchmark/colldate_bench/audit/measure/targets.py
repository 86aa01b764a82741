"""The user's own pipeline, as a function or a service: it gets the question and the documents, and gives the answer.

A target's "prompt" is its arguments as JSON, so that its replies are stored like any model's.
"""

import asyncio
import inspect
import json
import os
import pkgutil
import sys
import weakref
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import requests
from requests.adapters import HTTPAdapter, Retry

from colldate_bench.audit.logs.messages.transcript import reply_in
from colldate_bench.engines.address import check_address, recorded_address
from colldate_bench.engines.hosted.route import proxy_for
from colldate_bench.engines.protocol import Notes, Replies, Reply, Request
from colldate_builder.errors import ColldateError, InputError, first_line, option

Pipeline = Callable[..., Any]

_PASSING_FAULTS = (429, 502, 503, 504)


class Target(NamedTuple):
    """`place` is an address or `MODULE:FUNCTION`. The rest is for an address, and each is the flag of that name."""

    place: str
    api_key_env: str | None = None
    concurrency: int = 16
    timeout: float = 600
    retries: int = 6

    @property
    def is_service(self) -> bool:
        return "://" in self.place


def load_function(place: str) -> Pipeline:
    """From the working folder or an installed package, as `python -m` would find it."""
    module, colon, name = place.rpartition(":")
    if not (module and colon and name.replace(".", "").isidentifier()):
        raise InputError(f"{option('target')} takes an address that starts with http://, or MODULE:FUNCTION.")
    folder = Path.cwd()
    if module.endswith(".py"):
        folder, module = Path(module).resolve().parent, Path(module).stem
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    try:
        function = pkgutil.resolve_name(f"{module}:{name}")
    except Exception as error:  # Importing runs the user's code.
        raise InputError(f"Cannot load {place}: {type(error).__name__}: {first_line(error)}") from None
    if not callable(function):
        raise InputError(f"{place} is no function.")
    return function  # type: ignore[no-any-return]


class FunctionTarget:
    """While it `may_fail`, an error counts as an empty answer."""

    def __init__(self, function: Pipeline, place: str | None = None) -> None:
        """With a `place`, the function's errors become one message. Otherwise they reach its caller as they are."""
        self._function, self._place = function, place
        self._loop: asyncio.AbstractEventLoop | None = None
        self.takes_the_date = False
        with suppress(ValueError):  # A built-in may have no signature.
            self.takes_the_date = "question_date" in inspect.signature(function).parameters
        self.may_fail = False

    def _awaited(self, pending: Awaitable[Any]) -> Any:
        """One loop serves all calls, since clients are bound to theirs. A notebook already runs one in this thread."""
        if self._loop is None:
            self._loop = asyncio.new_event_loop()
            weakref.finalize(self, self._loop.close)
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(self._loop.run_until_complete, pending).result()

    def __call__(self, prompt: str) -> str:
        arguments = json.loads(prompt)
        try:
            answer = self._function(arguments.pop("question"), arguments.pop("documents"), **arguments)
            answer = self._awaited(answer) if inspect.isawaitable(answer) else answer
        except Exception as error:
            if self.may_fail:
                return ""
            if self._place is None:
                raise
            raise ColldateError(f"{self._place} raised {type(error).__name__}: {first_line(error)}") from error
        text = reply_in(answer) if isinstance(answer, dict) else answer
        if not isinstance(text, str):
            raise InputError(f"Your function must return its answer as a str, not as {type(answer).__name__}.")
        return text


class ServiceTarget:
    """Posts the arguments to an address. Redirects are not followed, since the documents are for that address alone."""

    takes_the_date = True

    def __init__(self, target: Target) -> None:
        check_address(target.place, option("target"))
        self._target = target
        self.name = recorded_address(target.place)
        self.notes: Notes = {}
        self.may_fail = False
        self._session = requests.Session()
        self._session.trust_env = proxy_for(target.place) is not None
        self._session.headers["Content-Type"] = "application/json"
        if target.api_key_env:
            if not (key := os.environ.get(target.api_key_env, "").strip()):
                raise InputError(f"{option('api_key_env')} takes the name of an environment variable that is set.")
            self._session.headers["Authorization"] = f"Bearer {key}"
        retry = Retry(
            target.retries,
            connect=min(target.retries, 2),
            backoff_factor=0.25,
            status_forcelist=_PASSING_FAULTS,
            allowed_methods=None,
            raise_on_status=False,
        )
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=retry, pool_maxsize=target.concurrency))

    def _post(self, request: Request) -> Reply:
        """No message repeats the library's or the service's words, which may quote a key or a document."""
        target = self._target
        try:
            response = self._session.post(
                target.place, request.prompt.encode(), timeout=target.timeout, allow_redirects=False
            )
        except requests.RequestException as error:
            raise ColldateError(f"No answer from {self.name} ({type(error).__name__}). Is the service up?") from None
        status = response.status_code
        if status in (401, 403):
            raise InputError(
                f"{self.name} answered HTTP {status}. Name its key's variable with {option('api_key_env')}."
            )
        if status >= 300:
            is_refusal = self.may_fail and status not in _PASSING_FAULTS
            return Reply(request.key, "", "refused" if is_refusal else "failed", error=f"HTTP {status}")
        body = response.content.decode(errors="replace")
        try:
            answer = json.loads(body)
        except ValueError:
            answer = body
        if isinstance(answer, dict) and "answer" not in answer and reply_in(answer) is None:
            raise InputError(f'{self.name} must answer with plain text, or with JSON such as {{"answer": "..."}}.')
        return Reply(request.key, (reply_in(answer) or "") if isinstance(answer, dict | str) else body)

    def answer(self, requests: Sequence[Request]) -> Replies:
        threads = ThreadPoolExecutor(self._target.concurrency)
        try:
            for done in as_completed([threads.submit(self._post, request) for request in requests]):
                yield done.result()
        finally:
            threads.shutdown(cancel_futures=True)
