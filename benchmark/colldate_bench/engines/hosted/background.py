"""Runs a coroutine in a thread of its own, so that asking also works inside a notebook's event loop."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Coroutine

from colldate_bench.engines.protocol import Replies, Reply

Deliver = Callable[[Reply], None]

_HAND_OVER_EVERY = 0.02


def replies_of(work: Callable[[Deliver], Coroutine[None, None, None]], at_a_time: int) -> Replies:
    """Yields what `work` delivers, and raises what it raises. Closing the generator cancels it."""
    arrivals: deque[Reply | BaseException | None] = deque()  # None marks the end.
    ready = threading.Event()

    def deliver(arrival: Reply | BaseException | None) -> None:
        arrivals.append(arrival)
        # Waking a thread costs a fifth as much as a request, so busy runs hand over a few replies at a time.
        if len(arrivals) >= at_a_time or not isinstance(arrival, Reply):
            ready.set()

    loop = asyncio.new_event_loop()
    task = loop.create_task(work(deliver))

    def serve() -> None:
        try:
            loop.run_until_complete(task)
        except BaseExceptionGroup as group:
            deliver(group.exceptions[0])
        except BaseException as error:
            deliver(error)
        else:
            deliver(None)

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    try:
        while True:
            ready.wait(_HAND_OVER_EVERY)
            ready.clear()
            while arrivals:
                arrival = arrivals.popleft()
                if arrival is None:
                    return
                if isinstance(arrival, BaseException):
                    raise arrival
                yield arrival
    finally:
        loop.call_soon_threadsafe(task.cancel)
        thread.join()
        loop.close()
