"""Progress on standard error, tables on standard output. Text from pages and models is never read as markup."""

import re
import sys
import threading
import time
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Protocol, TypeVar

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskProgressColumn
from rich.table import Table

from colldate_builder.support.diagnostics import notify
from colldate_builder.support.text import printable

T = TypeVar("T")

_FIRST_LINE_AFTER, _LOG_EVERY = 5.0, 60.0
_NARROWEST_TEXT = 8


def console() -> Console:
    # A pipe or a log has no width to fit into.
    return Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 160)


def _cell(value: object) -> str:
    return re.sub(r"[\n\t]", " ", printable(str(value)))


def print_table(
    title: str,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    text_columns: int = 1,
    widest: int | None = None,
) -> None:
    title = _cell(title)
    header = [_cell(name) for name in header]
    cells = [[_cell(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(header, *cells, strict=False)]
    output = console()
    output.width = min(output.width, widest or output.width)
    # Where there is room, text wraps and figures stay whole. Where there is none, rich would crop them instead.
    needed = sum(widths[text_columns:]) + _NARROWEST_TEXT * text_columns + 3 * len(header)
    table = Table(
        title=title,
        title_justify="left",
        title_style="bold",
        box=box.SIMPLE_HEAD,
        min_width=len(title),
        collapse_padding=widest is not None,
    )
    for name in header[:text_columns]:
        table.add_column(name, overflow="fold")
    for name in header[text_columns:]:
        table.add_column(name, justify="right", overflow="fold", no_wrap=needed < output.width)
    for row in cells:
        table.add_row(*row)
    output.print(table)


class Pace:
    """Estimates the time left from the later half of the time so far.

    A model's first replies come late, since many are under way at once, and a machine's load changes.
    """

    def __init__(self, steps: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._steps = steps
        self._clock = clock
        self._began = clock()
        self.done = 0
        self._marks: list[tuple[float, int]] = []  # When, and the steps done by then. One is kept a second.

    @property
    def elapsed(self) -> float:
        return self._clock() - self._began

    def advance(self, steps: int) -> None:
        self.done += steps
        mark = (self.elapsed, self.done)
        if self._marks and int(self._marks[-1][0]) == int(mark[0]):
            self._marks[-1] = mark
        else:
            self._marks.append(mark)

    def seconds_left(self) -> float | None:
        # Steps come in bursts, so the pace is measured from the end of one to the end of another.
        if not self._marks:
            return None
        last, done = self._marks[-1]
        first, done_before = self._marks[max(0, bisect_right(self._marks, (last / 2, done)) - 1)]
        if done == done_before:
            return None
        seconds_a_step = (last - first) / (done - done_before)
        return max(0, last + seconds_a_step * (self._steps - done) - self.elapsed)

    def __str__(self) -> str:
        left = self.seconds_left()
        if left is None:
            return f"after {timedelta(seconds=round(self.elapsed))}"
        return f"about {timedelta(seconds=round(left))} left"


def _log_until(ended: threading.Event, line: Callable[[], str]) -> None:
    """Lines come by the clock, so that a slow step is not taken for a stall."""
    pause = _FIRST_LINE_AFTER
    while not ended.wait(pause):
        notify(line())
        pause = min(pause * 3, _LOG_EVERY)


class Advance(Protocol):
    def __call__(self, steps: int, work: int | None = None, /) -> None: ...


@contextmanager
def progress(label: str, total: int, done: int = 0, counted: bool = True, work: int | None = None) -> Iterator[Advance]:
    """A bar with the time left; in a log, a line within seconds and then one a minute. Yields what advances it.

    Where steps differ in size, `work` is the size of all that are left, and each advance gives its own.
    """
    pace = Pace(total - done if work is None else work)

    def advance(steps: int, work: int | None = None) -> None:
        nonlocal done
        done += steps
        pace.advance(steps if work is None else work)

    stream = Console(stderr=True)
    if not stream.is_terminal:
        ended = threading.Event()
        arguments = (ended, lambda: f"{label}: {done:,} of {total:,}, {pace}")
        threading.Thread(target=_log_until, args=arguments, daemon=True).start()
        try:
            yield advance
        finally:
            ended.set()
        return
    count = MofNCompleteColumn() if counted else TaskProgressColumn()
    with Progress(label, BarColumn(), count, "{task.fields[pace]}", console=stream) as bar:
        task = bar.add_task(label, total=total, completed=done, pace=pace)

        def advance_bar(steps: int, work: int | None = None) -> None:
            advance(steps, work)
            bar.advance(task, steps)

        yield advance_bar


def with_progress(label: str, values: Iterable[T], total: int) -> Iterator[T]:
    with progress(label, total) as advance:
        for value in values:
            yield value
            advance(1)
