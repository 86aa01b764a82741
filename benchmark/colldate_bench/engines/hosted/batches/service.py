"""What differs between batch APIs, and what they share."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import httpx2
import msgspec

from colldate_bench.engines.batch_journal import Batch
from colldate_bench.engines.hosted.api import Api, Body
from colldate_bench.engines.hosted.connection import Response

# What describes a request, and says nothing of who sends it.
_PLAIN_HEADERS = ("host", "accept", "accept-encoding", "content-type", "content-length", "transfer-encoding")


class Ending(NamedTuple):
    """How a batch ended, with the response to each request that ran, by its name.

    `refusal` is why the provider ran none. `queue_is_full` says that a smaller batch may be taken.
    """

    responses: dict[str, Response]
    was_cancelled: bool = False
    refusal: str | None = None
    queue_is_full: bool = False


class BatchService(Protocol):
    sdk: Any
    most_requests: int
    most_bytes: int

    def line(self, name: str, body: Body) -> Body:
        """One request, as a batch holds it."""

    def receipt(self, lines: Sequence[Body]) -> str | None:
        """Does what costs nothing, and returns what `candidates` will need."""

    def start(self, receipt: str | None, lines: Sequence[Body]) -> str:
        """The one call that costs money. It returns the batch's id."""

    def candidates(self, batch: Batch) -> list[str]:
        """The ids of the provider's batches that may be this one, the likeliest first."""

    def ending(self, batch_id: str) -> Ending | None:
        """None while the batch runs."""


def sdk_client(api: Api) -> Any:
    """A client with the route of direct requests: the same proxy, and the same headers to the same host alone."""
    ours = api.headers()
    home = httpx2.URL(api.url)

    def keep_to_the_route(request: httpx2.Request) -> None:
        # The SDK adds the account's headers from the environment, and follows the address that a batch names.
        for name in set(request.headers).difference(_PLAIN_HEADERS):
            del request.headers[name]
        if (request.url.scheme, request.url.netloc) == (home.scheme, home.netloc):
            request.headers.update(ours)

    proxy = api.route.proxy
    transport = httpx2.HTTPTransport(proxy=proxy.address if proxy else None)
    http = httpx2.Client(transport=transport, follow_redirects=True, event_hooks={"request": [keep_to_the_route]})
    # The SDK must repeat nothing by itself: a start whose answer was lost would be paid twice.
    return api.sdk_client(http_client=http, timeout=api.settings.timeout, max_retries=0)


def within_limits(lines: list[Body], most_bytes: int) -> list[Body]:
    """As many of the first lines as one batch may hold, and at least one."""
    size = 0
    for count, line in enumerate(lines):
        size += len(msgspec.json.encode(line)) + 1
        if count and size > most_bytes:
            return lines[:count]
    return lines


def as_response(status: int, body: object) -> Response:
    return Response(status, json.dumps(body).encode())
