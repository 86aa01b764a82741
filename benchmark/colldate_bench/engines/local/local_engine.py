"""What the local engines share: the slow start comes first, before the progress bar does."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from colldate_bench.engines.local.chat_template import Job
from colldate_bench.engines.protocol import Replies, Reply, Request


class LocalEngine(ABC):
    _prepared_for: Sequence[Request] | None = None

    @abstractmethod
    def _jobs(self, requests: Sequence[Request]) -> tuple[list[Job], list[Reply]]:
        """The jobs, and the failures of prompts that are too long. Loads the model the first time."""

    @abstractmethod
    def _replies(self, jobs: Sequence[Job]) -> Replies: ...

    def prepare(self, requests: Sequence[Request], stored_notes: Mapping[str, Any]) -> None:
        self._fitting, self._too_long = self._jobs(requests)
        self._prepared_for = requests

    def answer(self, requests: Sequence[Request]) -> Replies:
        if self._prepared_for is not requests:
            self.prepare(requests, {})
        yield from self._too_long
        yield from self._replies(self._fitting)
