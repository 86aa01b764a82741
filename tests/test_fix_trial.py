"""The trial in docs/fixes.md follows from the stored replies."""

from functools import cache
from pathlib import Path
from statistics import median

import pytest

import colldate_bench
from colldate_bench.report.run_tables import score_cell
from colldate_bench.report.table import interval
from colldate_bench.runs.entry import read_run_or_entry
from colldate_bench.runs.folder import read_run
from colldate_bench.scoring.fix import ROBUST, judge_fix
from colldate_bench.scoring.scores import score_run
from colldate_bench.scoring.swap import summarise_swap

ROOT = Path(__file__).parents[1]
TRIAL = ROOT / "examples/fix-trial"
RUNS = {
    "Base": "base",
    "Prompt": "prompt",
    "Control adapter, first try": "control-first",
    "Our adapter, first try": "dated-first",
    "Our adapter": "dated",
}
ENTRIES = {
    "Base": ROOT / "leaderboard/submissions/huggingfacetb-smollm2-360m-instruct-edition-2.1",
    "Our adapter": ROOT / "leaderboard/submissions/huggingfacetb-smollm2-360m-instruct-adapter-72d343",
}


@cache
def swap_of(folder, split="paired_revision"):
    return colldate_bench.read_results(folder).swap_penalty[split]


def swap_on_unseen_pages():
    """The adapter's, on the pages that the tries did not ask."""
    (sample,) = score_run(read_run(TRIAL / "dated"))
    (table,) = (table for table in score_run(read_run_or_entry(ENTRIES["Our adapter"])) if table.split == sample.split)
    tried = {item.id for item in sample.items}
    unseen = {item.id for item in table.items} - tried
    return summarise_swap(table.on_pages(unseen), seeds=(0,))


def table_row(label, swap):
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
    assert table_row(label, swap_of(TRIAL / RUNS[label])) in prose_of("docs/fixes.md")


@pytest.mark.parametrize("split", ["paired_revision", "fictional_record", "open_record"])
@pytest.mark.parametrize("label", ENTRIES)
def test_a_row_for_the_whole_split_follows_from_its_entry(label, split):
    assert table_row(label, swap_of(ENTRIES[label], split)) in prose_of("docs/fixes.md")


def test_the_row_for_the_unseen_pages_follows_from_the_entry():
    swap = swap_on_unseen_pages()
    assert table_row(f"Our adapter, on the {swap.pages} pages that no try had seen", swap) in prose_of("docs/fixes.md")


def test_the_lengths_of_replies_follow_from_the_entries():
    base, dated = (
        median(run.replies[line.key].output_tokens for line in run.entries if line.split == "paired_revision")
        for run in map(read_run_or_entry, ENTRIES.values())
    )
    assert f"a median of {dated:.0f} tokens, against the base model's {base:.0f}." in prose_of("docs/fixes.md")


def test_the_gain_on_the_whole_split_follows_from_the_entries():
    verdict = judge_fix(*map(read_run_or_entry, ENTRIES.values()))
    (score,) = (check for check in verdict.checks if (check.figure, check.split) == (ROBUST, "paired_revision"))
    assert verdict.outcome == "better"
    assert f"a gain of {interval(score.change.difference)}" in prose_of("docs/fixes.md")


@pytest.mark.parametrize("run", ["prompt", "control-first", "dated-first", "dated"])
def test_the_verdicts_are_those_that_the_page_reports(run):
    assert judged("base", run).outcome == ("no different" if run == "prompt" else "better")


def test_the_adapter_is_right_on_every_page_of_the_checks_for_shortcuts():
    verdict = judged("base-checks", "dated-checks")
    assert (verdict.outcome, verdict.shortcuts, verdict.unchecked) == ("better", [], [])
    scores = {(check.change.after, check.change.difference.pages) for check in verdict.checks if check.figure == ROBUST}
    assert scores == {(100, 16)}


def test_a_gain_on_all_of_16_pages_is_not_given_as_certain():
    checks = judged("base-checks", "dated-checks").checks
    (score,) = (check for check in checks if (check.study, check.figure) == ("swap", ROBUST))
    assert interval(score.change.difference) == "+100.0 [+72.6, +100.0]"


def test_the_difference_from_the_control_follows_from_the_stored_replies():
    (score,) = (check for check in judged("control-first", "dated-first").checks if check.figure == ROBUST)
    assert f"from the control's by {interval(score.change.difference)}" in prose_of("docs/fixes.md")


def test_the_readmes_scores_follow_from_the_stored_replies():
    base, dated = map(swap_of, ENTRIES.values())
    scores = f"from {base.robust_score:.1f} to {dated.robust_score:.1f}"
    assert f"{scores}, with a penalty of {dated.selection.estimate:.1f}" in prose_of("README.md")


@pytest.mark.parametrize(
    ("split", "lead"), [("open_record", "`open_record`"), ("fictional_record", "like its training data,")]
)
def test_the_readmes_findings_for_the_adapter_follow_from_its_entry(split, lead):
    swap = swap_of(ENTRIES["Our adapter"], split)
    assert f"{lead} it is {swap.finding}, with a robust score of {swap.robust_score:.1f}" in prose_of("README.md")
