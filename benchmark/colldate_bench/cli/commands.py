"""What each `colldate-bench` command does."""

import logging
import sys
from argparse import Namespace
from pathlib import Path

from msgspec.structs import replace

from colldate_bench.cli.dry_run import Estimate, show_dry_run
from colldate_bench.engines.registry import open_model
from colldate_bench.engines.setup import Setup
from colldate_bench.experiment import Experiment, Selection, dataset_to_resume, merge_shards, new_spec
from colldate_bench.model_flags.settings import model_settings, run_name
from colldate_bench.report import run_tables
from colldate_bench.report.run_page import write_report
from colldate_bench.report.table import Table, interval, p_value
from colldate_bench.report.table_files import export_tables
from colldate_bench.report.terminal import show, show_fix, show_results
from colldate_bench.runs.entry import is_entry, read_run_or_entry
from colldate_bench.runs.folder import REPORT, RESULTS, RUN, Run, read_run
from colldate_bench.runs.plan import Shard
from colldate_bench.scoring.compare import COMPARISON_FORMAT, Comparison, compare_runs
from colldate_bench.scoring.fix import judge_fix
from colldate_bench.scoring.flips import flips
from colldate_bench.scoring.results import Results
from colldate_bench.studies.builtin import STUDIES
from colldate_bench.studies.choosing import ALL
from colldate_bench.studies.files import read_study_files, read_template
from colldate_bench.studies.records import Study
from colldate_builder import dataset
from colldate_builder.errors import InputError
from colldate_builder.support.command import print_json
from colldate_builder.support.diagnostics import notify
from colldate_builder.support.folders import FolderKind, claimed

_logger = logging.getLogger(__name__)

_REPORT_FOLDER = FolderKind("report", RESULTS, ("swap_penalty", "contrasts"), (REPORT,))


def _finish(arguments: Namespace, folder: Path, stored: Run, results: Results) -> int:
    if arguments.json:
        print_json(results)
    else:
        show_results(stored, results, arguments.full)
    sys.stdout.flush()
    for warning in results.warnings:
        _logger.warning("%s", warning)
    notify(f"Report, with every table: {folder / REPORT}")
    return 1 if results.unanswered else 0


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


def _selection(arguments: Namespace) -> Selection:
    return Selection(
        studies=_studies_asked(arguments),
        splits=arguments.split,
        limit=arguments.limit,
        since=arguments.since,
        cue=arguments.cue,
        repeat=arguments.repeat,
        shard=Shard(*arguments.shard) if arguments.shard else None,
        subset_from=arguments.subset_from,
    )


def _default_folder(setup: Setup, shard: Shard | None) -> Path:
    name = run_name(setup)
    if shard:
        name += f"-shard-{shard.index}-of-{shard.count}"
    return Path("runs", name)


def _experiment(arguments: Namespace, is_dry: bool) -> tuple[Experiment, Path]:
    """With its folder."""
    settings, sampling = model_settings(arguments)
    selection = _selection(arguments)
    template = read_template(arguments.prompt) if arguments.prompt else None
    data = dataset.load(arguments.dataset)
    model = open_model(
        settings, sampling, data.manifest.acquired, system=arguments.system, prompt=template, weights_optional=is_dry
    )
    folder = arguments.out or _default_folder(model.setup, selection.shard)
    if arguments.dataset is None:
        data = dataset_to_resume(folder, data)
    spec = new_spec(data, selection, replace(model.setup, clock=data.manifest.acquired))
    return Experiment(spec, data, model, arguments.reuse), folder


def dry_run(arguments: Namespace) -> Estimate | None:
    return show_dry_run(arguments, *_experiment(arguments, is_dry=True))


def run(arguments: Namespace) -> int:
    if arguments.dry_run or arguments.show:
        dry_run(arguments)
        return 0
    experiment, folder = _experiment(arguments, is_dry=False)
    results = experiment.run(folder)
    return _finish(arguments, folder, read_run(folder), results)


def studies(arguments: Namespace) -> None:
    rows = []
    for study in (*STUDIES.values(), *read_study_files(arguments.study_file)):
        rows.append([study.name, study.description, ", ".join(study.splits), study.tables, str(study.prompts_a_page)])
    header = ["Name", "What it asks", "Splits", "Paper's tables", "Prompts a page"]
    show(Table("studies", "Studies", header, rows, text_columns=4))


def _write_report_apart(out: Path, stored: Run) -> Results:
    """An entry's folder must stay as it was submitted, so its report goes elsewhere."""
    if is_entry(out) or (out / RUN).exists():
        raise InputError(f"{out} holds a run or an entry. Give --out a new folder.")
    with claimed(out, _REPORT_FOLDER):
        return write_report(out, stored)


def report(arguments: Namespace) -> int:
    folder = arguments.folder
    stored = read_run_or_entry(folder)
    if is_entry(folder) or arguments.out:
        folder = arguments.out or Path("reports", folder.resolve().name)
        results = _write_report_apart(folder, stored)
    else:
        results = write_report(folder, stored)
    if arguments.export:
        tables = run_tables.all_tables(results, flips(stored))
        written = list(export_tables(tables, arguments.export, folder / "tables"))
        notify(f"Wrote {len(written)} files to {folder / 'tables'}.")
    return _finish(arguments, folder, stored, results)


def _comparison_row(comparison: Comparison) -> list[str]:
    digits = run_tables.digits_of(comparison)
    return [
        f"{comparison.study}, {comparison.split}",
        comparison.name,
        str(comparison.pages),
        f"{comparison.first:+z.{digits}f}",
        f"{comparison.second:+z.{digits}f}",
        interval(comparison, digits),
        p_value(comparison.p_cluster_holm),
        interval(comparison.selection) if comparison.selection else "",
        "" if comparison.selection_p_cluster_holm is None else p_value(comparison.selection_p_cluster_holm),
    ]


def _show_comparisons(folders: list[Path], comparisons: list[Comparison]) -> None:
    header = ["Study, split", "Contrast", "Pages", "A", "B", "A minus B", "p", "By selection", "p"]
    rows = [_comparison_row(comparison) for comparison in comparisons]
    notes = (
        f"A is {folders[0]}, and B is {folders[1]}.",
        "Their effects are by exact match, and signed as in the paper: a swap's is the negative of its penalty. "
        "By selection, a right answer counts in any wording. Each p is corrected by Holm's method.",
    )
    show(Table("compare", "Paired differences, with 95% intervals", header, rows, 2, notes=notes))


def compare(arguments: Namespace) -> int:
    folders = arguments.folders
    first, second = (read_run_or_entry(folder) for folder in folders)
    comparisons = compare_runs(first, second)
    runs = list(zip(folders, (first, second), strict=True))
    # The verdict is about the fix, in whichever order the two were given.
    if first.spec.setup.mitigation and not second.spec.setup.mitigation:
        runs.reverse()
    (base_folder, base), (fixed_folder, fixed) = runs
    fix = judge_fix(base, fixed)
    unfinished = [folder for folder, stored in runs if stored.missing]
    if arguments.json:
        found = {"comparisons": comparisons, "changed_run": str(fixed_folder), "fix": fix}
        print_json({"format": COMPARISON_FORMAT, "complete": not unfinished, **found})
    else:
        if fix:
            show_fix(fix, base_folder, fixed_folder)
        _show_comparisons(folders, comparisons)
    for folder in unfinished:
        _logger.warning("%s is incomplete; its unfinished pages are left out whole.", folder)
    return 1 if unfinished else 0


def merge(arguments: Namespace) -> int:
    results = merge_shards(arguments.folders, arguments.out, arguments.same_model)
    return _finish(arguments, arguments.out, read_run(arguments.out), results)
