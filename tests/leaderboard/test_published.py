"""The README's results follow from the stored replies. Run this file to print every row that it could hold."""

import re
from pathlib import Path

from colldate_bench.report.table import interval
from colldate_bench.runs.folder import read_run
from colldate_bench.scoring.results import summarise
from colldate_bench.scoring.scores import score_run
from colldate_leaderboard.labels import precision_of
from colldate_leaderboard.verify import entry_folders, verify_entry

ROOT = Path(__file__).parents[2]
HEAD = (
    "| Model | Precision | Edition | Split | Pages | Penalty, exact match | Penalty, selection | Finding "
    "| Robust score |\n|---|---|---|---|--:|--:|--:|---|--:|\n"
)


def rows_of(run, results, mark=""):
    name = results.model.rpartition("/")[2]
    if results.mode != "greedy":
        name += f" ({results.mode})"
    for split, swap in results.swap_penalty.items():
        cells = (
            name,
            precision_of(run.spec) or "unknown",
            results.dataset.edition,
            f"`{split}`{mark}",
            str(swap.pages),
            interval(swap) + ("" if swap.informative else "†"),
            interval(swap.selection),
            swap.finding,
            f"{swap.robust_score:.1f}",
        )
        yield f"| {' | '.join(cells)} |"


def recomputed_rows():
    for folder in entry_folders(ROOT / "leaderboard"):
        entry = verify_entry(folder)
        yield from rows_of(entry.run, entry.results)
    for settings in sorted(ROOT.glob("examples/*/run.json")):
        run = read_run(settings.parent)
        yield from rows_of(run, summarise(run, list(score_run(run))), ", a sample")


def test_every_row_of_the_readmes_table_follows_from_the_stored_replies():
    """The board may hold more: a pull request with an entry changes nothing else."""
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    table = re.search(re.escape(HEAD) + r"((?:\|.*\n)+)", readme)
    assert table, f"The README has no table that starts with:\n{HEAD}"
    assert set(table[1].splitlines()) - set(recomputed_rows()) == set()


if __name__ == "__main__":
    print(HEAD + "\n".join(recomputed_rows()))
