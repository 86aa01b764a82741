"""A table of the paper is data: what to measure, from which study, of which runs."""

from collections.abc import Sequence
from functools import partial
from typing import Literal, NamedTuple

from colldate_bench.report.paper.views import ANY_RUN, View
from colldate_bench.scoring.results import BY_SELECTION
from colldate_bench.studies.records import Metric


class Measure(NamedTuple):
    """One figure for each model: a contrast's change or its number of pages, or a condition's level.

    Measures of one row and column share a cell. With a `split`, the measure is of that split alone.
    """

    kind: Literal["change", "pages", "level"]
    column: str
    name: str
    metric: Metric = "em"
    row: str = ""
    split: str | None = None
    interval: bool = True

    @property
    def by_selection(self) -> bool:
        return self.metric in BY_SELECTION.values()


change = partial(Measure, "change")
level = partial(Measure, "level")
pages = partial(Measure, "pages")


class PaperTable(NamedTuple):
    """`flags` are those of the `colldate-bench` commands that fill it, one string a command, where more is
    needed than to name its study.

    The table of a study that the paper lacks has no `number`.
    """

    number: int | None
    title: str
    study: str
    measures: Sequence[Measure]
    flags: tuple[str, ...] = ()
    view: View = ANY_RUN
    row_header: str = ""
    models_across: bool = False
    adjusted_p: bool = False
    note: str = ""

    @property
    def name(self) -> str:
        return self.study if self.number is None else f"table-{self.number}"
