"""The figures that the paper itself prints, from published.toml."""

from functools import cache
from pathlib import Path

import msgspec

from colldate_bench.report.table import Number, Table, level_cell, negated_ci, signed_cell
from colldate_builder.support.files import read_toml

CREDIT = "Oh, Jwa, Kim and Yoon (2026)"
CITATION = f"{CREDIT}, “Collection-Date Assignment Redirects Answers in Temporal QA”"

# A level; or a change, alone or followed by the ends of its interval.
Cell = float | list[float]


class Published(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One table on one set of pages. `swap` names the column of the swap's change in later EM."""

    number: int
    pages: str
    columns: list[str]
    rows: dict[str, list[Cell]]
    swap: str | None = None

    def figures(self) -> dict[str, dict[str, Number]]:
        """By model, and then by column."""
        return {
            model: dict(zip(self.columns, map(as_number, cells), strict=True)) for model, cells in self.rows.items()
        }

    def penalties(self, column: str) -> dict[str, Number]:
        """By model, a column of changes with the sign turned, so that positive is worse."""
        penalties = {}
        for model, figures in self.figures().items():
            change = figures[column]
            penalties[model] = signed_cell(-change.value, negated_ci(change.ci))
        return penalties


@cache
def published() -> list[Published]:
    return read_toml(Path(__file__).with_name("published.toml"), dict[str, list[Published]])["table"]


def as_number(cell: Cell) -> Number:
    if not isinstance(cell, list):
        return level_cell(cell)
    change, *ends = cell
    return signed_cell(change, (ends[0], ends[1]) if ends else None)


def penalty_table() -> Table:
    """The paper's swaps as penalties, where positive is worse."""
    rows = []
    for table in published():
        if table.swap:
            for model, penalty in table.penalties(table.swap).items():
                rows.append([model, table.pages, str(table.number), penalty])
    title = "The paper's figures: other pages, another prompt, not ranked"
    return Table("paper", title, ["Model", "Pages", "Table", "Swap penalty"], rows, text_columns=2)
