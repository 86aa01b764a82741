"""Sends the unanswered requests to an engine, and saves each reply as it arrives."""

import logging
from collections.abc import Callable, Collection, Sequence
from contextlib import closing

from msgspec.structs import replace

from colldate_bench.engines.protocol import Engine, Replies, Request
from colldate_bench.engines.setup import Observed
from colldate_bench.engines.thinking import has_thought
from colldate_bench.runs.reply_log import ReplyLog, finished
from colldate_builder.errors import InputError
from colldate_builder.support.terminal import progress

logger = logging.getLogger(__name__)

# Only an open engine knows these, so they are checked at its replies and not with the rest of the setup.
MUST_NOT_CHANGE = ("dtype", "served_model")


def _with_room_to_think(request: Request) -> Request:
    return replace(request, decoding=replace(request.decoding, max_tokens=request.decoding.thinking_cap))


def _replies(engine: Engine, requests: Sequence[Request]) -> Replies:
    """A generator whatever the engine returns. Closing it closes the engine's own."""
    yield from engine.answer(requests)


def _record_notes(engine: Engine, observed: Observed, save: Callable[[], None]) -> None:
    notes = dict(engine.notes)
    if notes.items() <= observed.notes.items():
        return
    for name in MUST_NOT_CHANGE:
        if name in notes and observed.notes.get(name, notes[name]) != notes[name]:
            raise InputError(
                f"The saved replies came from {name.replace('_', ' ')} {observed.notes[name]!r}, not {notes[name]!r}. "
                "Give another --out."
            )
    observed.notes |= notes
    save()


def ask(
    requests: Collection[Request],
    log: ReplyLog,
    open_engine: Callable[[], Engine],
    observed: Observed,
    save: Callable[[], None],
) -> None:
    """`save` stores `observed` when it changes. With nothing left to ask, no engine is opened."""
    waiting = {request.key: request for request in requests if not finished(log.replies.get(request.key))}
    if not waiting:
        return
    engine = open_engine()
    with log, progress("Prompts", len(requests), len(requests) - len(waiting)) as advance:
        start_over = True
        while waiting and start_over:
            start_over = False
            batch = list(map(_with_room_to_think, waiting.values()) if observed.thinks_anyway else waiting.values())
            with closing(_replies(engine, batch)) as replies:
                for reply in replies:
                    _record_notes(engine, observed, save)
                    decoding = waiting[reply.key].decoding
                    if waiting[reply.key].continuation and finished(reply) and reply.logprob is None:
                        raise InputError(
                            "The engine gave no logprob for a continuation. Leave out the likelihood study."
                        )
                    if not decoding.thinking and not observed.thinks_anyway and has_thought(reply):
                        logger.info("the model thinks anyway, so its cap is %s tokens.", f"{decoding.thinking_cap:,}")
                        observed.thinks_anyway = True
                        save()
                        start_over = decoding.thinking_cap > decoding.max_tokens
                    if not (start_over and reply.outcome == "cut_off"):
                        log.append(reply)
                        del waiting[reply.key]
                        advance(1)
                    if start_over:
                        break
