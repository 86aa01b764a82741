"""Errors that a command shows as one message, each with its exit status."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

# Not a context variable, since an engine's worker threads word messages too.
_caller_is_a_command = False


class ColldateError(Exception):
    """The work is incomplete, or a check failed."""

    exit_status = 1


class InputError(ColldateError):
    """Something that the user gave has to change; the message says what."""

    exit_status = 2


class InvalidValue(InputError, ValueError):
    """A record refuses one of its fields. As a `ValueError`, it gains its place in a file that msgspec reads."""


@contextmanager
def naming_flags() -> Iterator[None]:
    """While a command runs, `option` names its flags."""
    global _caller_is_a_command
    before, _caller_is_a_command = _caller_is_a_command, True
    try:
        yield
    finally:
        _caller_is_a_command = before


def option(argument: str, value: object = None, *, flag: str | None = None) -> str:
    """A setting as the caller writes it: `--base-url` for a command's user, and `base_url=` in Python.

    `flag` is for a setting whose flag is not its argument's name.
    """
    if not _caller_is_a_command:
        return f"{argument}=" if value is None else f"{argument}={value!r}"
    flag = flag or f"--{argument.replace('_', '-')}"
    return flag if value is None or value is True else f"{flag} {value}"


def unknown(kind: str, name: object, valid: Iterable[str]) -> InputError:
    return InputError(f"Unknown {kind} {name!r}. Choose from: {', '.join(valid)}.")


def first_line(error: BaseException) -> str:
    """A library's error, short enough to sit inside one of our messages."""
    lines = str(error).strip().splitlines()
    return lines[0][:300] if lines else type(error).__name__
