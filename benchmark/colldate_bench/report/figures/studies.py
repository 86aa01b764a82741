"""The charts of one run's studies."""

from collections.abc import Iterator, Sequence

from colldate_bench.report.figures.forest import (
    EXACT_MATCH,
    LIKELIHOOD,
    OTHER_METRIC,
    SELECTION,
    Forest,
    ForestRow,
    Group,
)
from colldate_bench.report.figures.grid import Grid, grid_panel
from colldate_bench.report.figures.penalties import BARS, PENALTY_AXIS, point_of
from colldate_bench.report.losses import loss_of
from colldate_bench.report.run_tables import is_uninformative
from colldate_bench.report.wording import UNINFORMATIVE
from colldate_bench.scoring.results import ContrastResult, Results
from colldate_bench.scoring.statistics import ALPHA
from colldate_bench.studies.builtin import DISTANCES
from colldate_bench.studies.records import Study
from colldate_builder.support.files import file_name

_SERIES = {"em": EXACT_MATCH, "margin": LIKELIHOOD}
_POINTS_AXIS = "Points lost (positive is worse)"
_NATS_AXIS = "Margin lost, in nats (positive is worse)"
_LOSS = "Each row gives the points that its first condition loses."
_STARS = f"A star marks a clustered p under {ALPHA}, after Holm's correction for the study's contrasts."
_MARGIN = "The margin is how much likelier the model finds the right answer than the outdated one."

# The swaps, by how many days from the question date they put the two revisions.
_BY_DISTANCE = {
    ("previous-day", "before"): "0 and −1 days",
    ("swap", "swap"): "0 and 1 days",
    ("grid", "swap"): "0 and 1 days",
    ("grid", "proximity"): "1 and 7 days",
}
for _days in DISTANCES:
    _BY_DISTANCE["distant", f"{_days} days, later question"] = f"{_days} and {_days + 7} days"


def loss_row(contrast: ContrastResult, label: str | None = None) -> ForestRow:
    loss = loss_of(contrast)
    points = []
    if loss.selection:
        points.append(point_of(SELECTION, loss.selection))
    points.append(point_of(_SERIES.get(contrast.metric, OTHER_METRIC), loss.effect))
    return ForestRow(label or loss.label, tuple(points))


def _starred_row(contrast: ContrastResult) -> ForestRow:
    row = loss_row(contrast)
    points = []
    for point in row.points:
        p_holm = contrast.selection_p_cluster_holm if point.series == SELECTION else contrast.p_cluster_holm
        points.append(point._replace(starred=p_holm is not None and p_holm < ALPHA))
    return row._replace(points=tuple(points))


def _by_split(results: Results, rows: Sequence[tuple[ContrastResult, ForestRow]]) -> tuple[tuple[Group, ...], str]:
    """The rows in a group for each split, and the footnote that their headings need."""
    groups: dict[str, list[ForestRow]] = {}
    footnote = ""
    for contrast, row in rows:
        heading = contrast.split
        if is_uninformative(results, contrast.split, contrast.metric):
            heading += "†"
            footnote = UNINFORMATIVE
        groups.setdefault(heading, []).append(row)
    return tuple(Group(heading, tuple(found)) for heading, found in groups.items()), footnote


def study_charts(results: Results, study: Study) -> Iterator[Forest]:
    """What a study's contrasts cost: one chart in points, and one in nats, where it has them."""
    contrasts = [contrast for contrast in results.contrasts if contrast.study == study.name]
    in_points = [(each, _starred_row(each)) for each in contrasts if each.metric != "margin"]
    in_nats = [(each, _starred_row(each)) for each in contrasts if each.metric == "margin"]
    name = file_name(f"figure-{study.name}")
    title = f"The {study.name} study"
    if in_points:
        groups, footnote = _by_split(results, in_points)
        # A description may name a difference, and the chart shows its negative.
        about = study.description.replace(" minus ", " against ")
        caption = f"{about}. {_LOSS} {BARS} {_STARS}".removeprefix(". ")
        yield Forest(name, title, caption, _POINTS_AXIS, groups, footnote=footnote)
    if in_nats:
        groups, _ = _by_split(results, in_nats)
        yield Forest(f"{name}-nats", title, f"{_MARGIN} {BARS} {_STARS}", _NATS_AXIS, groups, digits=2)


def distance_chart(results: Results) -> Forest | None:
    """The swaps at each distance from the question date, on splits that have more than `swap`."""
    measured = [each for each in results.contrasts if (each.study, each.name) in _BY_DISTANCE]
    splits = {contrast.split for contrast in measured if contrast.study != "swap"}
    rows = {}
    for place, distance in _BY_DISTANCE.items():
        for contrast in measured:
            if (contrast.study, contrast.name) == place and contrast.split in splits:
                rows[contrast.split, distance] = (contrast, loss_row(contrast, distance))
    if not rows:
        return None
    groups, footnote = _by_split(results, list(rows.values()))
    title = "The swap by distance from the question date"
    caption = f"Each row swaps two dates, so that the older revision gets the nearer one. {BARS}"
    return Forest("figure-distance", title, caption, PENALTY_AXIS, groups, footnote=footnote)


def grid_chart(results: Results) -> Grid | None:
    splits = dict.fromkeys(contrast.split for contrast in results.contrasts if contrast.study == "grid")
    panels = [grid_panel(split, results, split) for split in splits]
    return Grid("figure-grid-levels", tuple(panels)) if panels else None
