"""Joins the shards of one run."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from colldate_bench.engines.address import check_same_server
from colldate_bench.engines.setup import Observed, differences
from colldate_bench.runs.damage import plan_problems
from colldate_bench.runs.folder import PLAN, RUN, Run, read_run, read_spec, write_plan
from colldate_bench.runs.plan import Shard
from colldate_bench.runs.reply_log import RESPONSES, as_lines, read_replies
from colldate_bench.runs.spec import RunSpec
from colldate_builder.errors import ColldateError, InputError
from colldate_builder.support.files import write_atomically


def _common_part(spec: RunSpec) -> RunSpec:
    return replace(spec, shard=None, observed=Observed(), colldate="", setup=replace(spec.setup, server=None))


def _check_shard(folder: Path, run: Run, earlier: Sequence[Shard]) -> Shard:
    shard = run.spec.shard
    if shard is None:
        raise InputError(f"{folder} is not a shard: it was run without --shard.")
    if shard in earlier:
        raise InputError(f"Shard {shard} is given twice.")
    if earlier and shard.count != earlier[0].count:
        raise InputError(f"Shards {earlier[0]} and {shard} come from different divisions of the run.")
    if missing := len(run.missing):
        raise ColldateError(f"{folder} still lacks {missing:,} replies. Run its command again first.")
    return shard


def _check_none_is_missing(shards: Sequence[Shard]) -> None:
    count = shards[0].count
    wanted = [Shard(index, count) for index in range(1, count + 1)]
    if gaps := [str(shard) for shard in wanted if shard not in shards]:
        raise ColldateError(f"Missing shard {', '.join(gaps)}.")


def join_shards(folders: Sequence[Path], same_model: bool) -> Run:
    runs = [read_run(folder) for folder in folders]
    first = runs[0].spec
    merged = Run(first, {}, [], {})
    observed = first.observed
    shards: list[Shard] = []
    for folder, run in zip(folders, runs, strict=True):
        shards.append(_check_shard(folder, run, shards))
        conflicts = list(differences(_common_part(run.spec), _common_part(first)))
        conflicts += run.spec.observed.changes(observed.notes)
        if conflicts:
            raise InputError(f"{folder} is not the same run as {folders[0]}: it has {'; '.join(conflicts[:3])}.")
        check_same_server(folder, run.spec.setup, run.spec.observed, first.setup, same_model=same_model)
        observed = observed.joined(run.spec.observed)
        merged.items.update(run.items)
        merged.entries.extend(run.entries)
        merged.replies.update(run.replies)
    _check_none_is_missing(shards)
    spec = replace(first, shard=None, observed=observed)
    if problem := next(plan_problems(spec, merged.items, merged.entries), None):
        raise InputError(f"A shard's {PLAN} is damaged: {problem}. Run the shards' commands again.")
    return merged._replace(spec=spec)


def write_merged(out: Path, merged: Run) -> None:
    if (out / RUN).exists():
        # Merging again is harmless; anything else in the folder would be lost.
        is_this_run = read_spec(out) == merged.spec and read_replies(out).items() <= merged.replies.items()
        if not is_this_run:
            raise InputError(f"{out} already holds a run. Give --out a new folder.")
    write_plan(out, merged)
    write_atomically(out / RESPONSES, as_lines(merged.replies.values()))
