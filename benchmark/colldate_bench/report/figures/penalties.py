"""The swap penalty as charts: by model and split, by cue, and by the year of the change."""

from collections.abc import Callable, Mapping

from colldate_bench.report.figures.forest import EXACT_MATCH, SELECTION, Forest, ForestRow, Group, Point, Series
from colldate_bench.report.table import FEWEST_IN_A_GROUP, shown_ci
from colldate_bench.report.wording import CUES, UNINFORMATIVE
from colldate_bench.scoring.statistics import Effect
from colldate_bench.scoring.swap_result import SwapResult

# By the heading of a chart's group.
Swaps = Mapping[str, SwapResult]

PENALTY_AXIS = "Swap penalty in points (positive is worse)"
BARS = f"Bars are 95% intervals; a row of under {FEWEST_IN_A_GROUP} pages has none."


def point_of(series: Series, effect: Effect) -> Point:
    return Point(series, effect.estimate, shown_ci(effect, FEWEST_IN_A_GROUP))


def penalty_chart(groups: Mapping[str, Swaps], title: str) -> Forest | None:
    """Each swap is a row under its label, by both scorings. None where there are no swaps."""
    drawn = []
    footnote = ""
    for heading, swaps in groups.items():
        rows = []
        for label, swap in swaps.items():
            if not swap.exact_match.informative:
                label += "†"
                footnote = UNINFORMATIVE
            points = (point_of(SELECTION, swap.selection), point_of(EXACT_MATCH, swap.exact_match))
            rows.append(ForestRow(label, points))
        drawn.append(Group(heading, tuple(rows)))
    if not any(groups.values()):
        return None
    caption = f"What giving the older revision the question date does to right answers. {BARS}"
    return Forest("figure-penalty", title, caption, PENALTY_AXIS, tuple(drawn), footnote=footnote)


def _breakdown(
    name: str, title: str, caption: str, swaps: Swaps, parts_of: Callable[[SwapResult], Mapping[str, Effect]]
) -> Forest | None:
    """A group for each swap whose pages fall into several parts."""
    groups = []
    for heading, swap in swaps.items():
        rows = []
        for part, effect in parts_of(swap).items():
            rows.append(ForestRow(f"{part} ({effect.pages:,})", (point_of(SELECTION, effect),)))
        if len(rows) > 1:
            groups.append(Group(heading, tuple(rows)))
    return Forest(name, title, caption, PENALTY_AXIS, tuple(groups)) if groups else None


def _by_cue(swap: SwapResult) -> dict[str, Effect]:
    return {words: swap.by_cue[cue] for cue, words in CUES.items() if cue in swap.by_cue}


def penalty_by_cue(swaps: Swaps) -> Forest | None:
    """None where no split has pages of two cues."""
    caption = (
        "A cue is what, in the excerpts themselves, shows which one is newer. "
        f"The number of pages is in brackets. {BARS}"
    )
    return _breakdown("figure-cue", "The swap by cue", caption, swaps, _by_cue)


def _by_year(swap: SwapResult) -> dict[str, Effect]:
    """A year of a page or two would give the largest mark, and mean the least."""
    years = sorted(swap.by_year.items())
    return {year: effect for year, effect in years if effect.pages >= FEWEST_IN_A_GROUP}


def penalty_by_year(swaps: Swaps) -> Forest | None:
    """None where no split has enough pages of two years."""
    caption = (
        "The year is that of the newer revision, and years also differ in their kinds of fact. "
        f"The number of pages is in brackets; a year of under {FEWEST_IN_A_GROUP} is left out. "
        "Bars are 95% intervals."
    )
    return _breakdown("figure-year", "The swap by the year of the change", caption, swaps, _by_year)
