"""What the four commands share: exit statuses, notices and argument types. Light, so that `--help` is quick."""

import argparse
import gc
import importlib
import io
import math
import os
import sys
from collections.abc import Callable, Sequence
from datetime import date

from colldate_builder import __version__
from colldate_builder.errors import ColldateError, naming_flags
from colldate_builder.support.diagnostics import notify, showing_diagnostics


def new_parser(name: str, description: str, epilog: str = "") -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=name,
        description=description,
        epilog=f"{epilog}\n\nExit status: 0 done; 1 incomplete, or a check failed; 2 bad input.".lstrip(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,  # An abbreviation would break as soon as a release adds a flag.
    )
    parser.add_argument("--version", action="version", version=f"colldate {__version__}")
    return parser


def run_command(parser: argparse.ArgumentParser, argv: Sequence[str] | None) -> int:
    """Call the `action` that the arguments select, and turn expected errors into one message."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A legacy code page must not lose a finished result.
    arguments = parser.parse_args(argv)
    gc.set_threshold(50_000)  # Our many small records hold no cycles, so frequent collections only cost time.
    try:
        with showing_diagnostics(), naming_flags():
            return int(arguments.action(arguments) or 0)
    except ColldateError as error:
        notify(f"error: {error}")
        return error.exit_status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        notify(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        bad_path = FileNotFoundError | FileExistsError | IsADirectoryError | NotADirectoryError | PermissionError
        return 2 if isinstance(error, bad_path) else 1
    except KeyboardInterrupt:
        notify("Interrupted. Run the same command to go on.")
        return 1


def print_json(value: object) -> None:
    """As UTF-8 bytes, whatever the terminal's code page."""
    from colldate_builder.support.files import pretty_json

    content = pretty_json(value)
    sys.stdout.flush()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.buffer.write(content)
    else:  # A notebook's or a caller's stream takes text alone.
        sys.stdout.write(content.decode())
    sys.stdout.flush()


def whole_number(minimum: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < minimum:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {minimum} or more")
        return int(text)

    return parse


def non_negative(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of 0 or more")
    return value


def iso_day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a day such as 2025-07-16") from None


def add_date_order(add_argument: Callable[..., object]) -> None:
    """`--date-order`, for every command that reads a user's dates. Two of its values may also be spelt out."""
    add_argument(
        "--date-order",
        type=lambda text: {"day-first": "dmy", "month-first": "mdy"}.get(text, text),
        choices=("dmy", "mdy", "ymd"),
        help="whether a date such as 03/04/25 starts with its day, month or year",
    )


def lazy_action(module: str, function: str) -> Callable[[argparse.Namespace], int | None]:
    """An action that is imported only when it runs."""

    def act(arguments: argparse.Namespace) -> int | None:
        action: Callable[[argparse.Namespace], int | None] = getattr(importlib.import_module(module), function)
        return action(arguments)

    return act
