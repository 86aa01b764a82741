"""An engine of the caller's own, held to the protocol."""

from collections.abc import Generator, Iterable, Sequence
from typing import Any

from colldate_bench.engines.protocol import OUTCOMES, Notes, Replies, Reply, Request
from colldate_builder.errors import InputError


def is_engine(model: object) -> bool:
    """A callable object counts only with `notes` too: a user's pipeline may well have a method named `answer`."""
    if isinstance(model, type) or not callable(getattr(model, "answer", None)):
        return False
    return hasattr(model, "notes") or not callable(model)


def _checked_reply(reply: object, keys: set[str]) -> Reply:
    if not isinstance(reply, Reply):
        raise InputError(f"The engine's `answer` must give Reply records, not {type(reply).__name__}.")
    if reply.key not in keys:
        raise InputError(f"The engine gave a reply with the key {reply.key!r:.40}. Use each request's `key`, once.")
    if not isinstance(reply.text, str):
        raise InputError(f"A reply's text must be a str, not {type(reply.text).__name__}.")
    if reply.outcome not in OUTCOMES:
        raise InputError(f"A reply's outcome must be one of {', '.join(OUTCOMES)}, not {reply.outcome!r}.")
    return reply


class CustomEngine:
    """The wrapped engine may return its replies in a list, or yield them, and may have no `notes`."""

    def __init__(self, engine: Any) -> None:
        self._engine = engine
        self.notes: Notes = {}

    def answer(self, requests: Sequence[Request]) -> Replies:
        unanswered = {request.key for request in requests}
        replies = self._engine.answer(requests)
        if not isinstance(replies, Iterable):
            raise InputError(f"The engine's `answer` must return or yield replies, not {type(replies).__name__}.")
        try:
            for given in replies:
                reply = _checked_reply(given, unanswered)
                unanswered.remove(reply.key)
                self.notes = dict(getattr(self._engine, "notes", {}))
                yield reply
        finally:
            if isinstance(replies, Generator):
                replies.close()
