"""Runs one model in a process of its own, so that its memory comes back and its crash ends nothing else."""

import json
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import NamedTuple

from colldate_bench.cli import commands
from colldate_builder.errors import ColldateError, first_line
from colldate_builder.support.command import run_command


class Exit(NamedTuple):
    """Without an `error`, the run went as far as its results, and a status of 1 says that they are incomplete."""

    status: int
    error: str | None


def run_apart(arguments: Namespace) -> Exit:
    settings = {name: value for name, value in vars(arguments).items() if name != "action"}
    with tempfile.TemporaryDirectory() as scratch:
        last_words = Path(scratch, "error.json")
        output = subprocess.DEVNULL if arguments.json else None
        # The settings go through a pipe, where no other user can read a key among them.
        with subprocess.Popen([sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE, stdout=output) as process:
            assert process.stdin
            pickle.dump((settings, last_words), process.stdin)
            process.stdin.flush()
            status = process.wait()
        if last_words.exists():
            return Exit(status, json.loads(last_words.read_text()))
    if status == -signal.SIGKILL:
        return Exit(1, "Its process was killed, as happens when memory runs out.")
    return Exit(1, f"Its process ended early, with status {status}.")


def _end_with_the_sweep() -> None:
    """The pipe closes when the sweep dies. A run that lived on would hold its folder against the resumed sweep."""
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


def _run_and_report(_: Namespace) -> int:
    settings, last_words = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_the_sweep, daemon=True).start()
    try:
        status = commands.run(Namespace(**settings))
    except Exception as error:
        words = str(error) if isinstance(error, ColldateError) else f"{type(error).__name__}: {first_line(error)}"
        last_words.write_text(json.dumps(words))
        raise
    except KeyboardInterrupt:
        return 1  # The sweep got the same signal, and says so.
    last_words.write_text(json.dumps(None))
    return status


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.set_defaults(action=_run_and_report)
    sys.exit(run_command(parser, []))
