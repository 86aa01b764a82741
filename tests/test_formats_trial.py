"""The `formats` trial in docs/studies.md follows from the stored replies. Run this file to draw its figure."""

from functools import cache
from pathlib import Path

import colldate_bench
from colldate_bench.report.figures.canvas import figure_files
from colldate_bench.report.figures.studies import study_charts
from colldate_bench.runs.folder import read_run

ROOT = Path(__file__).parents[1]
RUN = ROOT / "examples/formats-study"
PROSE = " ".join((ROOT / "docs/studies.md").read_text(encoding="utf-8").split())


@cache
def results():
    return colldate_bench.read_results(RUN)


def chart():
    (drawn,) = study_charts(results(), read_run(RUN).spec.studies["formats"])
    return drawn


def right_in(condition):
    (level,) = (level for level in results().levels if level.condition == condition)
    return level.metrics["selected"]


def test_the_run_is_whole():
    assert results().complete
    assert {contrast.pages for contrast in results().contrasts} == {32}


def test_the_starred_rows_are_the_findings_of_the_page():
    (group,) = chart().groups
    by_selection = {row.label.removesuffix(" over the original"): row.points[0] for row in group.rows}
    starred = {label: point.estimate for label, point in by_selection.items() if point.starred}
    above_zero = {label for label, estimate in starred.items() if estimate > 0}
    smaller = {f"{form}: extra loss" for form in ("Tool result", "Long text", "HTTP date", "Unix time", "Age")}
    assert above_zero == {"Original", "Tool result", "XML", "ISO time", "Dates last", "Long text"}
    assert starred.keys() - above_zero == {"Age", *smaller}


def test_the_levels_follow_from_the_stored_replies():
    original, tool, long = (right_in(f"{form}: newer matches") for form in ("original", "tool result", "long text"))
    assert f"{original:.0f}% of the original prompts, in {tool:.0f}% with a tool result, and in {long:.0f}%" in PROSE
    unmoved = [right_in(f"{form}: {arm} matches") for form in ("HTTP date", "Unix time") for arm in ("older", "newer")]
    assert f"right in {min(unmoved):.0f} to {max(unmoved):.0f}% of prompts" in PROSE


if __name__ == "__main__":
    (ROOT / "docs/figure-formats.png").write_bytes(figure_files(chart())["figure-formats.png"])
