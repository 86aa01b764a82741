"""Anthropic's Message Batches."""

from collections.abc import Sequence
from typing import Any

import anthropic

from colldate_bench.engines.batch_journal import Batch
from colldate_bench.engines.hosted.api import Body
from colldate_bench.engines.hosted.batches.service import Ending, as_response

# A batch names an error's type alone. These are the statuses that a direct request would have got with it.
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
}


class AnthropicBatches:
    sdk: Any = anthropic
    most_requests = 100_000
    most_bytes = 240_000_000  # The limit is 256 MB, and the SDK may write the lines a little longer than we count them.

    def __init__(self, client: Any) -> None:
        self._batches = client.messages.batches

    def line(self, name: str, body: Body) -> Body:
        return {"custom_id": name, "params": body}

    def receipt(self, lines: Sequence[Body]) -> str | None:
        """The id of the account's newest batch. A batch can carry no label, but ours will be listed before that one."""
        newest = self._batches.list(limit=1).data
        return newest[0].id if newest else None

    def start(self, receipt: str | None, lines: Sequence[Body]) -> str:
        return str(self._batches.create(requests=lines).id)

    def candidates(self, batch: Batch) -> list[str]:
        found = []
        for listed in self._batches.list(limit=100):
            if listed.id == batch.receipt:
                break
            counts = listed.request_counts
            if counts.processing + counts.succeeded + counts.errored + counts.canceled + counts.expired == batch.size:
                found.append(listed.id)
        return found[::-1]

    def ending(self, batch_id: str) -> Ending | None:
        batch = self._batches.retrieve(batch_id)
        if batch.processing_status != "ended":
            return None
        responses = {}
        for row in self._batches.results(batch_id):
            result = row.to_dict(mode="json", warnings=False)["result"]
            if result["type"] == "succeeded":
                responses[row.custom_id] = as_response(200, result["message"])
            elif result["type"] == "errored":
                error = result["error"].get("error", result["error"])
                responses[row.custom_id] = as_response(_STATUSES.get(error.get("type"), 500), result["error"])
        return Ending(responses, was_cancelled=batch.cancel_initiated_at is not None)
