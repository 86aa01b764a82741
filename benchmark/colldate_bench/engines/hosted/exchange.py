"""One attempt at one request: sends it, and turns whatever comes back into a reply or the reason for none."""

import asyncio
import json
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import httpx2
import msgspec

from colldate_bench.engines.hosted.api import NO_KEY, Api, Body
from colldate_bench.engines.hosted.faults import fault_of
from colldate_bench.engines.hosted.fields import Fields
from colldate_bench.engines.protocol import ANSWER_CAP, Decoding, Notes, Reply, Request, too_long
from colldate_bench.engines.secrets import Scrubber, basic_login
from colldate_bench.engines.settings import EngineSettings
from colldate_builder.errors import ColldateError, InputError
from colldate_builder.support.text import one_line

_LONGEST_RETRY_AFTER = 600.0
_LONGEST_CONNECT = 20.0
_BAD_GATEWAY = 502


class TryAgain(Exception):
    """A fault that may pass. `wait` is what the server asked for, in seconds."""

    def __init__(self, reason: str, wait: float | None = None) -> None:
        super().__init__(reason)
        self.wait = wait


class RateLimited(TryAgain):
    pass


class Rejected(Exception):
    """The server will not take this request, whichever fields are left out."""


def _retry_after(response: Any) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, min(float(response.headers["retry-after"]), _LONGEST_RETRY_AFTER))
    return None


def _status_within(answer: Any) -> int | None:
    """Gateways that have already sent a 200 put their provider's error, with its own status, into the body."""
    error = answer.get("error") if isinstance(answer, dict) else None
    if not error:
        return None
    code = error.get("code") if isinstance(error, dict) else None
    return code if isinstance(code, int) and 400 <= code < 600 else _BAD_GATEWAY


class Exchange:
    def __init__(self, api: Api, settings: EngineSettings) -> None:
        self._api = api
        self._settings = settings
        keys = [] if api.key == NO_KEY else [api.key]
        self._scrubber = Scrubber(settings, *keys)
        self._host = urlsplit(settings.base_url or "").netloc.rpartition("@")[2]
        self._url = api.path
        self._reached = False
        self._noted: Decoding | None = None
        self.fields = Fields(api, settings.engine_args)
        self.server = self._host or f"the {api.sdk.__name__} API"
        self.notes: Notes = {
            api.sdk.__name__: api.sdk.__version__,
            "template": "the server's, which cannot be seen",
            "own_server": bool(settings.base_url),
        }

    def connect(self) -> Any:
        """A client, for `async with`."""
        settings = self._settings
        base_url, headers = settings.base_url, {}
        if base_url and (login := basic_login(base_url)):
            base_url = urlsplit(base_url)._replace(netloc=self._host).geturl()
            headers["Authorization"] = f"Basic {login}"
        limits = httpx2.Limits(max_connections=settings.concurrency, max_keepalive_connections=settings.concurrency)
        try:
            client = self._api.client(
                base_url=base_url,
                default_headers=headers,
                timeout=httpx2.Timeout(settings.timeout, connect=min(settings.timeout, _LONGEST_CONNECT)),
                max_retries=0,
                # The clients' aiohttp back end needs a third less processor time a request than their default.
                http_client=self._api.sdk.DefaultAioHttpClient(limits=limits),
            )
        except httpx2.InvalidURL:
            raise InputError("The server's address is not valid. Check --base-url.") from None
        # A whole address spares the client from joining it to its base for each request.
        path = client.base_url.path.rstrip("/") + self._api.path
        self._url = str(client.base_url.copy_with(path=path))
        return client

    async def _post(self, client: Any, body: Body) -> Any:
        """The response, whatever its status."""
        try:
            # The client's own timeout starts again at every byte, and gateways send blanks to keep a line open.
            async with asyncio.timeout(self._settings.timeout):
                # The clients' typed methods spend more time on each request than a fast server does.
                response = await client.post(self._url, body=body, cast_to=httpx2.Response)
        except TimeoutError:
            raise TryAgain(f"no whole reply within {self._settings.timeout:g} s (--timeout)") from None
        except self._api.sdk.APIStatusError as error:
            response = error.response
        except self._api.sdk.APIConnectionError as error:
            cause = error.__cause__
            if not self._reached and isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
                raise InputError(f"Cannot connect to {self.server}. Start the server, or check --base-url.") from None
            raise TryAgain(self._scrubber.message(f"{error} ({type(cause).__name__})")) from None
        self._reached = True
        return response

    def _message(self, status: int, response: Any) -> str:
        return f"HTTP {status}: {self._scrubber.message(response.text)}"

    def _outcome_of_error(self, request: Request, status: int, response: Any) -> Reply | None:
        """Raises, or returns the request's outcome. None means that the server objects to the request's form."""
        message = self._message(status, response)
        cap = request.decoding.max_tokens
        match fault_of(status, response.text):
            case "passing" if status == 429:
                raise RateLimited(message, _retry_after(response))
            case "passing":
                raise TryAgain(message, _retry_after(response))
            case "key" if status == 403 and self.fields.settled:
                raise Rejected(message)  # The key has worked, so a firewall may object to this one prompt.
            case "key":
                raise InputError(f"{self.server} refused the key. Check the one in your environment. ({message})")
            case "quota":
                raise ColldateError(f"The quota is used up. Add credit, then run the same command. ({message})")
            case "not_found":
                raise InputError(f"{self.server} has no such model or route. Check --model and --base-url. ({message})")
            case "filtered":
                return Reply(request.key, "", "refused", error=message)
            case "spent_cap":
                return Reply(request.key, "", "cut_off", reasoning_tokens=cap, error=message)
            case "too_long":
                advice = " A lower --max-tokens may make room." if cap > ANSWER_CAP else ""
                return too_long(request.key, f"it and its reply do not fit the server's context.{advice} ({message})")
        return None

    def _read_reply(self, request: Request, answer: Any, response: Any) -> Reply:
        try:
            unchecked = self._api.reply(request.key, answer)
            reply = msgspec.convert(msgspec.structs.asdict(unchecked), Reply)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise TryAgain(f"not a chat reply: {self._scrubber.message(response.text)}") from None
        if reply.outcome == "failed":
            raise TryAgain(f"the reply did not end normally: {self._scrubber.message(response.text)}")
        reasoning = reply.reasoning and self._scrubber.reply(reply.reasoning)
        return msgspec.structs.replace(reply, text=self._scrubber.reply(reply.text), reasoning=reasoning)

    def _note(self, request: Request, answer: Body) -> None:
        if request.decoding != self._noted:
            self._noted = request.decoding
            self.notes.update(self.fields.notes(request))
        if served := answer.get("model"):
            self.notes["served_model"] = one_line(self._scrubber.reply(str(served)))

    async def ask(self, client: Any, request: Request) -> Reply:
        """Sends the request again only with other fields. Raises `TryAgain`, `Rejected` or a `ColldateError`."""
        while True:
            refused = self.fields.refused
            response = await self._post(client, self.fields.body(request))
            answer = None
            with suppress(ValueError, RecursionError):
                answer = json.loads(response.content)
            error_status = _status_within(answer) if response.is_success else response.status_code

            if error_status is None:
                reply = self._read_reply(request, answer, response)
                if self.fields.accept(refused):
                    self._note(request, answer or {})
                    return reply
            elif outcome := self._outcome_of_error(request, error_status, response):
                return outcome
            elif refused == self.fields.refused and not self.fields.give_up_some(request, response.text):
                raise Rejected(self._message(error_status, response))
