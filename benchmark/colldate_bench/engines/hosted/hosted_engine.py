"""What asking directly and in batches share: it turns a server's answer into a reply, or the reason for none."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from colldate_bench.engines.hosted.api import Api, Body
from colldate_bench.engines.hosted.connection import Response
from colldate_bench.engines.hosted.faults import RateLimited, Rejected, TryAgain, allowed_cap, fault_of
from colldate_bench.engines.hosted.fields import Fields, Form
from colldate_bench.engines.protocol import ANSWER_CAP, Decoding, Notes, Reply, Request, too_long
from colldate_builder.errors import ColldateError, InputError, option
from colldate_builder.support.text import one_line

_BAD_GATEWAY = 502


def _error_status(response: Response, answer: Any) -> int | None:
    """Gateways that have already sent a 200 put their provider's error, with its own status, into the body."""
    if response.status >= 300:
        return response.status
    error = answer.get("error") if isinstance(answer, dict) else None
    if not error:
        return None
    code = error.get("code") if isinstance(error, dict) else None
    return code if isinstance(code, int) and 400 <= code < 600 else _BAD_GATEWAY


class HostedEngine:
    """It learns what a model accepts from the server's refusals, never from its name."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._route = api.route
        self._retries = api.settings.retries
        self._scrubber = api.route.scrubber
        self._fields = Fields(api)
        self._noted: tuple[Decoding, Form, Any] | None = None
        self.notes: Notes = {"template": "the server's, which cannot be seen", "own_server": api.own_server}

    def prepare(self, requests: Sequence[Request], stored_notes: Mapping[str, Any]) -> None:
        self._fields.resume(stored_notes)
        self.notes["own_server"] = self._api.own_server

    def _message(self, status: int, response: Response) -> str:
        return f"HTTP {status}: {self._scrubber.message(response.text)}"

    def _outcome_of_error(self, key: str, cap: int, status: int, response: Response) -> Reply | None:
        """Raises, or returns the request's outcome. None means that the server objects to the request's form."""
        message = self._message(status, response)
        match fault_of(status, response.text):
            case "passing" if status == 429:
                raise RateLimited(message, response.retry_after)
            case "passing":
                raise TryAgain(message, response.retry_after)
            case "key" if status == 403 and self._fields.settled:
                raise Rejected(message)  # The key has worked, so a firewall may object to this one prompt.
            case "key":
                raise InputError(f"{self._route.key_advice()} ({message})")
            case "quota":
                raise ColldateError(f"The quota is used up. Add credit, then run the same command. ({message})")
            case "not_found":
                advice = f"Check {option('model')} and {option('base_url')}."
                raise InputError(f"{self._route.host} has no such model or route. {advice} ({message})")
            case "filtered":
                return Reply(key, "", "refused", error=message)
            case "spent_cap":
                return Reply(key, "", "cut_off", reasoning_tokens=cap, error=message)
            case "too_long":
                advice = f" A lower {option('max_tokens')} may make room." if cap > ANSWER_CAP else ""
                return too_long(key, f"it and its reply do not fit the server's context.{advice} ({message})")
        return None

    def _read_reply(self, request: Request, answer: Any, response: Response) -> Reply:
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
        served = answer.get("model")
        facts = (request.decoding, self._fields.form, served)
        if facts == self._noted:
            return
        self._noted = facts
        self.notes.update(self._fields.notes(request))
        if served:
            self.notes["served_model"] = one_line(self._scrubber.reply(str(served)))

    def _judge(self, request: Request, sent: Form, response: Response) -> Reply | None:
        """The reply to a request that was sent in that form, or None if it must be sent again in another.

        Raises `TryAgain`, `Rejected` or a `ColldateError`.
        """
        answer = None
        with suppress(ValueError, RecursionError):
            answer = json.loads(response.content)
        status = _error_status(response, answer)
        if status is None:
            reply = self._read_reply(request, answer, response)
            if not self._fields.accept(sent):
                return None
            self._note(request, answer or {})
            return reply

        cap = sent.cap_of(request)
        allowed = allowed_cap(status, response.text)
        if allowed and allowed < cap:
            self._fields.lower_cap(allowed)
            return None
        if outcome := self._outcome_of_error(request.key, cap, status, response):
            return outcome
        if sent.refused != self._fields.form.refused or self._fields.give_up_some(request, response.text):
            return None
        raise Rejected(self._message(status, response))
