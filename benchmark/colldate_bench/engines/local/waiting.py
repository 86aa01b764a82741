"""Says what the start of a local model is waiting for: a download, a lock, or the weights."""

import logging
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from colldate_builder.support.diagnostics import notify

logger = logging.getLogger(__name__)

_REMIND_EVERY = 30.0
_HUBS_LOCK_LOGGER = "huggingface_hub.utils._fixes"
_LOCK_MESSAGE = re.compile(r"acquire lock on (.+) \(elapsed")


@contextmanager
def waiting_for(work: str) -> Iterator[None]:
    """Names slow work at once, and again while it lasts. Plain lines, since the Hub's bars may share the terminal."""
    began, done = time.monotonic(), threading.Event()

    def remind() -> None:
        while not done.wait(_REMIND_EVERY):
            notify(f"{work}: {timedelta(seconds=round(time.monotonic() - began))} so far")

    notify(f"{work} ...")
    threading.Thread(target=remind, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def show_downloads_alone() -> None:
    """transformers has one switch for its own bars, which fill a log, and for the Hub's, which we want."""
    import transformers
    from huggingface_hub.utils.tqdm import are_progress_bars_disabled, enable_progress_bars

    were_shown = not are_progress_bars_disabled()
    transformers.utils.logging.disable_progress_bar()
    if were_shown:
        enable_progress_bars()


@contextmanager
def explaining_hub_locks() -> Iterator[None]:
    """The Hub's client waits for a lock without end, and says so only at a level of logging that nobody sees."""
    explained = set()

    def explain(record: logging.LogRecord) -> bool:
        found = _LOCK_MESSAGE.search(record.getMessage())
        if found and found[1] not in explained:
            explained.add(found[1])
            logger.warning(
                "waiting for the lock %s in the Hub's cache. Another job may be downloading the same file. "
                "If none is, a killed one has left the lock: delete it, and any .soft file beside it.",
                found[1],
            )
        return record.levelno >= logging.WARNING

    hubs_logger = logging.getLogger(_HUBS_LOCK_LOGGER)
    level = hubs_logger.level
    hubs_logger.setLevel(logging.INFO)
    hubs_logger.addFilter(explain)
    try:
        yield
    finally:
        hubs_logger.removeFilter(explain)
        hubs_logger.setLevel(level)
