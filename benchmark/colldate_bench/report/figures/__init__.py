"""Figures, drawn once by matplotlib for pages, PDF, SVG and PNG.

May import: `report`'s wording and tables, and `scoring`. matplotlib loads with the first drawing.
"""

from colldate_bench.report.figures.canvas import FILE_TYPES, Chart, figure_files, inline_svg
from colldate_bench.report.figures.penalties import (
    penalty_by_cue,
    penalty_by_model,
    penalty_by_year,
)

__all__ = [
    "FILE_TYPES",
    "Chart",
    "figure_files",
    "inline_svg",
    "penalty_by_cue",
    "penalty_by_model",
    "penalty_by_year",
]
