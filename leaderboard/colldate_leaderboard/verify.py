"""Rescores submissions from their replies. A submission is data: nothing in it is executed or trusted."""

import hashlib
import logging
import re
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from colldate_bench.engines.mode import stated_mode, thinks_anyway
from colldate_bench.engines.thinking import MARKERS, WRAPPERS
from colldate_bench.runs.entry import FILES, RESULTS, SETTINGS, Submission, open_entry
from colldate_bench.runs.folder import Run
from colldate_bench.scoring.protocol_1 import in_format_1
from colldate_bench.scoring.results import RESULTS_FORMAT, Results, summarise
from colldate_bench.scoring.scores import ScoreTable, score_run
from colldate_builder.errors import ColldateError, InputError
from colldate_builder.support.files import read_stored, read_toml
from colldate_leaderboard.claims import REQUIRED_KEYS, disagreements

log = logging.getLogger(__name__)

NAME = r"[a-z0-9][a-z0-9._-]{0,99}"
REPRODUCED = "reproduced.toml"

_TAGS = {tag for pair in (*MARKERS, *WRAPPERS) for tag in pair}
# Release 1.0.0 scored these as part of the answer.
_LATER_TAGS = _TAGS - {"<think>", "</think>", "[THINK]", "[/THINK]"}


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
    paths = sorted(folder.iterdir())
    names = [path.name for path in paths]
    if names != sorted(FILES) or not all(path.is_file() for path in paths):
        raise ColldateError(f"it must hold exactly these files: {', '.join(FILES)}")


def _check_thinking(name: str, submission: Submission, run: Run) -> None:
    seen = thinks_anyway(submission.setup, run.replies.values())
    if submission.observed.thinks_anyway == seen:
        return
    problem = f"{SETTINGS} says thinks_anyway is {not seen}, but the replies give {seen}"
    if submission.format > 1:
        raise ColldateError(problem)
    # In format 1 the flag spoke for the whole run, and the thought may lie in a split that was not submitted.
    log.warning("%s: %s. Its label follows the replies.", name, problem)


def _has_later_tags(run: Run) -> bool:
    return any(tag in reply.text for reply in run.replies.values() for tag in _LATER_TAGS)


def _check_claims(folder: Path, submission: Submission, run: Run, results: Results) -> None:
    claimed = read_stored(folder / RESULTS, dict[str, Any], RESULTS_FORMAT)
    laid_out = msgspec.structs.asdict(results)
    if submission.format < 3:
        laid_out["swap_penalty"] = {split: in_format_1(swap) for split, swap in results.swap_penalty.items()}
    found = msgspec.json.decode(msgspec.json.encode(laid_out))
    # Its format says how an older release laid the file out, and is no figure.
    found["format"] = claimed["format"]
    if submission.format == 1 and claimed.get("mode") == stated_mode(submission.setup, submission.observed):
        found["mode"] = claimed["mode"]
    problem = next(disagreements(claimed, found, REQUIRED_KEYS[submission.format]), None)
    if not problem:
        return
    if submission.format > 1 or not _has_later_tags(run):
        raise ColldateError(f"in {RESULTS}, {problem}")
    log.warning(
        "%s: in %s, %s. Its release scored tags in the replies as words. The board shows the corrected figures.",
        folder.name,
        RESULTS,
        problem,
    )


def verify_entry(folder: Path) -> Verified:
    """Rebuilds every prompt, and recomputes every number. Raises `ColldateError` with the first thing wrong."""
    try:
        _check_files(folder)
        submission, run = open_entry(folder)
        _check_thinking(folder.name, submission, run)
        tables = list(score_run(run))
        results = summarise(run, tables)
        _check_claims(folder, submission, run, results)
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
    path = board / REPRODUCED
    if not path.exists():
        return {}
    return read_toml(path, dict[str, Reproduction])


def reproduction_of(entry: Verified, marks: dict[str, Reproduction]) -> str | None:
    """A maintainer's note, if it is about exactly this content."""
    mark = marks.get(entry.name)
    if mark is None or mark.hash != entry.hash:
        return None
    return mark.note
