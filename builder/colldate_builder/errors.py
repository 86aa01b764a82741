"""Errors that a command shows as one message, each with its exit status."""

from collections.abc import Iterable


class ColldateError(Exception):
    """The work is incomplete, or a check failed."""

    exit_status = 1


class InputError(ColldateError):
    """Something that the user gave has to change; the message says what."""

    exit_status = 2


class InvalidValue(InputError, ValueError):
    """A record refuses one of its fields. As a `ValueError`, it gains its place in a file that msgspec reads."""


def unknown(kind: str, name: object, valid: Iterable[str]) -> InputError:
    return InputError(f"Unknown {kind} {name!r}. Choose from: {', '.join(valid)}.")


def first_line(error: BaseException) -> str:
    """A library's error, short enough to sit inside one of our messages."""
    lines = str(error).strip().splitlines()
    return lines[0][:300] if lines else type(error).__name__
