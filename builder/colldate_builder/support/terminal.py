"""Progress on standard error, tables on standard output. Text from pages and models is never read as markup."""

import re
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

from rich import box
from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TaskProgressColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)
from rich.table import Table

from colldate_builder.support.diagnostics import notify
from colldate_builder.support.text import printable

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


class _ProgressLines:
    """Progress for a log. Lines come by the clock, so that a slow step is not taken for a stall."""

    def __init__(self, label: str, total: int, done: int) -> None:
        self._label = label
        self._total = total
        self._done_before = done
        self._steps = 0
        self._began = self._last_step = time.monotonic()
        self.ended = threading.Event()

    def advance(self, steps: int) -> None:
        self._last_step = time.monotonic()
        self._steps += steps

    def _line(self) -> str:
        count = f"{self._label}: {self._done_before + self._steps:,} of {self._total:,}"
        elapsed = time.monotonic() - self._began
        if not self._steps:
            return f"{count}, after {timedelta(seconds=round(elapsed))}"
        # Steps come in bursts, so the pace is measured up to the last of them.
        seconds_a_step = (self._last_step - self._began) / self._steps
        left = seconds_a_step * (self._total - self._done_before) - elapsed
        return f"{count}, about {timedelta(seconds=round(max(0, left)))} left"

    def write(self) -> None:
        pause = _FIRST_LINE_AFTER
        while not self.ended.wait(pause):
            notify(self._line())
            pause = min(pause * 3, _LOG_EVERY)


@contextmanager
def progress(label: str, total: int, done: int = 0, counted: bool = True) -> Iterator[Callable[[int], None]]:
    """A bar with the time left; in a log, a line within seconds and then one a minute. Yields what advances it."""
    stream = Console(stderr=True)
    if not stream.is_terminal:
        lines = _ProgressLines(label, total, done)
        threading.Thread(target=lines.write, daemon=True).start()
        try:
            yield lines.advance
        finally:
            lines.ended.set()
        return
    count = MofNCompleteColumn() if counted else TaskProgressColumn()
    columns = (BarColumn(), count, TimeElapsedColumn(), "gone,", TimeRemainingColumn(), "left")
    # Replies come in bursts, a batch at a time, so the estimate looks far back.
    with Progress(label, *columns, console=stream, speed_estimate_period=3600) as bar:
        task = bar.add_task(label, total=total, completed=done)
        bar.advance(task, 0)
        yield partial(bar.advance, task)
