"""OpenAI's Batch API: a file of requests goes up, and files of results and errors come back."""

import json
from collections.abc import Sequence
from typing import Any

import msgspec
import openai

from colldate_bench.engines.batch_journal import Batch
from colldate_bench.engines.hosted.api import Body
from colldate_bench.engines.hosted.batches.service import Ending, as_response

_ENDPOINT = "/v1/chat/completions"
_ENDED = ("completed", "failed", "expired", "cancelled")
_NOT_RUN = ("batch_expired", "batch_cancelled")


class OpenAiBatches:
    sdk: Any = openai
    most_requests = 50_000
    most_bytes = 200_000_000

    def __init__(self, client: Any) -> None:
        self._client = client

    def line(self, name: str, body: Body) -> Body:
        return {"custom_id": name, "method": "POST", "url": _ENDPOINT, "body": body}

    def receipt(self, lines: Sequence[Body]) -> str:
        """The id of the uploaded file, which only this batch will name."""
        content = msgspec.json.Encoder().encode_lines(lines)
        return str(self._client.files.create(file=("colldate.jsonl", content), purpose="batch").id)

    def start(self, receipt: str | None, lines: Sequence[Body]) -> str:
        return str(self._client.batches.create(input_file_id=receipt, endpoint=_ENDPOINT, completion_window="24h").id)

    def candidates(self, batch: Batch) -> list[str]:
        for listed in self._client.batches.list(limit=100):
            if listed.input_file_id == batch.receipt:
                return [listed.id]
        return []

    def _rows(self, file_id: str | None) -> list[Body]:
        content = self._client.files.content(file_id).content if file_id else b""
        return [json.loads(line) for line in content.split(b"\n") if line.strip()]

    def ending(self, batch_id: str) -> Ending | None:
        batch = self._client.batches.retrieve(batch_id)
        if batch.status not in _ENDED:
            return None
        responses = {}
        for row in self._rows(batch.output_file_id) + self._rows(batch.error_file_id):
            if response := row.get("response"):
                responses[row["custom_id"]] = as_response(response["status_code"], response.get("body"))
            elif (error := row.get("error")) and error.get("code") not in _NOT_RUN:
                responses[row["custom_id"]] = as_response(500, error)
        if batch.status != "failed":
            return Ending(responses, was_cancelled=batch.status == "cancelled")
        errors = (batch.errors and batch.errors.data) or []
        refusal = "; ".join(dict.fromkeys(f"{error.code}: {error.message}" for error in errors)) or "no reason given"
        return Ending(responses, refusal=refusal, queue_is_full="token_limit_exceeded" in refusal)
