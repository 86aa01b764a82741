"""Writes results.json and report.html."""

from itertools import islice
from pathlib import Path

from colldate_bench.report import run_tables
from colldate_bench.report.diff import arms_of
from colldate_bench.report.figures import penalties, studies
from colldate_bench.report.figures.canvas import Chart
from colldate_bench.report.html import environment
from colldate_bench.report.run_settings import settings_table
from colldate_bench.runs.folder import REPORT, RESULTS, Run
from colldate_bench.scoring.flips import Flip, flips, near_misses
from colldate_bench.scoring.results import Results, summarise
from colldate_bench.scoring.scores import ScoreTable, score_run
from colldate_builder.support.files import pretty_json, write_atomically
from colldate_builder.support.text import count_of

FLIPS_SHOWN = 200
_NEAR_MISSES_SHOWN = 20


def one_flip_a_page(found: list[Flip]) -> list[Flip]:
    """`english_date` asks about pages of `disjoint_cohort` again, and such a page counts once."""
    by_page: dict[tuple[str, str], Flip] = {}
    for flip in found:
        by_page.setdefault((flip.item.title, flip.item.question), flip)
    return list(by_page.values())


def _report_page(run: Run, scored: list[ScoreTable], results: Results) -> str:
    flipped = one_flip_a_page(flips(run, scored))
    shown_flips = flipped[:FLIPS_SHOWN]
    swaps = results.swap_penalty
    by_split = {f"{split}, {count_of(swap.pages, 'page')}": swap for split, swap in swaps.items()}
    swap_charts = [
        penalties.penalty_chart({"": by_split}, "The swap by split"),
        penalties.penalty_by_cue(swaps),
        penalties.penalty_by_year(swaps),
    ]
    study_charts: list[Chart] = []
    for study in run.spec.studies.values():
        if study.name != "swap":  # Its charts lead the page.
            study_charts += studies.study_charts(results, study)
    template = environment().get_template("report.html.j2")
    return template.render(
        results=results,
        spec=run.spec,
        tables=run_tables.all_tables(results, shown_flips),
        swap_charts=list(filter(None, swap_charts)),
        study_charts=study_charts,
        grid=studies.grid_chart(results),
        by_distance=studies.distance_chart(results),
        flips=[(flip, arms_of(flip, run)) for flip in shown_flips],
        flip_count=len(flipped),
        near_misses=list(islice(near_misses(run, scored), _NEAR_MISSES_SHOWN)),
        settings=settings_table(run.spec),
    )


def write_report(folder: Path, run: Run) -> Results:
    scored = list(score_run(run))
    results = summarise(run, scored)
    write_atomically(folder / RESULTS, pretty_json(results))
    write_atomically(folder / REPORT, _report_page(run, scored, results))
    return results
