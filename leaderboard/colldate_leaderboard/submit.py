"""Checks a run and writes it as a submission, without keys, private addresses or local paths."""

import hashlib
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from colldate_bench.engines.backends import ENGINES
from colldate_bench.model_flags.settings import run_name
from colldate_bench.runs.entry import ENTRY_FORMAT, REPLIES, RESULTS, SETTINGS, Submission, edition_data, official_run
from colldate_bench.runs.folder import Run, read_run
from colldate_bench.runs.packed_replies import pack
from colldate_bench.runs.spec import RunSpec
from colldate_bench.scoring.results import summarise
from colldate_bench.scoring.scores import score_run
from colldate_builder import __version__
from colldate_builder.dataset.editions import UNOFFICIAL, edition_of
from colldate_builder.errors import ColldateError, InputError, unknown
from colldate_builder.support.files import pretty_json, write_atomically
from colldate_leaderboard.verify import NAME, verify_entry

_PLACE = re.compile(r"://|^[/~.]|\\|^[A-Za-z]:/|/.*/.*/|\.gguf$|\b\d+\.\d+\.\d+\.\d+\b")


def _public(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _public(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(_public, value))
    return "[removed]" if isinstance(value, str) and _PLACE.search(value) else value


def _check_official(spec: RunSpec) -> None:
    if edition_of(spec.dataset.hash) == UNOFFICIAL:
        raise ColldateError("The run is not on an official edition of colldate-swap. Run it without --dataset.")
    if spec.setup.engine not in ENGINES:
        raise ColldateError(
            "The run used a Python function or engine, which nobody else can run. Serve it, and use --base-url."
        )
    if spec.shard:
        raise ColldateError(f"The run is shard {spec.shard} alone. Join the shards with `colldate-bench merge`.")


def _whole_splits(spec: RunSpec, wanted: Sequence[str]) -> tuple[str, ...]:
    """The splits to submit, in the edition's order."""
    official = edition_data(edition_of(spec.dataset.hash)).splits
    limits = {task.split: task.limit for task in spec.tasks if task.study == "swap" and task.split in official}
    if not limits:
        raise ColldateError(
            "The run has no swap study on a split. Run `colldate-bench --study swap` into the same folder."
        )
    chosen = wanted or list(limits)
    for split in chosen:
        if split not in limits:
            raise unknown("split of this run", split, limits)
        limit = limits[split]
        pages = len(official[split])
        if limit is not None and limit < pages:
            raise ColldateError(
                f"The run is limited to {limit} of the {pages} pages of {split}. "
                "Run it again without --limit, which keeps its replies, or submit other splits with --split."
            )
    return tuple(split for split in official if split in chosen)


def _submission_of(spec: RunSpec, splits: tuple[str, ...], model: str | None) -> Submission:
    weights = spec.setup.weights or ""
    is_local = _PLACE.search(spec.setup.model) or weights.startswith("files-")
    if is_local and not model:
        raise InputError("The model's name is a path on your machine. Give its public name with --model-name.")
    notes = dict(spec.observed.notes)
    if model:
        notes.pop("served_model", None)
    return Submission(
        format=ENTRY_FORMAT,
        colldate=__version__,
        protocol=spec.protocol,
        dataset=replace(spec.dataset, edition=edition_of(spec.dataset.hash)),
        splits=splits,
        setup=replace(spec.setup, model=model or spec.setup.model, options=_public(spec.setup.options)),
        observed=replace(spec.observed, notes=_public(notes)),
        files={},
    )


def _check_complete(official: Run, run: Run) -> None:
    missing = official.missing
    if not missing:
        return
    planned = {entry.key for entry in run.entries}
    if not missing <= planned:
        raise ColldateError("The run did not use the official prompts.")
    prompts = len({entry.key for entry in official.entries})
    raise ColldateError(
        f"The run is incomplete: {len(missing):,} of {prompts:,} prompts have no reply. Run its command again."
    )


def _files(submission: Submission, run: Run) -> dict[str, bytes]:
    official = official_run(submission, run.replies)
    _check_complete(official, run)
    keys = sorted({entry.key for entry in official.entries})
    # A server's error text can name its host.
    replies = [replace(run.replies[key], error=None) for key in keys]
    packed = pack(replies)
    results = summarise(official, list(score_run(official)))
    hashes = {REPLIES: hashlib.sha256(packed).hexdigest()}
    return {
        REPLIES: packed,
        RESULTS: pretty_json(results),
        SETTINGS: pretty_json(replace(submission, files=hashes)),
    }


def _check_destination(entry: Path, files: dict[str, bytes], overwrite: bool) -> None:
    present = list(entry.glob("*"))
    if entry.is_symlink() or any(path.is_symlink() or path.name not in files for path in present):
        raise InputError(f"{entry} holds a link or other files. Move them away, or give another --name.")
    differs = any(path.read_bytes() != files[path.name] for path in present)
    if differs and not overwrite:
        raise InputError(f"{entry} holds another entry. Give another --name, or --replace.")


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
    _check_official(run.spec)
    submission = _submission_of(run.spec, _whole_splits(run.spec, splits), model)
    files = _files(submission, run)
    name = name or run_name(submission.setup)[:100]
    if not re.fullmatch(NAME, name):
        raise InputError(
            f"{name!r} cannot name an entry. Give --name with lower-case letters, digits, '.', '_' and '-'."
        )
    entry = board / "submissions" / name
    _check_destination(entry, files, overwrite)
    with tempfile.TemporaryDirectory() as scratch:
        _write(Path(scratch, name), files)
        verify_entry(Path(scratch, name))
    _write(entry, files)
    return entry
