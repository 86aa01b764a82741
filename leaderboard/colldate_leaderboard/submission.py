"""What a submission holds, and the run that it stands for."""

import shlex
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Annotated

import msgspec

from colldate_bench.engines.protocol import ANSWER_CAP, THINKING_CAP, Decoding, Reply
from colldate_bench.engines.setup import Observed, Setup
from colldate_bench.runs.folder import Run
from colldate_bench.runs.plan import Plan, Task, make_plan
from colldate_bench.runs.spec import DatasetId, RunSpec
from colldate_bench.studies.builtin import STUDIES
from colldate_builder import dataset

FORMAT = 1
SETTINGS, RESULTS, REPLIES = FILES = ("submission.json", "results.json", "responses.jsonl.gz")
NAME = r"[a-z0-9][a-z0-9._-]{0,99}"
MOST_SEEDS = 16
LARGEST_FILE, LARGEST_UNPACKED = 64 << 20, 512 << 20

_SWAP = {"swap": STUDIES["swap"]}


class Submission(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """submission.json. `files` holds the SHA-256 of each other file, by name."""

    format: int
    colldate: str
    protocol: int
    dataset: DatasetId
    splits: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    setup: Setup
    observed: Observed
    files: dict[str, str]


@cache
def edition_data(edition: str) -> dataset.Dataset:
    return dataset.load(edition)


def _tasks(splits: Iterable[str]) -> tuple[Task, ...]:
    return tuple(Task("swap", split) for split in splits)


@lru_cache(maxsize=8)
def _plan(edition: str, splits: tuple[str, ...], decoding: Decoding, seeds: tuple[int, ...]) -> Plan:
    data = edition_data(edition)
    return make_plan(
        data.splits, _SWAP, _tasks(splits), Setup("", "", None, {}, decoding, seeds, data.manifest.acquired)
    )


def official_run(submission: Submission, replies: dict[str, Reply]) -> Run:
    """Items and prompts come from our edition and our code. Of the submission, only settings and replies count."""
    setup = submission.setup
    plan = _plan(submission.dataset.edition, submission.splits, setup.decoding, setup.seeds)
    spec = RunSpec(
        submission.protocol,
        setup,
        submission.dataset,
        colldate=submission.colldate,
        studies=_SWAP,
        tasks=_tasks(submission.splits),
        observed=submission.observed,
    )
    return Run(spec, plan.items, plan.entries, replies)


def command_of(submission: Submission) -> str:
    """The command that asks the same prompts again."""
    setup, decoding = submission.setup, submission.setup.decoding
    words = [
        "colldate-bench",
        "--model",
        setup.model,
        "--engine",
        setup.engine,
        "--dataset",
        submission.dataset.edition,
    ]
    words += [word for split in submission.splits for word in ("--split", split)]
    default_cap = decoding.max_tokens == (THINKING_CAP if decoding.thinking else ANSWER_CAP)
    sampling = bool(decoding.temperature or decoding.thinking)
    flags = {
        "--revision": setup.weights if setup.weights and not setup.weights.startswith("files-") else None,
        "--base-url": "YOUR_SERVER" if submission.observed.notes.get("own_server") else None,
        "--dtype": submission.observed.notes.get("dtype"),
        "--thinking": "on" if decoding.thinking else "off" if decoding.effort else None,
        "--effort": decoding.effort,
        "--temperature": decoding.temperature if sampling else None,
        "--top-p": decoding.top_p if sampling or decoding.top_p != 1 else None,
        "--top-k": decoding.top_k if sampling or decoding.top_k else None,
        "--seeds": ",".join(map(str, setup.seeds)) if sampling or setup.seeds != (0,) else None,
        "--max-tokens": None if default_cap and decoding.thinking_cap == THINKING_CAP else decoding.max_tokens,
    }
    words += [word for flag, value in flags.items() if value is not None for word in (flag, str(value))]
    for name, value in setup.options.items():
        if name != "dtype":
            words += (
                ["--batch-invariant"]
                if name == "batch_invariant"
                else ["--engine-arg", f"{name}={msgspec.json.encode(value).decode()}"]
            )
    return shlex.join(words)
