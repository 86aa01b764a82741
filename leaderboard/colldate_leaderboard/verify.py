"""Rescores submissions from their replies. A submission is data: nothing in it is executed or trusted."""

import hashlib
import logging
import re
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from colldate_bench.engines.mode import quantization_of, stated_mode, thinks_anyway
from colldate_bench.engines.thinking import MARKERS, WRAPPERS
from colldate_bench.runs.entry import FILES, RESULTS, SETTINGS, Submission, open_entry
from colldate_bench.runs.folder import Run
from colldate_bench.scoring.protocol_1 import in_format_1
from colldate_bench.scoring.results import RESULTS_FORMAT, Results, summarise
from colldate_bench.scoring.scores import ScoreTable, score_run
from colldate_builder.errors import ColldateError, InputError
from colldate_builder.support.files import read_stored, read_toml
from colldate_leaderboard.claims import REQUIRED_KEYS, disagreements
from colldate_leaderboard.training import parts_of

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


def check_files(folder: Path) -> None:
    """The checks that look at names alone, and so come before any file is opened."""
    if not re.fullmatch(NAME, folder.name):
        raise ColldateError(f"{folder.name}: its name must be lower-case letters, digits, '.', '_' and '-'.")
    paths = sorted(folder.glob("*"))
    if any(path.is_symlink() for path in (folder, *paths)):
        raise ColldateError(f"{folder.name}: it has a link, which could lead out of its folder.")
    names = [path.name for path in paths]
    if names != sorted(FILES) or not all(path.is_file() for path in paths):
        raise ColldateError(f"{folder.name}: it must be a folder of exactly these files: {', '.join(FILES)}.")


def _check_training(submission: Submission) -> None:
    parts = parts_of(submission.dataset.edition)
    if not set(submission.trained_on or ()) <= set(parts):
        raise ColldateError(f"in {SETTINGS}, trained_on may name only {', '.join(parts)}")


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


def _modes_of_its_release(submission: Submission, mode: str) -> list[str]:
    """How earlier releases labelled what is now `mode`. The board shows today's label."""
    modes = []
    if submission.format == 1:
        modes.append(stated_mode(submission.setup, submission.observed))
    if submission.format < 3:
        quantization = quantization_of(submission.setup, submission.observed)
        modes.append(mode.replace(f", {quantization}", ""))
    return modes


def _check_claims(folder: Path, submission: Submission, run: Run, results: Results) -> None:
    claimed = read_stored(folder / RESULTS, dict[str, Any], RESULTS_FORMAT)
    laid_out = msgspec.structs.asdict(results)
    if submission.format < 3:
        laid_out["swap_penalty"] = {split: in_format_1(swap) for split, swap in results.swap_penalty.items()}
    found = msgspec.json.decode(msgspec.json.encode(laid_out))
    # Its format says how an older release laid the file out, and is no figure.
    found["format"] = claimed["format"]
    if claimed.get("mode") in _modes_of_its_release(submission, results.mode):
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
    check_files(folder)
    try:
        submission, run = open_entry(folder)
        _check_training(submission)
        _check_thinking(folder.name, submission, run)
        tables = list(score_run(run))
        results = summarise(run, tables)
        _check_claims(folder, submission, run, results)
    except ColldateError as error:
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
