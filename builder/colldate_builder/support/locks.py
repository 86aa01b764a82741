"""One process at a time in a folder, on any file system."""

import errno
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from colldate_builder.errors import InputError, option

LOCK = ".lock"
LEASE = ".lease"
_LEASE_SECONDS = 20.0
_NO_SYSTEM_LOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP, errno.EINVAL)

_logger = logging.getLogger(__name__)


def _acquire_lease(folder: Path, wait: float) -> filelock.BaseFileLock:
    """A file that its holder keeps touching. That of a killed job runs out, even if the job ran on another machine."""
    if (folder / LEASE).exists():
        _logger.info("waiting %.0f seconds to see whether another process still uses %s.", _LEASE_SECONDS, folder)
    lease = filelock.SoftFileLease(folder / LEASE, lease_duration=_LEASE_SECONDS)
    lease.acquire(timeout=wait + 1.25 * _LEASE_SECONDS)
    return lease


def _acquire(folder: Path, wait: float) -> filelock.BaseFileLock:
    """The system's lock, which is freed when its process dies. Lustre and some NFS mounts have none."""
    lock = filelock.FileLock(folder / LOCK, fallback_to_soft=False)
    try:
        lock.acquire(timeout=wait)
    except OSError as error:
        if error.errno not in _NO_SYSTEM_LOCK:
            raise
        (folder / LOCK).unlink(missing_ok=True)
        return _acquire_lease(folder, wait)
    return lock


@contextmanager
def locked(folder: Path, wait: float = 0) -> Iterator[None]:
    """Holds a folder, after waiting up to `wait` seconds. It leaves no file, and no new folder that stayed empty."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = _acquire(folder, wait)
    except filelock.Timeout:
        raise InputError(f"Another process is using {folder}. Wait for it, or give another {option('out')}.") from None
    try:
        yield
    finally:
        # Removed while it is held, so that a waiting process starts again with a new file. Windows does it on release.
        with suppress(OSError):
            (folder / LOCK).unlink()
        lock.release()
        if is_new:
            with suppress(OSError):
                folder.rmdir()
