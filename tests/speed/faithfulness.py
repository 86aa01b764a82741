"""Compares a quantised run with a run or an entry of the same model in full precision, on the prompts that both have.

python tests/speed/faithfulness.py QUANTISED FULL
"""

import sys

import pandas as pd

import colldate_bench
from colldate_bench.report.table import interval
from colldate_bench.scoring.statistics import effect
from colldate_bench.studies.builtin import NEWER, OLDER

PROMPT = ["split", "item", "predicate", "condition", "order"]


def swap_rows(folder):
    rows = pd.DataFrame(colldate_bench.read_rows(folder))
    return rows[(rows.study == "swap") & rows.counted].fillna({"order": ""})


def penalties(rows, column):
    right = rows.pivot_table(column, index=["item", "predicate"], columns="condition")
    return right[NEWER] - right[OLDER]


def main(quantised, full):
    both = swap_rows(quantised).merge(swap_rows(full), on=PROMPT, suffixes=("", "_full"))
    for name, rows in [*both.groupby("split"), ("all", both)]:
        same_selection = (rows.selected == rows.selected_full).sum()
        same_text = (rows.answer == rows.answer_full).sum()
        ours, theirs = penalties(rows, "right"), penalties(rows, "right_full")
        print(
            f"{name}: {len(ours)} pages, {len(rows)} prompts; {same_selection} equal selections "
            f"({same_selection / len(rows):.1%}), {same_text} equal replies; penalty {100 * ours.mean():.1f} "
            f"against {100 * theirs.mean():.1f}, a difference of {interval(effect((ours - theirs).to_numpy()))}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
