"""The project's own real results, and what the README and the site show of them."""

import re
import shutil
from pathlib import Path

import colldate_bench
from colldate_bench.report.table import interval
from colldate_leaderboard.verify import verify_entry

ROOT = Path(__file__).parents[2]
ENTRIES = [
    ROOT / "leaderboard/submissions" / name
    for name in ("ibm-granite-granite-3.3-2b-instruct", "huggingfacetb-smollm2-360m-instruct")
]


def test_the_readmes_figures_follow_from_the_stored_replies():
    runs = [(verify_entry(entry).results, "") for entry in ENTRIES]
    runs.append((colldate_bench.read_results(ROOT / "examples/granite-sample"), ", a sample"))
    rows = {
        f"| {results.model.split('/')[1]} | `{split}`{mark} | {swap.pages} "
        f"| {swap.em_newer_matches:.1f} | {swap.em_older_matches:.1f} | {interval(swap)} |"
        for results, mark in runs
        for split, swap in results.swap_penalty.items()
    }
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert rows == set(re.findall(r"^\|.*\d\] \|$", readme, re.MULTILINE))


def test_the_bars_of_all_splits_share_one_scale(board, tmp_path):
    for entry in ENTRIES:
        shutil.copytree(entry, tmp_path / "board/submissions" / entry.name)
    board("build", "--out", tmp_path / "site")
    zeros = re.findall(r'class="zero" style="left:(.*?)%', (tmp_path / "site/index.html").read_text(encoding="utf-8"))
    assert zeros == ["25.0"] * 3  # Every axis runs from -20 to 60.
