"""Writes results.json and report.html."""

from itertools import islice
from pathlib import Path

from colldate_bench.report import run_tables
from colldate_bench.report.diff import arms_of
from colldate_bench.report.html import environment
from colldate_bench.runs.folder import REPORT, RESULTS, Run
from colldate_bench.scoring.flips import flips, near_misses
from colldate_bench.scoring.results import ContrastResult, Results, summarise
from colldate_bench.scoring.scores import score_run
from colldate_bench.studies.builtin import DISTANCES, GRID_OFFSETS
from colldate_builder.support.files import pretty_json, write_atomically

FLIPS_SHOWN = 200
_NEAR_MISSES_SHOWN = 20
_BY_DISTANCE = {
    ("previous-day", "before"): "0 and −1 days",
    ("swap", "swap"): "0 and 1 days",
    ("grid", "swap"): "0 and 1 days",
    ("grid", "proximity"): "1 and 7 days",
    **{("distant", f"{days} days, later question"): f"{days} and {days + 7} days" for days in DISTANCES},
}


def _by_distance(results: Results) -> list[tuple[str, ContrastResult]]:
    """The swaps at each distance from the question date, on splits that have more than `swap`."""
    measured = [each for each in results.contrasts if (each.study, each.name) in _BY_DISTANCE]
    splits = {contrast.split for contrast in measured if contrast.study != "swap"}
    rows = {}
    for place, distance in _BY_DISTANCE.items():
        for contrast in measured:
            if (contrast.study, contrast.name) == place and contrast.split in splits:
                split = run_tables.split_label(results, contrast)
                rows[f"{distance}, {split}"] = contrast
    return list(rows.items())


def _grids(results: Results) -> dict[str, dict[str, float]]:
    """Later EM in the grid study, by split and condition."""
    grids: dict[str, dict[str, float]] = {}
    for level in results.levels:
        if level.study == "grid" and level.metrics:
            grid = grids.setdefault(level.split, {})
            grid[level.condition] = level.metrics["later_em"]
    return grids


def _report_page(run: Run, results: Results) -> str:
    flipped = flips(run)
    shown = [(flip, arms_of(flip, run)) for flip in flipped[:FLIPS_SHOWN]]
    template = environment().get_template("report.html.j2")
    return template.render(
        results=results,
        spec=run.spec,
        tables=run_tables,
        grids=_grids(results),
        offsets=GRID_OFFSETS,
        by_distance=_by_distance(results),
        flips=shown,
        flip_count=len(flipped),
        near_misses=list(islice(near_misses(run), _NEAR_MISSES_SHOWN)),
    )


def write_report(folder: Path, run: Run) -> Results:
    results = summarise(run, list(score_run(run)))
    write_atomically(folder / RESULTS, pretty_json(results))
    write_atomically(folder / REPORT, _report_page(run, results))
    return results
