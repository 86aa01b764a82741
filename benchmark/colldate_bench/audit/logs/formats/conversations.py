"""A logged call of a model: a request's body, alone or beside its response, or a line of a batch file."""

from collections.abc import Iterator
from typing import Any

from colldate_bench.audit.logs.exchanges import exchange_of
from colldate_bench.audit.logs.messages.transcript import Transcript
from colldate_bench.audit.records.names import fold, names_for
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.packed import decoded

_REQUESTS = ("request", "body", "params")
_RESPONSES = ("response", "output", "choices", "completion", "content")
_DOCUMENT_KEYS = frozenset(names_for("documents_key", LogOptions()))


def _is_a_request(value: Any) -> bool:
    return isinstance(value, dict) and ("messages" in value or isinstance(decoded(value.get("input")), list))


def recognises(row: dict[str, Any]) -> bool:
    """Also a table's header, whose cells are empty. A row that lists its documents is a plain record."""
    is_a_call = _is_a_request(row) or any(_is_a_request(row.get(key)) for key in _REQUESTS)
    if is_a_call or {"custom_id", "body"} <= row.keys() or {"model", "input", "output"} <= row.keys():
        return _DOCUMENT_KEYS.isdisjoint(map(fold, row))
    return False


def read(row: dict[str, Any], options: LogOptions) -> Iterator[dict[str, Any]]:
    request = next((row[key] for key in _REQUESTS if isinstance(row.get(key), dict)), row)
    response = next((row[key] for key in _RESPONSES if row.get(key)), None)
    transcript = Transcript({key: value for key, value in request.items() if key not in (*_RESPONSES, "answer")})
    transcript.read(response, "assistant")
    # Under the least likely name, so that a time that the row states wins.
    created = response if isinstance(response, dict) else row
    record = {"start_time": created.get("created") or created.get("created_at")}
    record |= {key: value for key, value in row.items() if key not in _RESPONSES}
    record |= exchange_of(transcript, options)
    yield record | {"question": row.get("question") or record["question"]}
