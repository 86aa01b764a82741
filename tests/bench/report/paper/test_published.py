import re
from pathlib import Path

import pytest

from colldate_bench.report.paper.numbered_tables import TABLES
from colldate_bench.report.paper.published import as_number, penalty_table, published

PAPER = Path(__file__).parents[5] / "shared/paper.txt"


def test_the_papers_columns_are_named_as_ours():
    ours = {table.number: {measure.column for measure in table.measures} for table in TABLES}
    assert [table.number for table in published() if not set(table.columns) <= ours[table.number]] == []


def test_a_published_loss_is_a_positive_penalty():
    assert penalty_table().rows[0] == ["Qwen2.5-7B", "595 Wikipedia pages", "2", "+40.1 [+30.6, +49.4]"]


@pytest.mark.parametrize("table", published(), ids=lambda table: str(table.number))
def test_each_figure_stands_in_that_table_of_the_paper(table):
    if not PAPER.exists():
        pytest.skip("the paper's text is absent")
    before_caption = PAPER.read_text("utf-8").split(f"\nTable {table.number}:")[0]
    printed = re.split(r"\nTable \d+:", before_caption)[-1].replace("-0.0", "+0.0")
    for cells in table.rows.values():
        for cell in cells:
            text = as_number(cell).replace(" ", "")
            if table.number == 28:  # It alone has two decimals.
                text = "{:+.2f}[{:+.2f},{:+.2f}]".format(*cell)
            without_pairs = re.sub(r" / [+-][\d.]+ \[", "[", printed).replace(" ", "")
            assert text in without_pairs
