"""Runs prompts as a tree of tokens, so that a prefix which they share is computed and stored once.

Prompts are taken in sorted order, and each branches off the one before it. Every step feeds the next token of each
unfinished reply, and is filled up with the tokens of new prompts. So replies arrive steadily, and a long one costs
no passes over the weights of its own. This file only schedules; a `Decoder` computes.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, takewhile
from typing import NamedTuple, Protocol

from colldate_bench.engines.local.chat_template import ChatTemplate, Job, scored_reply
from colldate_bench.engines.protocol import Reply


class Finished(NamedTuple):
    """The reply's tokens; or, for a job with a continuation, its log probability."""

    job: Job
    ids: list[int]
    logprob: float | None = None

    def reply(self, template: ChatTemplate, stop_ids: set[int]) -> Reply:
        if self.logprob is not None:
            return scored_reply(self.job, self.logprob)
        return template.reply(self.job, self.ids, stopped=self.ids[-1] in stop_ids)


class Limits(NamedTuple):
    """Tokens held at once, with room for each reply's cap; jobs in flight; and tokens fed in one step."""

    capacity: int
    lanes: int
    step: int


@dataclass(eq=False)
class Branch:
    """A job in flight. Its `lane` is its number for the decoder, and passes to another job when this one ends."""

    job: Job
    lane: int
    tokens: list[int]
    shared: int  # Leading tokens that the branch before it in the tree holds too.
    fed: int
    logprob: float = 0.0
    is_done: bool = False

    @property
    def size(self) -> int:
        return len(self.job.ids) + self.job.cap - self.shared


class Span(NamedTuple):
    """Consecutive tokens of one branch."""

    branch: Branch
    positions: range


class Wanted(NamedTuple):
    """A token whose prediction is needed: its index among the step's tokens, and its position in its branch."""

    row: int
    branch: Branch
    position: int


@dataclass
class Step:
    spans: list[Span] = field(default_factory=list)
    tokens: list[int] = field(default_factory=list)
    wanted: list[Wanted] = field(default_factory=list)


class Decoder(Protocol):
    limits: Limits

    def open(self, branch: Branch, parent: Branch | None) -> None:
        """The branch begins with `branch.shared` tokens of its parent, of which some may come in the same step."""

    def close(self, branch: Branch) -> None: ...

    def choose(self, step: Step) -> list[int]:
        """Feeds the step, and gives the token that follows each wanted one."""

    def score(self, step: Step) -> list[float]:
        """Feeds the step, and gives the log probability of the branch's own token after each wanted one."""


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False)))


def _position_scale(job: Job, short_context: int | None) -> str:
    """With `longrope`, the longest sequence of a batch chooses the scale of positions for all of it."""
    if short_context is None or len(job.ids) + job.cap <= short_context:
        return "short"
    if len(job.ids) > short_context:
        return "long"
    return job.request.key  # Its scale changes in the middle of its reply, so it runs alone.


def groups_of(jobs: Sequence[Job], short_context: int | None) -> Iterator[list[Job]]:
    """Jobs that may run together, with those that share a prefix side by side."""

    def kind(job: Job) -> tuple[bool, str]:
        return bool(job.continuation_ids), _position_scale(job, short_context)

    ordered = sorted(jobs, key=lambda job: (kind(job), job.ids))
    for _, group in groupby(ordered, key=lambda job: (kind(job), job.request.decoding)):
        yield list(group)


class TokenTree:
    """Runs one of `groups_of`."""

    def __init__(self, decoder: Decoder, jobs: Sequence[Job], sharing: bool = True) -> None:
        self._decoder = decoder
        self._sharing = sharing
        self._is_scoring = bool(jobs[0].continuation_ids)
        self._waiting = deque(jobs)
        self._branches: list[Branch] = []

    def _shared_with_last(self, job: Job) -> int:
        if not self._branches or not self._sharing:
            return 0
        # A job always feeds its prompt's last token itself, since it needs the prediction there.
        return shared_length(self._branches[-1].job.ids, job.prompt_ids[:-1])

    def _close(self, branch: Branch) -> None:
        place = self._branches.index(branch)
        for successor in self._branches[place + 1 : place + 2]:
            successor.shared = min(successor.shared, branch.shared)
        del self._branches[place]
        self._decoder.close(branch)

    def _close_finished(self) -> None:
        # The last branch stays even when it is done, because the next job branches off it.
        for branch in self._branches[:-1]:
            if branch.is_done:
                self._close(branch)

    def _has_room_for(self, job: Job) -> bool:
        limits = self._decoder.limits
        held = sum(branch.size for branch in self._branches)
        needed = len(job.ids) + job.cap - self._shared_with_last(job)
        return len(self._branches) < limits.lanes and held + needed <= limits.capacity

    def _open_next(self) -> Branch | None:
        job = self._waiting[0]
        if not self._has_room_for(job):
            if not all(branch.is_done for branch in self._branches):
                return None
            for branch in list(self._branches):
                self._close(branch)
        shared = self._shared_with_last(job)
        taken = {branch.lane for branch in self._branches}
        lane = min(set(range(len(taken) + 1)) - taken)
        branch = Branch(job, lane, job.ids, shared, fed=shared)
        self._decoder.open(branch, self._branches[-1] if shared else None)
        self._branches.append(branch)
        self._waiting.popleft()
        return branch

    def _feed(self, branch: Branch, step: Step) -> None:
        """Adds as many of the branch's unfed tokens to the step as fit."""
        # Nothing is predicted after a continuation's last token, so it is never fed.
        end = len(branch.tokens) - self._is_scoring
        room = self._decoder.limits.step - len(step.tokens)
        positions = range(branch.fed, min(end, branch.fed + room))
        first_wanted = max(positions.start, len(branch.job.prompt_ids) - 1)
        for position in range(first_wanted, positions.stop):
            step.wanted.append(Wanted(len(step.tokens) + position - positions.start, branch, position))
        step.spans.append(Span(branch, positions))
        step.tokens += branch.tokens[positions.start : positions.stop]
        branch.fed = positions.stop

    def _next_step(self) -> Step:
        self._close_finished()
        step = Step()
        for branch in self._branches:
            if not branch.is_done:
                self._feed(branch, step)
        while self._waiting and len(step.tokens) < self._decoder.limits.step and (opened := self._open_next()):
            self._feed(opened, step)
        return step

    def _score(self, step: Step) -> Iterator[Finished]:
        for (_, branch, position), logprob in zip(step.wanted, self._decoder.score(step), strict=True):
            branch.logprob += logprob
            if position == len(branch.tokens) - 2:
                branch.is_done = True
                yield Finished(branch.job, [], branch.logprob)

    def _generate(self, step: Step, stop_ids: set[int]) -> Iterator[Finished]:
        for (_, branch, _), token in zip(step.wanted, self._decoder.choose(step), strict=True):
            branch.tokens.append(token)
            reply = branch.tokens[len(branch.job.prompt_ids) :]
            if token in stop_ids or len(reply) == branch.job.cap:
                branch.is_done = True
                yield Finished(branch.job, reply)

    def answers(self, stop_ids: set[int]) -> Iterator[Finished]:
        while (step := self._next_step()).tokens:
            yield from self._score(step) if self._is_scoring else self._generate(step, stop_ids)
