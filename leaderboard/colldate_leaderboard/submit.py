"""Checks a run and writes it as an entry, with only the settings that `public` allows."""

import hashlib
import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from colldate_bench.engines.backends import ENGINES
from colldate_bench.engines.mode import thinks_anyway
from colldate_bench.engines.setup import Observed, Setup
from colldate_bench.model_flags.settings import run_name
from colldate_bench.runs.entry import ENTRY_FORMAT, REPLIES, RESULTS, SETTINGS, Submission, edition_data, official_run
from colldate_bench.runs.folder import Run, read_run, read_spec
from colldate_bench.runs.packed_replies import abridged, pack
from colldate_bench.runs.spec import RunSpec
from colldate_bench.scoring.results import summarise
from colldate_bench.scoring.scores import score_run
from colldate_builder import __version__
from colldate_builder.dataset.editions import UNOFFICIAL, edition_of, widest_edition
from colldate_builder.errors import ColldateError, InputError, unknown
from colldate_builder.support.files import clear_drafts, pretty_json, read_stored, write_atomically
from colldate_builder.support.locks import locked
from colldate_leaderboard.cache import remember
from colldate_leaderboard.listing import Listing, listing_of
from colldate_leaderboard.public import is_public_name, public_notes, public_options
from colldate_leaderboard.training import statement
from colldate_leaderboard.verify import NAME, verify_entry

_LONGEST_NAME = 100


class Draft(NamedTuple):
    """A verified entry that is not yet on a board. `files` holds each file's content, by name."""

    listing: Listing
    files: dict[str, bytes]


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
    tasks = {task.split: task for task in spec.tasks if task.study == "swap" and task.split in official}
    if not tasks:
        raise ColldateError(
            "The run has no swap study on a split. Run `colldate-bench --study swap` into the same folder."
        )
    chosen = wanted or list(tasks)
    for split in chosen:
        if split not in tasks:
            raise unknown("split of this run", split, tasks)
        if filters := tasks[split].filters:
            raise ColldateError(
                f"The run has only the pages of {split} {filters}, and an entry needs them all. "
                "Run it again without --since and --cue, which keeps its replies."
            )
        limit = tasks[split].limit
        pages = len(official[split])
        if limit is not None and limit < pages:
            raise ColldateError(
                f"The run is limited to {limit} of the {pages} pages of {split}. "
                "Run it again without --limit, which keeps its replies, or submit other splits with --split."
            )
    return tuple(split for split in official if split in chosen)


def _public_setup(setup: Setup, model: str | None, adapter: str | None) -> Setup:
    if not model and not is_public_name(setup.model, setup.weights):
        raise InputError(
            "The model's name may be a path or an address of yours. Give its public name with --model-name."
        )
    if adapter and not setup.adapter:
        raise InputError("The run used no adapter. Leave out --adapter-name.")
    if setup.adapter and not adapter and not is_public_name(setup.adapter, setup.adapter_weights):
        raise InputError("The adapter's name is a path on your machine. Give its public name with --adapter-name.")
    return replace(
        setup,
        model=model or setup.model,
        adapter=adapter or setup.adapter,
        options=public_options(setup.options),
        server=None,
    )


def _submission_of(spec: RunSpec, splits: tuple[str, ...], setup: Setup, trained_on: Sequence[str]) -> Submission:
    edition = edition_of(spec.dataset.hash)
    has_own_weights = bool(setup.adapter or (setup.weights and not setup.commit))
    return Submission(
        format=ENTRY_FORMAT,
        colldate=__version__,
        protocol=spec.protocol,
        dataset=replace(spec.dataset, edition=edition),
        splits=splits,
        setup=setup,
        observed=Observed(notes=public_notes(spec.observed.notes, setup.model)),
        files={},
        trained_on=statement(trained_on, edition, has_own_weights),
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
    replies = {key: replace(run.replies[key], error=None) for key in keys}
    packed = pack(replies.values())
    submission = replace(
        submission,
        observed=replace(submission.observed, thinks_anyway=thinks_anyway(submission.setup, replies.values())),
        files={REPLIES: hashlib.sha256(packed).hexdigest()},
    )
    submitted = official_run(submission, replies)
    results = summarise(submitted, list(score_run(submitted)))
    return {SETTINGS: pretty_json(submission), RESULTS: pretty_json(results), REPLIES: packed}


def _check_destination(entry: Path, files: dict[str, bytes], overwrite: bool) -> None:
    """An entry is published as it is, so it has no ledger: only its three names are ever replaced, and on request."""
    present = [path for path in entry.glob("*") if not path.name.startswith(".")]
    if entry.is_symlink() or any(path.is_symlink() or path.name not in files for path in present):
        raise InputError(f"{entry} holds a link or other files. Move them away, or give another --name.")
    differs = any(path.read_bytes() != files[path.name] for path in present)
    if differs and not overwrite:
        raise InputError(f"{entry} holds another entry. Give another --name, or --replace.")


def _write(entry: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        write_atomically(entry / name, content)


def _usual_name(submission: Submission, board: Path) -> str:
    """From the model and the mode. The same model's entry on another edition's page keeps its place."""
    name = run_name(submission.setup)[:_LONGEST_NAME]
    edition = submission.dataset.edition
    # The name may be free, or hold a broken entry for --replace to overwrite.
    with suppress(OSError, ColldateError):
        present = read_stored(board / "submissions" / name / SETTINGS, Submission, ENTRY_FORMAT)
        if widest_edition(present.dataset.edition) != widest_edition(edition):
            ending = f"-edition-{edition}"
            return name[: _LONGEST_NAME - len(ending)] + ending
    return name


def draft_entry(
    folder: Path,
    board: Path,
    *,
    name: str | None = None,
    model: str | None = None,
    splits: Sequence[str] = (),
    adapter: str | None = None,
    trained_on: Sequence[str] = (),
) -> Draft:
    """Makes a run's entry and verifies it, without writing to the board.

    `model` and `adapter` are public names for local ones.
    """
    spec = read_spec(folder)
    _check_official(spec)
    whole_splits = _whole_splits(spec, splits)
    submission = _submission_of(spec, whole_splits, _public_setup(spec.setup, model, adapter), trained_on)
    name = name or _usual_name(submission, board)
    if not re.fullmatch(NAME, name):
        raise InputError(
            f"{name!r} cannot name an entry. Give --name with lower-case letters, digits, '.', '_' and '-'."
        )
    # Thoughts are abridged as they are read, so that a gigabyte of them is never held at once.
    run = read_run(folder, partial(abridged, thinking_on=spec.setup.decoding.thinking))
    files = _files(submission, run)
    with tempfile.TemporaryDirectory() as scratch:
        _write(Path(scratch, name), files)
        return Draft(listing_of(verify_entry(Path(scratch, name))), files)


def write_entry(draft: Draft, board: Path, overwrite: bool = False) -> Path:
    entry = board / "submissions" / draft.listing.name
    _check_destination(entry, draft.files, overwrite)
    with locked(entry):
        _check_destination(entry, draft.files, overwrite)  # Another process may have filled it meanwhile.
        _write(entry, draft.files)
        clear_drafts(entry, draft.files)
    remember(entry, draft.listing)
    return entry
