"""One pause for all workers: a rate limit belongs to the account, not to the request that met it."""

import asyncio
import logging
import time

from colldate_builder.errors import option

logger = logging.getLogger(__name__)

_MOST_DOUBLINGS = 5


class RateLimit:
    """Pauses double until a request gets through. From a second, six of them outlast a limit of a minute."""

    def __init__(self, first_pause: float) -> None:
        self._first_pause = first_pause
        self._began = self._ends = -float("inf")
        self._announced = False
        self.pauses = 0

    async def wait(self) -> None:
        while (left := self._ends - time.monotonic()) > 0:
            await asyncio.sleep(left)

    def is_news(self, sent_at: float) -> bool:
        """A request that was in flight when the last pause began says nothing about whether that pause helped."""
        return sent_at > self._began

    def pause(self, retry_after: float | None) -> None:
        if not self._announced:
            logger.info("the server limits the rate of requests; waiting. A lower %s may help.", option("concurrency"))
            self._announced = True
        own_pause = self._first_pause * 2 ** min(self.pauses, _MOST_DOUBLINGS)
        self._began = time.monotonic()
        self._ends = self._began + max(own_pause, retry_after or 0)
        self.pauses += 1

    def lifted(self) -> None:
        self.pauses = 0
