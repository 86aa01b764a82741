"""The README's results follow from the stored replies. Run this file to print every row that its table could hold."""

import re
from functools import cache
from pathlib import Path

import colldate_bench
from colldate_bench.report.table import interval
from colldate_builder.dataset.editions import latest_edition
from colldate_leaderboard.cache import verified_once
from colldate_leaderboard.labels import changes_of
from colldate_leaderboard.standings import board_of
from colldate_leaderboard.verify import entry_folders

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text(encoding="utf-8")
PROSE = " ".join(re.sub("[`*]", "", README).split())
HEAD = (
    "| Model | Split | Pages | Right | Right when swapped | Penalty | Finding | Robust score |\n"
    "|---|---|--:|--:|--:|--:|---|--:|\n"
)


@cache
def standings():
    listings = [verified_once(folder) for folder in entry_folders(ROOT / "leaderboard")]
    return board_of(listings, latest_edition()).rows


def table_row(row):
    penalty = row.swap.selection
    changes = "".join(f", with {kind}" for kind in changes_of(row.listing.submission))
    cells = (
        row.listing.short_name + changes,
        f"`{row.split}`",
        str(row.swap.pages),
        f"{penalty.newer_matches:.1f}",
        f"{penalty.older_matches:.1f}",
        interval(penalty),
        row.finding,
        f"{row.swap.robust_score:.1f}" if row.has_score else "not measured",
    )
    return f"| {' | '.join(cells)} |"


def test_every_row_of_the_readmes_table_follows_from_the_stored_replies():
    """The board may hold more: a pull request with an entry changes nothing else."""
    table = re.search(re.escape(HEAD) + r"((?:\|.*\n)+)", README)
    assert table, f"The README has no table that starts with:\n{HEAD}"
    assert set(table[1].splitlines()) - set(map(table_row, standings())) == set()


def test_the_readmes_leading_result_follows_from_the_entry():
    results = colldate_bench.read_results(ROOT / "leaderboard/submissions/ibm-granite-granite-3.3-8b-instruct-int8")
    swap = results.swap_penalty["paired_revision"]
    selection, exact = swap.selection, swap.exact_match
    words = "{:.1f} points (95% interval {:.1f} to {:.1f})".format
    assert (
        f"{swap.pages} real Wikipedia pages, the swap takes {results.model.partition('/')[2]} from "
        f"{selection.newer_matches:.1f}% right to {selection.older_matches:.1f}%. That is a penalty of "
        f"{words(selection.estimate, *selection.ci)}, and its robust score is {swap.robust_score:.1f}."
    ) in PROSE
    assert f"it is {words(exact.estimate, *exact.ci)}" in PROSE


if __name__ == "__main__":
    print(HEAD + "\n".join(map(table_row, standings())))
