"""Checks a run and writes it as a submission, without keys, private addresses or local paths."""

import gzip
import hashlib
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from colldate_bench.engines.settings import ENGINES
from colldate_bench.engines.setup import Observed
from colldate_bench.model_flags.settings import run_name
from colldate_bench.runs.folder import Run, read_run
from colldate_bench.runs.reply_log import as_lines
from colldate_bench.scoring.results import summarise
from colldate_bench.scoring.scores import score_run
from colldate_builder import __version__
from colldate_builder.dataset.editions import UNOFFICIAL, edition_of
from colldate_builder.errors import ColldateError, InputError, unknown
from colldate_builder.item import SPLITS
from colldate_builder.support.files import pretty_json, write_atomically
from colldate_leaderboard.submission import (
    FORMAT,
    NAME,
    REPLIES,
    RESULTS,
    SETTINGS,
    Submission,
    edition_data,
    official_run,
)
from colldate_leaderboard.verify import verify_entry

_PLACE = re.compile(r"://|^[/~.]|\\|^[A-Za-z]:/|/.*/.*/|\.gguf$|\b\d+\.\d+\.\d+\.\d+\b")


def _public(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _public(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(_public, value))
    return "[removed]" if isinstance(value, str) and _PLACE.search(value) else value


def _whole_splits(run: Run, wanted: Sequence[str]) -> tuple[str, ...]:
    spec = run.spec
    if edition_of(spec.dataset.hash) == UNOFFICIAL:
        raise ColldateError("The run is not on an official edition of colldate-swap. Run it without --dataset.")
    if spec.setup.engine not in ENGINES:
        raise ColldateError(
            "The run used a Python function or engine, which nobody else can run. Serve it, and use --base-url."
        )
    if spec.shard:
        raise ColldateError(f"The run is shard {spec.shard} alone. Join the shards with `colldate-bench merge`.")
    limits = {task.split: task.limit for task in spec.tasks if task.study == "swap" and task.split in SPLITS}
    if not limits:
        raise ColldateError(
            "The run has no swap study on a split. Run `colldate-bench --study swap` into the same folder."
        )
    for split in wanted or limits:
        if split not in limits:
            raise unknown("split of this run", split, limits)
        pages = len(edition_data(edition_of(spec.dataset.hash)).splits[split])
        if (limits[split] or pages) < pages:
            raise ColldateError(
                f"The run is limited to {limits[split]} of the {pages} pages of {split}. "
                "Run it again without --limit, which keeps its replies, or submit other splits with --split."
            )
    return tuple(split for split in SPLITS if split in (wanted or limits))


def _files(run: Run, splits: tuple[str, ...], model: str | None) -> tuple[Submission, dict[str, bytes]]:
    spec = run.spec
    if not model and (_PLACE.search(spec.setup.model) or (spec.setup.weights or "").startswith("files-")):
        raise InputError("The model's name is a path on your machine. Give its public name with --model-name.")
    notes = {name: value for name, value in spec.observed.notes.items() if not (model and name == "served_model")}
    submission = Submission(
        FORMAT,
        __version__,
        spec.protocol,
        replace(spec.dataset, edition=edition_of(spec.dataset.hash)),
        splits,
        replace(spec.setup, model=model or spec.setup.model, options=_public(spec.setup.options)),
        Observed(spec.observed.thinks_anyway, _public(notes)),
        files={},
    )
    official = official_run(submission, run.replies)
    keys = sorted({entry.key for entry in official.entries})
    if missing := len(official.missing):
        if not official.missing <= {entry.key for entry in run.entries}:
            raise ColldateError("The run did not use the official prompts.")
        raise ColldateError(
            f"The run is incomplete: {missing:,} of {len(keys):,} prompts have no reply. Run its command again."
        )
    files = {
        # A server's error text can name its host.
        REPLIES: gzip.compress(as_lines(replace(run.replies[key], error=None) for key in keys), mtime=0),
        RESULTS: pretty_json(summarise(official, list(score_run(official)))),
    }
    submission = replace(submission, files={REPLIES: hashlib.sha256(files[REPLIES]).hexdigest()})
    return submission, files | {SETTINGS: pretty_json(submission)}


def _write(entry: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        write_atomically(entry / name, content)


def submit(
    folder: Path,
    board: Path,
    *,
    name: str | None = None,
    model: str | None = None,
    splits: Sequence[str] = (),
    overwrite: bool = False,
) -> Path:
    """Returns the new entry's folder. The board is touched only once the entry has passed verification."""
    run = read_run(folder)
    submission, files = _files(run, _whole_splits(run, splits), model)
    name = name or run_name(submission.setup)[:100]
    if not re.fullmatch(NAME, name):
        raise InputError(
            f"{name!r} cannot name an entry. Give --name with lower-case letters, digits, '.', '_' and '-'."
        )
    entry = board / "submissions" / name
    if entry.is_symlink() or any(path.is_symlink() or path.name not in files for path in entry.glob("*")):
        raise InputError(f"{entry} holds a link or other files. Move them away, or give another --name.")
    differs = any((entry / file).exists() and (entry / file).read_bytes() != content for file, content in files.items())
    if differs and not overwrite:
        raise InputError(f"{entry} holds another entry. Give another --name, or --replace.")
    with tempfile.TemporaryDirectory() as scratch:
        _write(Path(scratch, name), files)
        verify_entry(Path(scratch, name))
    _write(entry, files)
    return entry
