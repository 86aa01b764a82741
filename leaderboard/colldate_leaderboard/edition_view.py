"""Arranges an edition's standings for its page: each model once, with a line for each of its splits."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from colldate_bench.runs.entry import edition_data
from colldate_builder.item import FICTIONAL
from colldate_leaderboard.labels import Track
from colldate_leaderboard.standings import Listing, Standing, standings


class Line(NamedTuple):
    """A standing, and how its rank reads beside the others of its split and track."""

    standing: Standing
    ranked_entries: int
    entries_of_this_rank: int

    @property
    def rank_text(self) -> str:
        if self.standing.rank is None:
            return "unranked"
        # A first rank that beats nobody would look like a win.
        if self.ranked_entries == 1:
            return "no rival"
        if self.entries_of_this_rank == self.ranked_entries:
            return "all tied"
        tie_mark = "=" if self.entries_of_this_rank > 1 else ""
        return f"{tie_mark}{self.standing.rank} of {self.ranked_entries}"


class ModelGroup(NamedTuple):
    """One model under one label. Its lines, by split, may come from several entries."""

    listing: Listing
    lines: dict[str, Line]

    @property
    def precisions(self) -> list[str]:
        found = (line.standing.listing.precision for line in self.lines.values())
        return list(dict.fromkeys(filter(None, found)))

    @property
    def findings(self) -> set[str]:
        return {line.standing.swap.finding for line in self.lines.values()}


class EditionView(NamedTuple):
    """`splits` are those with entries; the first has the most ranked models, and orders the table."""

    edition: str
    splits: list[str]
    plain: list[ModelGroup]
    mitigations: list[ModelGroup]
    standings: list[Standing]

    @property
    def repeats(self) -> list[Standing]:
        return [row for row in self.standings if row.repeat_of]

    @property
    def splits_without_entries(self) -> list[str]:
        return [split for split in edition_data(self.edition).splits if split not in self.splits]

    @property
    def has_real_pages(self) -> bool:
        return any(split != FICTIONAL for split in self.splits)

    def rank_text(self, row: Standing) -> str:
        lines = (group.lines.get(row.split) for group in self.plain + self.mitigations)
        return next((line.rank_text for line in lines if line and line.standing is row), "unranked")

    def plain_lines(self, split: str) -> list[Line]:
        """The best first."""
        lines = [group.lines[split] for group in self.plain if split in group.lines]
        return sorted(lines, key=_place)


def _place(line: Line | None) -> tuple[float, float]:
    if line is None or line.standing.rank is None:
        return math.inf, 0
    return line.standing.rank, -line.standing.swap.robust_score


def _lines(rows: Sequence[Standing], track: Track) -> list[Line]:
    holders = [row for row in rows if row.listing.label.track == track and not row.repeat_of]
    places = [row.rank for row in holders if row.rank]
    return [Line(row, len(places), places.count(row.rank or 0)) for row in holders]


def _group_for(listing: Listing, groups: list[ModelGroup], split: str) -> ModelGroup:
    for group in groups:
        if split not in group.lines and group.listing.label == listing.label and group.listing.is_same_model(listing):
            return group
    groups.append(ModelGroup(listing, {}))
    return groups[-1]


def _groups(by_split: dict[str, list[Standing]], splits: Sequence[str], track: Track) -> list[ModelGroup]:
    groups: list[ModelGroup] = []
    for split in splits:
        for line in _lines(by_split[split], track):
            _group_for(line.standing.listing, groups, split).lines[split] = line
    return sorted(groups, key=lambda group: [_place(group.lines.get(split)) for split in splits])


def _ranked_models(rows: Sequence[Standing]) -> int:
    return sum(row.rank is not None and row.listing.label.track == "plain" for row in rows)


def edition_view(listings: Sequence[Listing], edition: str) -> EditionView:
    by_split = standings(listings, edition)
    splits = sorted(by_split, key=lambda split: -_ranked_models(by_split[split]))
    return EditionView(
        edition,
        splits,
        plain=_groups(by_split, splits, "plain"),
        mitigations=_groups(by_split, splits, "mitigation"),
        standings=[row for rows in by_split.values() for row in rows],
    )
