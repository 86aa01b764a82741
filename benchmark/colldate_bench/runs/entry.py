"""A leaderboard entry's folder, and the run that it stands for. Nothing in an entry is executed or trusted."""

import hashlib
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec.structs import replace

from colldate_bench.engines.backends import ENGINES
from colldate_bench.engines.protocol import Reply
from colldate_bench.engines.setup import Observed, Setup
from colldate_bench.runs.folder import Run, read_run
from colldate_bench.runs.packed_replies import read_packed
from colldate_bench.runs.plan import Plan, Task, make_plan
from colldate_bench.runs.spec import DatasetId, RunSpec
from colldate_bench.studies.builtin import swap_study
from colldate_bench.studies.prompts import check_protocol
from colldate_builder.dataset import Dataset, load_edition
from colldate_builder.dataset.editions import editions
from colldate_builder.errors import ColldateError, InputError
from colldate_builder.support.files import read_stored

# From 2, the stored labels must follow from the replies, and results.json must hold the findings.
# From 3, results.json holds a split's result in named parts.
ENTRY_FORMAT = 3
SETTINGS, RESULTS, REPLIES = FILES = ("submission.json", "results.json", "responses.jsonl.gz")
MOST_SEEDS = 16
LARGEST_FILE = 64 << 20

# Decoded JSON can take twenty times the room of its text, so those files have lower limits.
_SIZE_LIMITS = {SETTINGS: 64 << 10, RESULTS: 4 << 20, REPLIES: LARGEST_FILE}
_LONGEST_NAME = 200


class Submission(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """submission.json. `files` holds the SHA-256 of other files, by name.

    `trained_on` names the parts of our dataset on which the submitter says that the model trained.
    It is empty for none of them, and None where that is not known.
    """

    format: int
    colldate: str
    protocol: int
    dataset: DatasetId
    splits: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    setup: Setup
    observed: Observed
    files: dict[str, str]
    trained_on: tuple[str, ...] | None = None


@cache
def edition_data(edition: str) -> Dataset:
    """The released edition of that name, checked by its hash, whatever lies in the working folder."""
    return load_edition(edition)


def _tasks(splits: Iterable[str]) -> tuple[Task, ...]:
    return tuple(Task("swap", split) for split in splits)


@lru_cache(maxsize=4)
def _plan(edition: str, protocol: int, splits: tuple[str, ...], setup_json: bytes) -> Plan:
    """Without the requests, whose prompts would fill the cache."""
    setup = msgspec.json.decode(setup_json, type=Setup)
    studies = {"swap": swap_study(protocol)}
    plan = make_plan(edition_data(edition).splits, studies, _tasks(splits), setup, protocol=protocol)
    return plan._replace(requests={})


def official_run(submission: Submission, replies: dict[str, Reply]) -> Run:
    """Items and prompts come from our edition and our code. Of the submission, only settings and replies count."""
    # Most entries differ only in their model, and so can share one plan.
    any_model = replace(submission.setup, model="", engine="", weights=None, options={})
    plan = _plan(submission.dataset.edition, submission.protocol, submission.splits, msgspec.json.encode(any_model))
    spec = RunSpec(
        submission.protocol,
        submission.setup,
        submission.dataset,
        colldate=submission.colldate,
        studies={"swap": swap_study(submission.protocol)},
        tasks=_tasks(submission.splits),
        observed=submission.observed,
    )
    return Run(spec, plan.items, plan.entries, replies)


def _check_sizes(folder: Path) -> None:
    for name, limit in _SIZE_LIMITS.items():
        if not (folder / name).is_file():
            raise InputError(f"it has no {name}")
        if (folder / name).stat().st_size > limit:
            raise InputError(f"{name} is larger than {limit:,} bytes")


def _check_dataset(submission: Submission) -> None:
    released = editions().get(submission.dataset.edition)
    if released is None or released.hash != submission.dataset.hash:
        raise InputError("its dataset is not an official edition of colldate-swap")
    edition = edition_data(submission.dataset.edition)
    if submission.setup.clock != edition.manifest.acquired:
        raise InputError("its clock is not the official one")
    in_order = [split for split in edition.splits if split in submission.splits]
    if list(submission.splits) != in_order:
        raise InputError(f"its splits must be among {', '.join(edition.splits)}, once each and in that order")


def _check_setup(setup: Setup) -> None:
    distinct_seeds = set(setup.seeds)
    if len(distinct_seeds) != len(setup.seeds) or not 1 <= len(distinct_seeds) <= MOST_SEEDS:
        raise InputError(f"it must have 1 to {MOST_SEEDS} different seeds")
    if setup.engine not in ENGINES:
        raise InputError(f"its engine must be one of {', '.join(ENGINES)}")
    if not 1 <= len(setup.model) <= _LONGEST_NAME or not setup.model.isprintable():
        raise InputError(f"it needs a printable model name of at most {_LONGEST_NAME} characters")


def _read_submission(folder: Path) -> Submission:
    submission = read_stored(folder / SETTINGS, Submission, ENTRY_FORMAT)
    check_protocol(submission.protocol, SETTINGS)
    if list(submission.files) != [REPLIES]:
        raise InputError(f"{SETTINGS} may name only {REPLIES}, and no path that leaves its folder")
    _check_dataset(submission)
    _check_setup(submission.setup)
    return submission


def _check_hash(path: Path, expected: str) -> None:
    with path.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    if found != expected:
        raise InputError(f"{path.name} differs from its hash in {SETTINGS}")


def open_entry(folder: Path) -> tuple[Submission, Run]:
    """Checks all but the entry's figures. An error is a clause about the entry, for the caller to name it."""
    _check_sizes(folder)
    submission = _read_submission(folder)
    run = official_run(submission, {})
    wanted = {entry.key for entry in run.entries}
    run.replies.update(read_packed(folder / REPLIES, wanted, submission.setup.decoding.thinking))
    _check_hash(folder / REPLIES, submission.files[REPLIES])
    return submission, run


def is_entry(folder: Path) -> bool:
    return (folder / SETTINGS).is_file()


def read_run_or_entry(path: Path) -> Run:
    """An entry comes as a run of the swap study, with its long thoughts abridged."""
    if not is_entry(path):
        return read_run(path)
    try:
        _, run = open_entry(path)
    except ColldateError as error:
        raise InputError(f"{path}: {str(error).rstrip('.')}.") from None
    return run
