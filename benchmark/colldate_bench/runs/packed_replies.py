"""An entry's responses.jsonl.gz: every answer whole, long thoughts abridged, and read within fixed memory."""

import gzip
import sys
import zlib
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from colldate_bench.engines.protocol import Reply
from colldate_bench.engines.thinking import final_answer, has_thought
from colldate_bench.runs.reply_log import as_lines, finished
from colldate_builder.errors import InputError

LARGEST_UNPACKED = 512 << 20
LONGEST_LINE = 4 << 20
MOST_KEPT = 128 << 20  # Bytes of memory, for the replies once their thoughts are abridged.
THOUGHT_ENDS = 300  # Characters kept from each end of a long thought.

_GAP = "\n[... abridged ...]\n"


def _without_middle(text: str, answer_length: int = 0) -> str:
    tail_length = THOUGHT_ENDS + answer_length
    if len(text) <= THOUGHT_ENDS + len(_GAP) + tail_length:
        return text
    return text[:THOUGHT_ENDS] + _GAP + text[-tail_length:]


def abridged(reply: Reply, thinking_on: bool) -> Reply:
    """The reply without the middle of a long thought, provided that this changes neither its answer nor its mode."""
    if len(reply.text) + len(reply.reasoning or "") <= 2 * THOUGHT_ENDS:
        return reply
    answer = final_answer(reply, thinking_on)
    shorter = replace(
        reply,
        text=_without_middle(reply.text, len(answer)),
        reasoning=reply.reasoning and _without_middle(reply.reasoning),
    )
    if final_answer(shorter, thinking_on) == answer and has_thought(shorter) == has_thought(reply):
        return shorter
    return reply


def pack(replies: Iterable[Reply]) -> bytes:
    """The same replies always give the same bytes."""
    return gzip.compress(as_lines(replies), mtime=0)


def _lines(path: Path) -> Iterator[bytes]:
    unpacked = 0
    with gzip.open(path) as file:
        while line := file.readline(LONGEST_LINE + 1):
            unpacked += len(line)
            if unpacked > LARGEST_UNPACKED:
                raise InputError(f"{path.name} unpacks to more than {LARGEST_UNPACKED:,} bytes")
            if len(line) > LONGEST_LINE:
                raise InputError(f"a line of {path.name} unpacks to more than {LONGEST_LINE:,} bytes")
            yield line


def _decoded(path: Path) -> Iterator[Reply]:
    decoder = msgspec.json.Decoder(Reply)
    try:
        yield from map(decoder.decode, _lines(path))
    except (OSError, EOFError, zlib.error, msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{path.name} is damaged: {error}") from None


def read_packed(path: Path, wanted: Collection[str], thinking_on: bool) -> dict[str, Reply]:
    """Exactly one finished reply to each wanted key. Anything else is refused as soon as it is read."""
    replies: dict[str, Reply] = {}
    kept_bytes = 0
    for stored in _decoded(path):
        if stored.key not in wanted:
            raise InputError(f"the reply to {stored.key[:40]!r} answers no official prompt under these settings")
        if stored.key in replies:
            raise InputError(f"the reply to {stored.key} is there twice")
        reply = abridged(stored, thinking_on)
        kept_bytes += sum(sys.getsizeof(text) for text in (reply.text, reply.reasoning, reply.error))
        if kept_bytes > MOST_KEPT:
            raise InputError(f"its answers take more than {MOST_KEPT:,} bytes, even with thoughts abridged")
        replies[reply.key] = reply
    missing = len(wanted) - sum(map(finished, replies.values()))
    if missing:
        raise InputError(f"{missing:,} of its {len(wanted):,} replies are missing")
    return replies
