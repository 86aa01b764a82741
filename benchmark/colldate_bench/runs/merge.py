"""Joins the shards of one run."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from colldate_bench.engines.setup import Observed, differences
from colldate_bench.runs.asking import MUST_NOT_CHANGE
from colldate_bench.runs.folder import RUN, Run, read_run, read_spec, write_plan
from colldate_bench.runs.plan import Shard
from colldate_bench.runs.reply_log import RESPONSES, as_lines, read_replies
from colldate_bench.runs.spec import RunSpec
from colldate_builder.errors import ColldateError, InputError
from colldate_builder.support.files import write_atomically


def _common_part(spec: RunSpec) -> RunSpec:
    return replace(spec, shard=None, observed=Observed(), colldate="")


def _check(folders: Sequence[Path], runs: Sequence[Run]) -> None:
    shards: list[Shard] = []
    seen: dict[str, object] = {}
    for folder, run in zip(folders, runs, strict=True):
        if run.spec.shard is None:
            raise InputError(f"{folder} is not a shard: it was run without --shard.")
        notes = {name: value for name, value in run.spec.observed.notes.items() if name in MUST_NOT_CHANGE}
        seen = notes | seen
        conflicts = [*differences(_common_part(run.spec), _common_part(runs[0].spec)), *differences(seen | notes, seen)]
        if conflicts:
            raise InputError(f"{folder} is not the same run as {folders[0]}: it has {'; '.join(conflicts[:3])}.")
        if run.spec.shard in shards:
            raise InputError(f"Shard {run.spec.shard} is given twice.")
        if shards and run.spec.shard.count != shards[0].count:
            raise InputError(f"Shards {shards[0]} and {run.spec.shard} come from different divisions of the run.")
        shards.append(run.spec.shard)
        if missing := len(run.missing):
            raise ColldateError(f"{folder} still lacks {missing:,} replies. Run its command again first.")
    if gaps := sorted(set(range(1, shards[0].count + 1)) - {shard.index for shard in shards}):
        raise ColldateError(f"Missing shard {', '.join(f'{index}/{shards[0].count}' for index in gaps)}.")


def join_shards(folders: Sequence[Path]) -> Run:
    runs = [read_run(folder) for folder in folders]
    _check(folders, runs)
    observed = Observed(
        any(run.spec.observed.thinks_anyway for run in runs),
        {name: value for run in runs for name, value in run.spec.observed.notes.items()},
    )
    return Run(
        replace(runs[0].spec, shard=None, observed=observed),
        {place: item for run in runs for place, item in run.items.items()},
        [entry for run in runs for entry in run.entries],
        {key: reply for run in runs for key, reply in run.replies.items()},
    )


def write_merged(out: Path, merged: Run) -> None:
    # Merging again is harmless; anything else in the folder would be lost.
    if (out / RUN).exists() and (
        read_spec(out) != merged.spec or not read_replies(out).items() <= merged.replies.items()
    ):
        raise InputError(f"{out} already holds a run. Give --out a new folder.")
    write_plan(out, merged)
    write_atomically(out / RESPONSES, as_lines(merged.replies.values()))
