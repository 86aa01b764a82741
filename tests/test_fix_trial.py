"""The trial in docs/fixes.md follows from the stored replies."""

from functools import cache
from pathlib import Path

import pytest

import colldate_bench
from colldate_bench.report.run_tables import score_cell
from colldate_bench.report.table import interval
from colldate_bench.runs.folder import read_run
from colldate_bench.scoring.fix import ROBUST, judge_fix

ROOT = Path(__file__).parents[1]
TRIAL = ROOT / "examples/fix-trial"
RUNS = {
    "Base": "base",
    "Prompt": "prompt",
    "Control adapter, first try": "control-first",
    "Our adapter, first try": "dated-first",
    "Our adapter": "dated",
}


@cache
def swap_of(run):
    return colldate_bench.read_results(TRIAL / run).swap_penalty["paired_revision"]


def table_row(label):
    swap = swap_of(RUNS[label])
    cells = (
        label,
        f"{swap.selection.newer_matches:.1f}",
        f"{swap.selection.older_matches:.1f}",
        interval(swap.selection),
        interval(swap.earlier_shift),
        score_cell(swap),
        swap.finding,
    )
    return f"| {' | '.join(cells)} |"


def prose_of(page):
    return " ".join((ROOT / page).read_text(encoding="utf-8").split())


def judged(base, fixed):
    return judge_fix(read_run(TRIAL / base), read_run(TRIAL / fixed))


@pytest.mark.parametrize("label", RUNS)
def test_a_row_of_the_table_follows_from_the_stored_replies(label):
    assert table_row(label) in prose_of("docs/fixes.md")


@pytest.mark.parametrize("run", ["prompt", "control-first", "dated-first", "dated"])
def test_the_verdicts_are_those_that_the_page_reports(run):
    assert judged("base", run).outcome == ("no different" if run == "prompt" else "better")


def test_the_difference_from_the_control_follows_from_the_stored_replies():
    (score,) = (check for check in judged("control-first", "dated-first").checks if check.figure == ROBUST)
    assert f"from the control's by {interval(score.change.difference)}" in prose_of("docs/fixes.md")


def test_the_readmes_scores_follow_from_the_stored_replies():
    base, dated = swap_of("base"), swap_of("dated")
    scores = f"from {base.robust_score:.1f} to {dated.robust_score:.1f}"
    assert f"{scores}, with a penalty of {dated.selection.estimate:.1f}" in prose_of("README.md")
