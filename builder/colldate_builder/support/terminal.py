"""Progress on standard error, tables on standard output. Text from pages and models is never read as markup."""

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskProgressColumn, TimeRemainingColumn
from rich.table import Table

from colldate_builder.support.command import notify

_LOG_EVERY = 60.0
_NARROWEST_TEXT = 8
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def console() -> Console:
    # A pipe or a log has no width to fit into.
    return Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 160)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> None:
    table = Table(title=title, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD, min_width=len(title))
    cells = [[_CONTROL.sub(" ", str(cell)) for cell in row] for row in rows]
    widths = [max(len(row[at]) for row in (header, *cells)) for at in range(len(header))]
    output = console()
    # Where there is room, text wraps and figures stay whole. Where there is none, rich would crop them instead.
    roomy = sum(widths[text_columns:]) + _NARROWEST_TEXT * text_columns + 3 * len(header) < output.width
    for at, name in enumerate(header):
        figures = at >= text_columns
        table.add_column(name, justify="right" if figures else "left", overflow="fold", no_wrap=figures and roomy)
    for row in cells:
        table.add_row(*row)
    output.print(table)


@contextmanager
def progress(label: str, total: int, done: int = 0, counted: bool = True) -> Iterator[Callable[[int], None]]:
    """A bar with the time left; in a log, a line a minute. Yields the function that advances it."""
    stream = Console(stderr=True)
    columns = (BarColumn(), MofNCompleteColumn() if counted else TaskProgressColumn(), TimeRemainingColumn(), "left")
    # Replies come in bursts, a batch at a time, so the estimate looks far back.
    with Progress(label, *columns, console=stream, disable=not stream.is_terminal, speed_estimate_period=3600) as bar:
        task = bar.add_task(label, total=total, completed=done)
        bar.advance(task, 0)
        began = logged = latest = time.monotonic()
        count = 0

        def advance(steps: int) -> None:
            nonlocal logged, latest, count
            now = time.monotonic()
            if stream.is_terminal:
                bar.advance(task, steps)
            elif count and now - logged > _LOG_EVERY:
                # The pace up to the previous step: this one may be the first of a burst that is already paid for.
                logged, total_time = now, (latest - began) * (total - done) / count
                left = timedelta(seconds=round(max(0, total_time - (now - began))))
                notify(f"{label}: {done + count:,} of {total:,}, about {left} left")
            elif not count:
                logged = now
            latest, count = now, count + steps

        yield advance
