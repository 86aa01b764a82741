"""Rescores submissions from their replies. A submission is data: nothing in it is executed or trusted."""

import gzip
import hashlib
import math
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from colldate_bench.engines.protocol import Reply
from colldate_bench.engines.settings import ENGINES
from colldate_bench.runs.folder import Run
from colldate_bench.scoring.results import Results, summarise
from colldate_bench.scoring.scores import ScoreTable, score_run
from colldate_bench.studies.prompts import PROTOCOL
from colldate_builder.dataset.editions import editions
from colldate_builder.errors import ColldateError, InputError
from colldate_builder.support.files import read_stored, read_toml
from colldate_leaderboard.submission import (
    FILES,
    FORMAT,
    LARGEST_FILE,
    LARGEST_UNPACKED,
    MOST_SEEDS,
    NAME,
    REPLIES,
    RESULTS,
    SETTINGS,
    Submission,
    edition_data,
    official_run,
)

REPRODUCED = "reproduced.toml"
_PROSE = ("verdict", "warnings")  # Later releases may word these differently; the site never shows the stored ones.
_LARGEST_SETTINGS = 1 << 16


class Verified(NamedTuple):
    """`hash` covers the settings and, through them, the replies. `results` are the recomputed ones."""

    name: str
    hash: str
    submission: Submission
    run: Run
    tables: list[ScoreTable]
    results: Results


class Reproduction(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    hash: str
    note: str


def _check_files(folder: Path) -> None:
    if not re.fullmatch(NAME, folder.name):
        raise ColldateError("its name must be lower-case letters, digits, '.', '_' and '-'")
    if folder.is_symlink() or any(path.is_symlink() for path in folder.iterdir()):
        raise ColldateError("it has a link, which could lead out of its folder")
    if sorted(path.name for path in folder.iterdir()) != sorted(FILES) or not all(
        (folder / name).is_file() for name in FILES
    ):
        raise ColldateError(f"it must hold exactly these files: {', '.join(FILES)}")
    for name in FILES:
        if (folder / name).stat().st_size > (limit := _LARGEST_SETTINGS if name == SETTINGS else LARGEST_FILE):
            raise ColldateError(f"{name} is larger than {limit:,} bytes")


def _check_settings(submission: Submission) -> None:
    setup, source = submission.setup, submission.dataset
    if list(submission.files) != [REPLIES]:
        raise ColldateError(f"{SETTINGS} may name only {REPLIES}, and no path that leaves its folder")
    if source.edition not in editions() or editions()[source.edition].hash != source.hash:
        raise ColldateError("its dataset is not an official edition of colldate-swap")
    data = edition_data(source.edition)
    if submission.protocol != PROTOCOL or setup.clock != data.manifest.acquired:
        raise ColldateError("its protocol version or its clock is not the official one")
    if list(submission.splits) != [split for split in data.splits if split in submission.splits]:
        raise ColldateError(f"its splits must be among {', '.join(data.splits)}, once each and in that order")
    if not 0 < len(set(setup.seeds)) == len(setup.seeds) <= MOST_SEEDS:
        raise ColldateError(f"it must have 1 to {MOST_SEEDS} different seeds")
    if setup.engine not in ENGINES or not 0 < len(setup.model) <= 200 or not setup.model.isprintable():
        raise ColldateError("it needs a known engine, and a printable model name of at most 200 characters")


def _replies(path: Path, expected_hash: str, wanted: set[str]) -> dict[str, Reply]:
    replies: dict[str, Reply] = {}
    decoder, room = msgspec.json.Decoder(Reply), LARGEST_UNPACKED
    try:
        with gzip.open(path) as file:
            while line := file.readline(room + 1):
                if (room := room - len(line)) < 0:
                    raise ColldateError(f"{REPLIES} unpacks to more than {LARGEST_UNPACKED:,} bytes")
                reply = decoder.decode(line)
                if reply.key in replies:
                    raise ColldateError(f"the reply to {reply.key} is there twice")
                if reply.key not in wanted:
                    raise ColldateError(
                        f"the reply to {reply.key[:40]!r} answers no official prompt under these settings"
                    )
                replies[reply.key] = reply
    except (OSError, EOFError, zlib.error, msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise ColldateError(f"{REPLIES} is damaged: {error}") from None
    if missing := len(wanted) - sum(reply.outcome != "failed" for reply in replies.values()):
        raise ColldateError(f"{missing:,} of its {len(wanted):,} replies are missing")
    if hashlib.sha256(path.read_bytes()).hexdigest() != expected_hash:
        raise ColldateError(f"{REPLIES} differs from its hash in {SETTINGS}")
    return replies


def _disagreements(claimed: Any, found: Any, place: str) -> Iterator[str]:
    if claimed == found:
        return
    if isinstance(claimed, dict) and isinstance(found, dict) and claimed.keys() == found.keys():
        for key in (key for key in found if key not in _PROSE):
            yield from _disagreements(claimed[key], found[key], f"{place}.{key}")
    elif isinstance(claimed, list | tuple) and isinstance(found, list | tuple) and len(claimed) == len(found):
        for at, value in enumerate(found):
            yield from _disagreements(claimed[at], value, f"{place}[{at}]")
    elif not (isinstance(claimed, float) and math.isclose(claimed, found, rel_tol=1e-6, abs_tol=2e-6)):
        yield f"{place.lstrip('.')} is {claimed!r:.60}, but the replies give {found!r:.60}"


def verify_entry(folder: Path) -> Verified:
    """Rebuilds every prompt, and recomputes every number. Raises `ColldateError` with the first thing wrong."""
    try:
        _check_files(folder)
        submission = read_stored(folder / SETTINGS, Submission, FORMAT)
        _check_settings(submission)
        run = official_run(submission, {})
        run.replies.update(_replies(folder / REPLIES, submission.files[REPLIES], {entry.key for entry in run.entries}))
        tables = list(score_run(run))
        results, claimed = summarise(run, tables), read_stored(folder / RESULTS, Results, FORMAT)
        if problem := next(_disagreements(msgspec.to_builtins(claimed), msgspec.to_builtins(results), ""), None):
            raise ColldateError(f"in {RESULTS}, {problem}")
    except (ColldateError, NotADirectoryError) as error:
        raise ColldateError(f"{folder.name}: {str(error).rstrip('.')}.") from None
    entry_hash = hashlib.sha256((folder / SETTINGS).read_bytes()).hexdigest()[:32]
    return Verified(folder.name, entry_hash, submission, run, tables, results)


def entry_folders(board: Path) -> list[Path]:
    folder = board / "submissions"
    if not folder.is_dir() or folder.is_symlink():
        raise InputError(f"{board} is not a board: it has no submissions folder. Give --board.")
    return sorted(path for path in folder.iterdir() if path.name != "README.md" and not path.name.startswith("."))


def reproductions(board: Path) -> dict[str, Reproduction]:
    return read_toml(board / REPRODUCED, dict[str, Reproduction]) if (board / REPRODUCED).exists() else {}


def reproduction_of(entry: Verified, marks: dict[str, Reproduction]) -> str | None:
    """A maintainer's note, if it is about exactly this content."""
    mark = marks.get(entry.name)
    return mark.note if mark and mark.hash == entry.hash else None
