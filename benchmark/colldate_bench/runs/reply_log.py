"""responses.jsonl: appended as replies arrive, by one process at a time."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from colldate_bench.engines.batch_journal import BATCHES, BatchJournal
from colldate_bench.engines.protocol import Reply, Request
from colldate_builder.errors import ColldateError, InputError
from colldate_builder.support.files import check_version
from colldate_builder.support.text import mend

RESPONSES = "responses.jsonl"
_SYNC_EVERY = 5.0  # Seconds of replies that a power cut can cost. A killed process costs none.

Row = TypeVar("Row", bound=msgspec.Struct)


class _Versioned(msgspec.Struct):
    format: int = 1


def _check_row_format(line: bytes, known: int, path: Path) -> None:
    """A line that does not fit its record may be from the future, and then must not be called damaged."""
    with suppress(msgspec.DecodeError, UnicodeError):
        check_version(msgspec.json.decode(line, type=_Versioned).format, known, path)


def read_rows(path: Path, shape: type[Row]) -> Iterator[Row]:
    """Splits on LF alone. A last line without its LF was torn by a crash, and is left out."""
    decoder = msgspec.json.Decoder(shape)
    defaults = {field.name: field.default for field in msgspec.structs.fields(shape)}
    known_format = defaults.get("format", 1)
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.isspace():
                continue
            try:
                row = decoder.decode(line)
            except (msgspec.DecodeError, UnicodeError) as error:
                _check_row_format(line, known_format, path)
                if not line.endswith(b"\n"):
                    return
                advice = "Delete that line and run again."
                raise InputError(f"{path}, line {number} is damaged ({error}). {advice}") from None
            check_version(getattr(row, "format", 1), known_format, path)
            yield row


def as_lines(rows: Iterable[object]) -> bytes:
    return msgspec.json.Encoder().encode_lines(rows)


def read_replies(folder: Path, shorten: Callable[[Reply], Reply] | None = None) -> dict[str, Reply]:
    """The first finished reply to each request, or else its latest failure. `shorten` saves memory on long ones."""
    replies: dict[str, Reply] = {}
    if not (folder / RESPONSES).exists():
        return replies
    for reply in read_rows(folder / RESPONSES, Reply):
        if reply.is_retraction or not finished(replies.get(reply.key)):
            replies[reply.key] = shorten(reply) if shorten else reply
    return replies


def has_paid_work(folder: Path) -> bool:
    """Whether replies are stored or on their way. A start that got none, say under a mistyped model, claims nothing."""
    has_replies = (folder / RESPONSES).is_file() and (folder / RESPONSES).stat().st_size > 0
    return has_replies or (folder / BATCHES).is_file()


def finished(reply: Reply | None) -> bool:
    return reply is not None and reply.outcome != "failed"


def unanswered(requests: Iterable[Request], replies: Mapping[str, Reply]) -> list[Request]:
    return [request for request in requests if not finished(replies.get(request.key))]


def _mended(reply: Reply) -> Reply:
    """A token cap can cut a character in half, and half of one cannot be stored."""
    fields = msgspec.structs.asdict(reply)
    texts = {name: mend(value) for name, value in fields.items() if isinstance(value, str)}
    return msgspec.structs.replace(reply, **texts)


class ReplyLog:
    def __init__(self, folder: Path) -> None:
        self._path = folder / RESPONSES
        self._synced = time.monotonic()
        self.replies = read_replies(folder)

    def _mend_last_line(self) -> None:
        content = self._path.read_bytes() if self._path.exists() else b""
        tail = content.rpartition(b"\n")[2]
        if not tail:
            return
        try:
            msgspec.json.decode(tail, type=Reply)
        except (msgspec.DecodeError, UnicodeError):
            os.truncate(self._path, len(content) - len(tail))
        else:
            with self._path.open("ab") as file:
                file.write(b"\n")

    def __enter__(self) -> "ReplyLog":
        self._mend_last_line()
        self._file = self._path.open("ab", buffering=0)
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def _answered_on_disk(self) -> set[str]:
        os.fsync(self._file.fileno())
        return {key for key, reply in self.replies.items() if finished(reply)}

    def batch_journal(self) -> BatchJournal:
        return BatchJournal(self._path.parent, self._answered_on_disk)

    def append(self, reply: Reply) -> None:
        reply = _mended(reply)
        line = as_lines([reply])
        try:
            while line:
                line = line[self._file.write(line) :]
            if time.monotonic() - self._synced > _SYNC_EVERY:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()
        except OSError as error:
            raise ColldateError(
                f"Cannot write {self._path}: {error.strerror}. Free some space and run again."
            ) from error
        self.replies[reply.key] = reply
