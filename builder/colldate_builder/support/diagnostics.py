"""Notes and warnings on standard error. The packages log them, and the commands show them."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from colldate_builder.support.text import printable

_PACKAGES = ("colldate_builder", "colldate_bench", "colldate_leaderboard")


def notify(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


class _Handler(logging.Handler):
    """Unlike rich's handler it wraps no line, so that logs can be searched. A progress bar stays below its lines."""

    def emit(self, record: logging.LogRecord) -> None:
        kind = "warning" if record.levelno >= logging.WARNING else "note"
        notify(f"{kind}: {record.getMessage()}")


@contextmanager
def showing_diagnostics() -> Iterator[None]:
    handler = _Handler()
    loggers = [logging.getLogger(package) for package in _PACKAGES]
    before = [(logger.level, logger.propagate) for logger in loggers]
    for logger in loggers:
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        logger.propagate = False  # Some model libraries give the root logger a handler, which would repeat each line.
    try:
        yield
    finally:
        for logger, (level, propagate) in zip(loggers, before, strict=True):
            logger.removeHandler(handler)
            logger.setLevel(level)
            logger.propagate = propagate
