"""What each `colldate-bench` command does."""

import sys
from argparse import Namespace
from pathlib import Path

from colldate_bench.cli import dry_run
from colldate_bench.engines.protocol import PromptTooLong
from colldate_bench.engines.registry import open_model
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.engines.setup import Setup
from colldate_bench.experiment import (
    Selection,
    merge_shards,
    name_the_page,
    new_spec,
    run_experiment,
)
from colldate_bench.model_flags.settings import model_settings, run_name
from colldate_bench.report import run_tables
from colldate_bench.report.formats import export_tables
from colldate_bench.report.run_page import write_report
from colldate_bench.report.table import Table, interval, p_value
from colldate_bench.runs import estimate
from colldate_bench.runs.folder import REPORT, read_run
from colldate_bench.runs.plan import Shard
from colldate_bench.runs.reply_log import finished, read_replies
from colldate_bench.runs.resume import joined_with_stored, plan_of
from colldate_bench.runs.spec import RunSpec
from colldate_bench.scoring.compare import COMPARISON_FORMAT, compare_runs
from colldate_bench.scoring.flips import flips
from colldate_bench.scoring.results import Results
from colldate_bench.studies.builtin import STUDIES
from colldate_bench.studies.choosing import ALL
from colldate_bench.studies.files import read_study_files
from colldate_bench.studies.records import Study
from colldate_builder import dataset
from colldate_builder.support.command import notify, print_json
from colldate_builder.support.terminal import console, print_table

_SWAP_COLUMN = 27


def show(table: Table) -> None:
    print_table(table.title, table.header, table.rows, table.text_columns)


def _show_swap(results: Results) -> None:
    splits = list(results.swap_penalty)
    fitting = max(1, console().width // _SWAP_COLUMN - 1)
    fitting += console().width % _SWAP_COLUMN > 22
    for start in range(0, len(splits), fitting):
        show(run_tables.swap_table(results, splits[start : start + fitting]))
    for split, swap in results.swap_penalty.items():
        console().print(f"{split}: {swap.verdict}")


def _finish(results: Results, folder: Path, as_json: bool) -> int:
    if as_json:
        print_json(results)
    else:
        print(f"{results.model} ({results.mode}), colldate-swap edition {results.dataset.edition}\n")
        for table in run_tables.contrast_tables(results):
            if table.name != "contrasts-swap":
                narrow = (0, 1, 2, 3, 7, 8)
                header, *rows = ([row[at] for at in narrow] for row in (table.header, *table.rows))
                show(table._replace(header=header, rows=rows))
        _show_swap(results)
        if results.repeats and not results.swap_penalty:
            print(f"Asked again, {results.repeats.changed} of {results.repeats.asked} replies changed.")
    sys.stdout.flush()
    for warning in results.warnings:
        notify(f"warning: {warning}")
    notify(f"Report: {folder / REPORT}")
    return 1 if results.unanswered else 0


def _dry_run(
    arguments: Namespace, spec: RunSpec, data: dataset.Dataset, folder: Path, settings: EngineSettings
) -> None:
    saved = read_replies(folder)
    plan = plan_of(joined_with_stored(spec, folder, data, saved) if saved else spec, data)
    if arguments.show:
        print(*dry_run.prompts_of_page(plan, arguments.show), sep="\n")
        return
    show(dry_run.plan_table(plan))
    waiting = [request for key, request in plan.requests.items() if not finished(saved.get(key))]
    try:
        size = estimate.size_of(waiting, settings, spec.setup)
    except PromptTooLong as error:
        raise name_the_page(error, plan) from None
    print(*estimate.describe(size, arguments.input_price, arguments.output_price), sep="\n")


def _studies_asked(arguments: Namespace) -> list[str | Study]:
    own = list(read_study_files(arguments.study_file))
    if not arguments.study:
        return [*own] or ["swap"]
    asked: list[str | Study] = []
    for name in arguments.study:
        asked += [study for study in own if study.name == name] or [name]
    if ALL in arguments.study:
        asked += own
    return asked


def _default_folder(setup: Setup, shard: Shard | None) -> Path:
    name = run_name(setup)
    if shard:
        name += f"-shard-{shard.index}-of-{shard.count}"
    return Path("runs", name)


def run(arguments: Namespace) -> int:
    settings, sampling = model_settings(arguments)
    is_dry = bool(arguments.dry_run or arguments.show)
    data = dataset.load(arguments.dataset)
    model = open_model(settings, sampling, data.manifest.acquired, weights_optional=is_dry)
    shard = Shard(*arguments.shard) if arguments.shard else None
    selection = Selection(
        _studies_asked(arguments), arguments.split, arguments.limit, arguments.repeat, shard, arguments.subset_from
    )
    spec = new_spec(data, selection, model.setup)
    folder = arguments.out or _default_folder(model.setup, shard)
    if is_dry:
        _dry_run(arguments, spec, data, folder, settings)
        return 0
    results = run_experiment(spec, data, folder, model.open)
    return _finish(results, folder, arguments.json)


def studies(arguments: Namespace) -> None:
    rows = [
        [study.name, study.description, ", ".join(study.splits), study.tables, str(study.prompts_a_page)]
        for study in (*STUDIES.values(), *read_study_files(arguments.study_file))
    ]
    show(Table("studies", "Studies", ["Name", "What it asks", "Splits", "Paper's tables", "Prompts a page"], rows, 4))


def report(arguments: Namespace) -> int:
    (folder,) = arguments.folders
    stored = read_run(folder)
    results = write_report(folder, stored)
    if arguments.export:
        written = list(
            export_tables(run_tables.all_tables(results, flips(stored)), arguments.export, folder / "tables")
        )
        notify(f"Wrote {len(written)} files to {folder / 'tables'}.")
    return _finish(results, folder, arguments.json)


def compare(arguments: Namespace) -> int:
    runs = [read_run(folder) for folder in arguments.folders]
    comparisons = compare_runs(*runs)
    unfinished = [folder for folder, stored in zip(arguments.folders, runs, strict=True) if stored.missing]
    if arguments.json:
        print_json({"format": COMPARISON_FORMAT, "complete": not unfinished, "comparisons": comparisons})
    else:
        print(
            f"A: {arguments.folders[0]}\nB: {arguments.folders[1]}\nA swap's effect is the negative of its penalty.\n"
        )
        rows = [
            [
                f"{c.study}, {c.split}",
                c.name,
                str(c.pages),
                f"{c.first:+z.1f}",
                f"{c.second:+z.1f}",
                interval(c, run_tables.digits_of(c)),
                *map(p_value, (c.p, c.p_cluster, c.p_cluster_holm)),
            ]
            for c in comparisons
        ]
        header = ["Study, split", "Contrast", "Pages", "A", "B", "A minus B", "p", "p cluster", "Holm"]
        show(Table("compare", "Paired differences, with 95% intervals", header, rows, 2))
    for folder in unfinished:
        notify(f"warning: {folder} is incomplete; its unfinished pages are left out whole.")
    return 1 if unfinished else 0


def merge(arguments: Namespace) -> int:
    return _finish(merge_shards(arguments.folders, arguments.out), arguments.out, arguments.json)
