"""The paper's own models, for the rows that stand beside ours."""

from typing import NamedTuple

from colldate_bench.report.paper.published import published
from colldate_bench.report.table import Number
from colldate_builder.item import FICTIONAL, PAIRED


class _Origin(NamedTuple):
    """Where the paper prints a swap's two levels, and where their difference on the same pages."""

    levels_table: int
    newer_matches: str
    older_matches: str
    change_table: int
    change: str


# The paper's main table has no levels. Table 19 has them, for the 497 of its 595 pages that Table 3 uses.
_ORIGINS = {
    PAIRED: _Origin(
        19, "Older +1, newer +0 days from the question", "Older +0, newer +1 days from the question", 3, "After"
    ),
    FICTIONAL: _Origin(33, "Newer matches", "Older matches", 5, "Fictional"),
}


class ReportedRow(NamedTuple):
    model: str
    newer_matches: float
    older_matches: float
    penalty: Number


class Reported(NamedTuple):
    pages: str
    tables: tuple[int, int]
    rows: list[ReportedRow]


def reported_beside(split: str) -> Reported | None:
    """The paper's figures on pages like this split's, by exact match."""
    origin = _ORIGINS.get(split)
    if origin is None:
        return None
    levels = next(table for table in published() if table.number == origin.levels_table)
    changes = next(table for table in published() if (table.number, table.pages) == (origin.change_table, levels.pages))
    rows = []
    for model, penalty in changes.penalties(origin.change).items():
        figures = levels.figures()[model]
        rows.append(
            ReportedRow(model, figures[origin.newer_matches].value, figures[origin.older_matches].value, penalty)
        )
    return Reported(levels.pages, (origin.change_table, origin.levels_table), rows)
