"""Breaks what is too long for a page into runs that fit."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Block = TypeVar("Block")


def runs_that_fit(blocks: Iterable[Block], size_of: Callable[[Block], float], room: float) -> list[tuple[Block, ...]]:
    """The blocks in their order. One that is larger than the room has a run to itself."""
    runs: list[tuple[Block, ...]] = []
    used = 0.0
    for block in blocks:
        size = size_of(block)
        if not runs or used + size > room:
            runs.append(())
            used = 0.0
        runs[-1] += (block,)
        used += size
    return runs
