"""Sends the unanswered requests to an engine, and saves each reply as it arrives."""

import logging
from collections.abc import Callable, Collection, Sequence
from contextlib import closing

from msgspec.structs import replace

from colldate_bench.engines.batch_journal import Batching
from colldate_bench.engines.protocol import Engine, Preparing, PromptTooLong, Replies, Reply, Request, retraction_of
from colldate_bench.engines.setup import Observed
from colldate_bench.engines.thinking import NOT_SHOWN, has_thought, only_reasoned, ran_out_of_room
from colldate_bench.runs.reply_log import ReplyLog, finished, unanswered
from colldate_builder.errors import InputError, option
from colldate_builder.support.terminal import progress

logger = logging.getLogger(__name__)

_MOST_NAMED = 5


def _replies(engine: Engine, requests: Sequence[Request]) -> Replies:
    """A generator whatever the engine returns. Closing it closes the engine's own."""
    yield from engine.answer(requests)


class _Asker:
    def __init__(
        self, requests: Collection[Request], log: ReplyLog, observed: Observed, save: Callable[[], None]
    ) -> None:
        self._requests = {request.key: request for request in requests}
        self._log = log
        self._observed = observed
        self._save = save

    def waiting(self) -> list[Request]:
        """The requests without a finished reply, each under the cap that now holds."""
        waiting = unanswered(self._requests.values(), self._log.replies)
        if self._observed.thinks_anyway:
            return [request.under_cap(request.decoding.thinking_cap) for request in waiting]
        return waiting

    def _record_notes(self, engine: Engine) -> None:
        notes, stored = dict(engine.notes), self._observed.notes
        if notes.items() <= stored.items():
            return
        if changes := "; ".join(self._observed.changes(notes)):
            raise InputError(f"The saved replies came from {changes}. Give another {option('out')}.")
        stored.update(notes)
        self._save()

    def _store(self, reply: Reply) -> None:
        if self._requests[reply.key].continuation and finished(reply) and reply.logprob is None:
            raise InputError("The engine gave no logprob for a continuation. Leave out the likelihood study.")
        # Hidden thinking may show only where it hits the cap. The label is read from the replies, so they keep it.
        earlier = self._log.replies.get(reply.key)
        if earlier and earlier.is_retraction and has_thought(earlier) and not has_thought(reply):
            reply = replace(reply, reasoning=NOT_SHOWN)
        self._log.append(reply)

    def _make_room(self, reply: Reply) -> bool:
        """Called at the first sign of thinking that was not asked for. True if the cap has grown."""
        decoding = self._requests[reply.key].decoding
        cap_grows = decoding.thinking_cap > decoding.max_tokens
        logger.info("the model thinks anyway, so its cap is %s tokens.", f"{decoding.thinking_cap:,}")
        # The retractions are stored first, so that after a crash the run still knows what to ask again.
        if cap_grows:
            for saved in list(self._log.replies.values()):
                if ran_out_of_room(saved):
                    self._log.append(retraction_of(saved))
        self._store(retraction_of(reply) if cap_grows and ran_out_of_room(reply) else reply)
        self._observed.thinks_anyway = True
        self._save()
        return cap_grows

    def _is_first_unasked_thought(self, reply: Reply) -> bool:
        is_expected = self._observed.thinks_anyway or self._requests[reply.key].decoding.thinking
        return not is_expected and finished(reply) and has_thought(reply)

    def ask_once(self, engine: Engine) -> bool:
        """One pass over what is waiting. False if it broke off, to start again under the larger cap."""
        waiting, total = self.waiting(), len(self._requests)
        if not waiting:
            return True
        if isinstance(engine, Preparing):
            # Before the bar: a process that vLLM forks while the bar holds standard error can hang for good.
            engine.prepare(waiting, self._observed.notes)
        # An engine takes like prompts together, so a count alone would mislead where some are far longer.
        lengths = {request.key: len(request.prompt) for request in waiting}
        bar = progress("Prompts", total, total - len(waiting), work=sum(lengths.values()))
        with bar as advance, closing(_replies(engine, waiting)) as replies:
            for reply in replies:
                self._record_notes(engine)
                if not self._is_first_unasked_thought(reply):
                    self._store(reply)
                elif self._make_room(reply):
                    return False
                advance(1, lengths[reply.key])
        return True

    def saved(self) -> list[Reply]:
        return [self._log.replies[key] for key in self._requests if key in self._log.replies]


def _warn(replies: Sequence[Reply], name_of: Callable[[str], str]) -> None:
    over_long = {name_of(reply.key): reply for reply in replies if reply.is_too_long}
    for name, reply in list(over_long.items())[:_MOST_NAMED]:
        logger.warning("%s: %s", name, reply.error)
    if len(over_long) > _MOST_NAMED:
        logger.warning("%d more are too long.", len(over_long) - _MOST_NAMED)
    if count := sum(map(only_reasoned, replies)):
        logger.warning(
            "%s replies ended with words in the reasoning field alone, and score as empty. "
            "Check that the server's reasoning parser fits this model and %s.",
            f"{count:,}",
            option("thinking"),
        )


def _hand_over_batches(engine: Engine, log: ReplyLog, waiting: Sequence[Request]) -> None:
    journal = log.batch_journal()
    if isinstance(engine, Batching):
        engine.keep_batches_in(journal)
    elif not journal.keys.isdisjoint(request.key for request in waiting):
        raise InputError(
            f"Some of these prompts are already paid for in a batch. Add {option('batch', True)} to collect them, "
            f"or delete {journal.path} to ask them again."
        )


def ask(
    requests: Collection[Request],
    log: ReplyLog,
    open_engine: Callable[[], Engine],
    observed: Observed,
    save: Callable[[], None],
    name_of: Callable[[str], str] = "Request {}".format,
) -> None:
    """`save` stores `observed` when it changes. With nothing left to ask, no engine is opened.

    A prompt that is too long fails alone, and is named by `name_of` its key. If none fits, `PromptTooLong` is raised.
    """
    asker = _Asker(requests, log, observed, save)
    if asker.waiting():
        engine = open_engine()
        _hand_over_batches(engine, log, asker.waiting())
        try:
            with log:
                if not asker.ask_once(engine):
                    asker.ask_once(engine)
        except PromptTooLong:
            # On resuming, the prompts that were too long may be all that is left. The rest still gives a preview.
            known = {reply.key for reply in asker.saved() if reply.is_too_long}
            if any(request.key not in known for request in asker.waiting()):
                raise
    _warn(asker.saved(), name_of)
