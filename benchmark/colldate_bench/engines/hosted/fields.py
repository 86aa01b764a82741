"""Learns from a server's refusals which fields it takes. Once it has accepted a request, they never change."""

import logging
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from colldate_bench.engines.hosted.api import Api, Body, server_sampling
from colldate_bench.engines.hosted.faults import fields_named
from colldate_bench.engines.protocol import Notes, Request

logger = logging.getLogger(__name__)

# These differ from one request to the next, or are recorded in the setup.
_NOT_NOTED = ("model", "messages", "system", "tools", "tool_choice", "seed")


class Form(msgspec.Struct, frozen=True):
    """How a request bends to its server: the fields that it refuses, and the highest cap that it allows."""

    refused: frozenset[str] = frozenset()
    highest_cap: int | None = None

    def cap_of(self, request: Request) -> int:
        cap = request.decoding.max_tokens
        return min(cap, self.highest_cap or cap)


class Fields:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._engine_args = api.settings.engine_args
        self.form = Form()
        self.settled = False

    def resume(self, notes: Mapping[str, Any]) -> None:
        """Goes on with the fields of the saved replies, even where the server would now take others."""
        if "sent" in notes:
            self.form = Form(frozenset(notes.get("refused_fields", ())), notes.get("highest_cap"))
            self._api.own_server = notes.get("own_server", self._api.own_server)
            self.settled = True

    def _own_body(self, request: Request) -> Body:
        return self._api.body(request.under_cap(self.form.cap_of(request)), self.form.refused)

    def body(self, request: Request) -> Body:
        own = self._own_body(request)
        body = own | self._engine_args
        switches, added = own.get("chat_template_kwargs"), self._engine_args.get("chat_template_kwargs")
        if switches and isinstance(added, dict):
            body["chat_template_kwargs"] = switches | added  # A user's further variables must not drop ours.
        return body

    def lower_cap(self, allowed: int) -> None:
        """This may come late, when a model that thinks anyway is first given the larger cap."""
        if self.form.highest_cap is None or allowed < self.form.highest_cap:
            logger.info("the server allows %s tokens a reply, so that is the cap.", f"{allowed:,}")
            self.form = replace(self.form, highest_cap=allowed)

    def give_up_some(self, request: Request, message: str) -> bool:
        """Gives up the fields that an error names, or else those that only open servers know. False if none is left."""
        if self.settled:
            return False
        before = self.body(request)
        optional = before.keys() - self._api.required
        culprits = fields_named(message, optional) or server_sampling(request).keys() & optional
        if {"temperature", "top_p"} <= culprits:
            culprits.remove("temperature")  # Some models take either but not both, and this one matters more.
        self.form = replace(self.form, refused=self.form.refused | culprits)
        if self.body(request) != before:
            return True
        self.form = replace(self.form, refused=frozenset())  # The fields were not the cause.
        return False

    def accept(self, sent: Form) -> bool:
        """Settles on the fields of the first accepted request. False for a reply that was asked with others."""
        if not self.settled:
            self.form, self.settled = sent, True
            if sent.refused:
                names = ", ".join(sorted(sent.refused))
                logger.info("the server refuses %s; run.json records what is sent instead.", names)
        return sent.refused == self.form.refused

    def notes(self, request: Request) -> Notes:
        sent = {name: value for name, value in self._own_body(request).items() if name not in _NOT_NOTED}
        notes: Notes = {"sent": sent, "refused_fields": sorted(self.form.refused)}
        if self.form.highest_cap:
            notes["highest_cap"] = self.form.highest_cap
        return notes
