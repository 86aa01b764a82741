"""Learns from a server's refusals which fields it takes. Once it has accepted a request, they never change."""

import logging
from collections.abc import Mapping
from typing import Any

from colldate_bench.engines.hosted.api import Api, Body, server_sampling
from colldate_bench.engines.hosted.faults import fields_named
from colldate_bench.engines.protocol import Notes, Request

logger = logging.getLogger(__name__)

# These differ from one request to the next, or are recorded in the setup.
_NOT_NOTED = ("model", "messages", "system", "seed")


class Fields:
    def __init__(self, api: Api, engine_args: dict[str, Any]) -> None:
        self._api = api
        self._engine_args = engine_args
        self.refused: frozenset[str] = frozenset()
        self.settled = False

    def resume(self, notes: Mapping[str, Any]) -> None:
        """Goes on with the fields of the saved replies, even where the server would now take more."""
        if "sent" in notes:
            self.refused = frozenset(notes.get("refused_fields", ()))
            self.settled = True

    def _own_body(self, request: Request) -> Body:
        return self._api.body(request, set(self.refused))

    def body(self, request: Request) -> Body:
        own = self._own_body(request)
        body = own | self._engine_args
        switches, added = own.get("chat_template_kwargs"), self._engine_args.get("chat_template_kwargs")
        if switches and isinstance(added, dict):
            body["chat_template_kwargs"] = switches | added  # A user's further variables must not drop ours.
        return body

    def give_up_some(self, request: Request, message: str) -> bool:
        """Gives up the fields that an error names, or else those that only open servers know. False if none is left."""
        if self.settled:
            return False
        before = self.body(request)
        optional = self._api.refusable(before)
        culprits = fields_named(message, optional) or server_sampling(request).keys() & optional
        if {"temperature", "top_p"} <= culprits:
            culprits.remove("temperature")  # Some models take either but not both, and this one matters more.
        self.refused |= culprits
        if self.body(request) != before:
            return True
        self.refused = frozenset()  # The fields were not the cause.
        return False

    def accept(self, refused: frozenset[str]) -> bool:
        """Settles on the fields of the first accepted request. False for a reply that was asked with others."""
        if not self.settled:
            self.refused, self.settled = refused, True
            if refused:
                names = ", ".join(sorted(refused))
                logger.info("the server refuses %s; run.json records what is sent instead.", names)
        return refused == self.refused

    def notes(self, request: Request) -> Notes:
        sent = {name: value for name, value in self._own_body(request).items() if name not in _NOT_NOTED}
        return {"sent": sent, "refused_fields": sorted(self.refused)}
