"""Writes results.json and report.html."""

from collections.abc import Iterator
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


def _by_distance(results: Results) -> Iterator[tuple[str, ContrastResult]]:
    splits = {c.split for c in results.contrasts if (c.study, c.name) in _BY_DISTANCE and c.study != "swap"}
    rows = {
        f"{label}, {run_tables.split_label(results, c)}": c
        for place, label in _BY_DISTANCE.items()
        for c in results.contrasts
        if (c.study, c.name) == place and c.split in splits
    }
    yield from rows.items()


def _grids(results: Results) -> dict[str, dict[str, float]]:
    grids: dict[str, dict[str, float]] = {}
    for level in results.levels:
        if level.study == "grid" and level.metrics:
            grids.setdefault(level.split, {})[level.condition] = level.metrics["later_em"]
    return grids


def write_report(folder: Path, run: Run) -> Results:
    results = summarise(run, list(score_run(run)))
    write_atomically(folder / RESULTS, pretty_json(results))
    flipped = flips(run)
    page = (
        environment()
        .get_template("report.html.j2")
        .render(
            results=results,
            spec=run.spec,
            tables=run_tables,
            grids=_grids(results),
            offsets=GRID_OFFSETS,
            by_distance=list(_by_distance(results)),
            flips=[(flip, arms_of(flip, run)) for flip in flipped[:FLIPS_SHOWN]],
            flip_count=len(flipped),
            near_misses=list(islice(near_misses(run), _NEAR_MISSES_SHOWN)),
        )
    )
    write_atomically(folder / REPORT, page)
    return results
