"""What `colldate-bench paper`, `rows` and `export` do."""

import logging
import shlex
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from colldate_bench.engines.backends import ENGINES, LOCAL_ENGINES
from colldate_bench.experiment import results_of
from colldate_bench.exports.every_eval_ever import record_of
from colldate_bench.report.paper.assembly import INDEX, Paper, assemble, write_paper
from colldate_bench.report.paper.scored_runs import gather
from colldate_bench.report.row_files import writer_for
from colldate_bench.runs.entry import read_run_or_entry
from colldate_bench.runs.folder import Run
from colldate_bench.scoring.rows import rows_of
from colldate_builder.errors import InputError
from colldate_builder.support.files import pretty_json, write_atomically
from colldate_builder.support.text import count_of, printable

_logger = logging.getLogger(__name__)


def _read_all(folders: Sequence[Path]) -> dict[str, Run]:
    runs = {}
    seen = set()
    for folder in folders:
        if folder.resolve() in seen:
            raise InputError(f"{folder} is given twice, and its tests would count twice. Give it once.")
        seen.add(folder.resolve())
        runs[str(folder)] = read_run_or_entry(folder)
    return runs


def _command_start(runs: Sequence[Run]) -> str:
    """How a command that runs more studies begins: with the runs' model, if they have but one."""
    setup = runs[0].spec.setup
    if setup.engine not in ENGINES or any(run.spec.setup.model != setup.model for run in runs):
        return "colldate-bench --model MODEL"
    words = ["colldate-bench", "--model", setup.model]
    if setup.engine not in LOCAL_ENGINES:
        words += ["--engine", setup.engine]
    if runs[0].spec.observed.notes.get("own_server"):
        words += ["--base-url", "YOUR_SERVER"]
    return shlex.join(words)


def _show(written: Paper, out: Path, command: str) -> None:
    numbers = ", ".join(str(sheet.number) for sheet in written.sheets if sheet.number)
    figures = count_of(len(written.charts), "figure")
    print(f"Wrote Tables {numbers} and {figures}, from {count_of(len(written.sources), 'run')}.")
    if written.gaps:
        print("\nThese runs cannot fill the rest. For each model, these commands would:")
    for gap in written.gaps:
        print(f"  {gap.what}")
        for flags in gap.flags:
            print(printable(f"    {command} {flags}"))
    print(printable(f"\nSee them all in {out / INDEX}"), flush=True)


def write_paper_of(
    folders: Sequence[Path], out: Path, labels: Sequence[str], common_pages: bool = False, with_paper: bool = False
) -> Paper:
    runs = _read_all(folders)
    assembled = assemble(gather(runs, labels, common_pages), with_paper)
    write_paper(assembled, out, _command_start(list(runs.values())))
    return assembled


def paper(arguments: Namespace) -> int:
    out = arguments.out
    written = write_paper_of(arguments.folders, out, arguments.label, arguments.common_pages, arguments.with_paper)
    _show(written, out, _command_start([source.run for source in written.sources]))
    for warning in written.warnings:
        _logger.warning("%s", warning)
    return 0 if all(source.results.complete for source in written.sources) else 1


def rows(arguments: Namespace) -> int:
    as_bytes = writer_for(arguments.out)
    run = read_run_or_entry(arguments.folder)
    found = list(rows_of(run))
    write_atomically(arguments.out, as_bytes(found))
    print(printable(f"Wrote {count_of(len(found), 'row')} to {arguments.out}."), flush=True)
    if run.spec.shard:
        _logger.warning("This is shard %s alone. Join the shards with `colldate-bench merge`.", run.spec.shard)
    if run.missing:
        _logger.warning("%s is incomplete. Only rows whose `counted` is true give its figures.", arguments.folder)
    return 1 if run.missing else 0


def export(arguments: Namespace) -> None:
    run = read_run_or_entry(arguments.folder)
    place, record = record_of(
        run, results_of(run), arguments.model_name, arguments.organization, arguments.relationship
    )
    path = arguments.out / place
    # Its name comes from its figures, so a file of that name is this record already.
    if not path.exists():
        write_atomically(path, pretty_json(record))
    print(printable(str(path)))
