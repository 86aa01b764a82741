"""Two ways through values that `itertools` lacks in Python 3.11. Neither reads a value before it is needed."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def batches(values: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


def in_turn(queues: Iterable[Iterable[T]]) -> Iterator[T]:
    """One value from each queue, round after round, until all are empty."""
    waiting = deque(iter(queue) for queue in queues)
    while waiting:
        queue = waiting.popleft()
        for value in islice(queue, 1):
            yield value
            waiting.append(queue)
