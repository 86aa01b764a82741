"""What `colldate-bench sweep` does, and `colldate-bench` itself when it is given more than one model."""

import logging
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from colldate_bench.cli import commands
from colldate_bench.cli.dry_run import show_total
from colldate_bench.cli.paper_commands import write_paper_of
from colldate_bench.cli.sweep.members import PAPER, SWEEP, Member, members_of
from colldate_bench.cli.sweep.process import Exit, run_apart
from colldate_bench.cli.sweep.sweep_file import Listed, read_sweep
from colldate_bench.report.paper.assembly import INDEX
from colldate_bench.report.paper.scored_runs import ScoredRun
from colldate_bench.report.table import Table, interval
from colldate_bench.report.terminal import show
from colldate_bench.report.wording import finding_of
from colldate_bench.runs.folder import read_run
from colldate_bench.scoring.scores import score_run
from colldate_builder.errors import ColldateError, InputError
from colldate_builder.support.command import print_json
from colldate_builder.support.diagnostics import notify
from colldate_builder.support.files import file_name, pretty_json, write_atomically
from colldate_builder.support.folders import FolderKind, check_folder, claimed
from colldate_builder.support.text import printable

logger = logging.getLogger(__name__)

_SWEEP_FOLDER = FolderKind("sweep", SWEEP, ("sweep",))
_LONGEST_WAIT = 120  # Seconds. The tasks of a cluster's array start together, and each holds the folder for a moment.


class _Outcome(msgspec.Struct):
    folder: str
    status: Literal["complete", "incomplete", "failed"]
    error: str | None


class _SweepRecord(msgspec.Struct):
    """sweep.json, as of the last command that went through the whole sweep."""

    sweep: list[_Outcome]
    format: int = 1


def _heading(number: int, member: Member, count: int) -> str:
    return printable(f"\nModel {number} of {count}: {member.name}")


def _dry_run(chosen: dict[int, Member], count: int) -> int:
    estimates = []
    for number, member in chosen.items():
        print(_heading(number, member, count), flush=True)
        try:
            estimates.append(commands.dry_run(member.arguments))
        except ColldateError as error:
            logger.warning("%s cannot run: %s", member.name, error)
    show_total([estimate for estimate in estimates if estimate])
    return 0 if len(estimates) == len(chosen) else 1


def _outcome(member: Member, ended: Exit) -> _Outcome:
    if ended.error:
        return _Outcome(member.name, "failed", ended.error)
    if not ended.status:
        return _Outcome(member.name, "complete", None)
    if any(table.items for table in score_run(read_run(member.arguments.out))):
        return _Outcome(member.name, "incomplete", "Some requests failed. The same command asks them again.")
    return _Outcome(member.name, "failed", "It has no finished page. The same command asks again.")


def _show_findings(sources: Sequence[ScoredRun]) -> None:
    rows = []
    for source in sources:
        for split, swap in source.results.swap_penalty.items():
            figures = [str(swap.pages), f"{swap.robust_score:.1f}", interval(swap.selection)]
            rows.append([source.label, split, finding_of(swap), *figures])
    if rows:
        header = ["Model", "Split", "Finding", "Pages", "Robust score", "Selection penalty"]
        show(Table("sweep", "The whole sweep, with 95% intervals", header, rows, text_columns=3))


def _finish(command: Namespace, out: Path, members: Sequence[Member], summary: _SweepRecord) -> None:
    with claimed(out, _SWEEP_FOLDER, _LONGEST_WAIT):
        write_atomically(out / SWEEP, pretty_json(summary))
    scored = [member for member, outcome in zip(members, summary.sweep, strict=True) if outcome.status != "failed"]
    if scored:
        paper = write_paper_of([out / each.name for each in scored], out / PAPER, [each.label for each in scored])
        # Each run has given its own warnings, which start with its folder.
        places = tuple(source.place for source in paper.sources)
        for warning in paper.warnings:
            if not warning.startswith(places):
                logger.warning("%s", warning)
        if not command.json:
            _show_findings(paper.sources)
        sys.stdout.flush()
        notify(f"Tables and figures: {out / PAPER / INDEX}")


def _run_all(command: Namespace, members: Sequence[Member], out: Path, only: int | None = None) -> int:
    if command.shard:
        raise InputError("A sweep is shared out by model. Use `colldate-bench sweep FILE --only N`, and not --shard.")
    if only and only > len(members):
        raise InputError(f"--only takes 1 to {len(members)} for this sweep.")
    for member in members:
        member.arguments.out = out / member.name
    chosen = {number: member for number, member in enumerate(members, 1) if only in (None, number)}
    if command.dry_run or command.show:
        check_folder(out, _SWEEP_FOLDER)
        return _dry_run(chosen, len(members))

    with claimed(out, _SWEEP_FOLDER, _LONGEST_WAIT):
        if not (out / SWEEP).exists():
            write_atomically(out / SWEEP, pretty_json(_SweepRecord([])))
    exits, summary = [], _SweepRecord([])
    for number, member in chosen.items():
        notify(_heading(number, member, len(members)))
        exits.append(run_apart(member.arguments))
        summary.sweep.append(_outcome(member, exits[-1]))
    try:
        if only is None:
            _finish(command, out, members, summary)
    finally:
        if command.json:
            print_json(summary)
        for outcome in summary.sweep:
            if outcome.error:
                notify(f"{outcome.status}: {outcome.folder}. {outcome.error}")
    statuses = {ended.status for ended in exits}
    # Bad input for one model among others leaves the sweep incomplete, and is not bad input for the whole.
    return statuses.pop() if len(statuses) == 1 else 1


def run(arguments: Namespace) -> int:
    if not arguments.model and not arguments.preset:
        return commands.run(arguments)
    members = members_of([Listed(arguments)])
    is_one_run = len(members) == 1 and not members[0].label
    if is_one_run:
        return commands.run(arguments)
    return _run_all(arguments, members, arguments.out or Path("runs", "sweep"))


def sweep(arguments: Namespace) -> int:
    members = members_of(read_sweep(arguments.file, arguments))
    out = arguments.out or Path("runs", file_name(arguments.file.stem))
    return _run_all(arguments, members, out, arguments.only)
