"""Arranges an edition's entries by split: who is ranked, who is not and why, and what each mitigation changed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from colldate_bench.report.wording import finding_of
from colldate_bench.runs.entry import REPLIES, edition_data
from colldate_bench.scoring.finding import Finding
from colldate_bench.scoring.ranking import ranks
from colldate_bench.scoring.statistics import Effect, effect, share_change
from colldate_bench.scoring.swap_result import SwapResult
from colldate_bench.studies.prompts import PROTOCOL
from colldate_leaderboard.listing import Listing, SplitDetail


class Difference(NamedTuple):
    """A mitigation minus its plain entry, paired by page. Protocol 1 has no robust score."""

    plain: "Standing"
    robust_score: Effect | None
    penalty: Effect


class Standing(NamedTuple):
    """An entry on one split. `repeat_of` names the entry that the table shows for this model and label instead."""

    listing: Listing
    split: str
    rank: int | None = None
    repeat_of: str | None = None
    difference: Difference | None = None

    @property
    def swap(self) -> SwapResult:
        return self.listing.results.swap_penalty[self.split]

    @property
    def detail(self) -> SplitDetail:
        return self.listing.details[self.split]

    @property
    def finding(self) -> Finding:
        return finding_of(self.swap)

    @property
    def has_score(self) -> bool:
        """A shortcut can earn protocol 1's score, so the board neither shows it nor ranks by it."""
        return self.listing.protocol == PROTOCOL


class Section(NamedTuple):
    """One split. The first three lists are the models as they come, and only `ranked` is in an order of merit."""

    split: str
    ranked: list[Standing]
    unranked: list[Standing]
    unscored: list[Standing]
    mitigations: list[Standing]
    repeats: list[Standing]

    @property
    def plain(self) -> list[Standing]:
        return self.ranked + self.unranked + self.unscored

    @property
    def rows(self) -> list[Standing]:
        return self.plain + self.mitigations + self.repeats

    @property
    def leaders(self) -> list[Standing]:
        return [row for row in self.ranked if row.rank == 1]

    def rank_text(self, row: Standing) -> str:
        is_shared = sum(other.rank == row.rank for other in self.ranked) > 1
        return f"={row.rank}" if is_shared else str(row.rank)


class Board(NamedTuple):
    """An edition's splits that have entries, in the edition's order."""

    edition: str
    sections: list[Section]

    @property
    def plain(self) -> list[Standing]:
        return [row for section in self.sections for row in section.plain]

    @property
    def rows(self) -> list[Standing]:
        return [row for section in self.sections for row in section.rows]

    @property
    def mitigations(self) -> list[Standing]:
        return [row for section in self.sections for row in section.mitigations]

    @property
    def splits_without_entries(self) -> list[str]:
        entered = {section.split for section in self.sections}
        return [split for split in edition_data(self.edition).splits if split not in entered]


def _find(wanted: Listing, among: Sequence[Standing]) -> Standing | None:
    """The first entry of the same model under the same label."""
    matches = (row for row in among if row.listing.label == wanted.label and row.listing.is_same_model(wanted))
    return next(matches, None)


def _claim_to_a_row(row: Standing) -> tuple[bool, bool, float, float, int, str]:
    """Lowest first: the current protocol, then a reproduced entry, then the worst, so that a retry gains nothing."""
    score = row.swap.robust_score if row.has_score else 0
    is_unchecked = row.listing.reproduction is None
    name = row.listing.name
    return not row.has_score, is_unchecked, score, -abs(row.swap.selection.estimate), len(name), name


def _with_ranks(rows: Sequence[Standing]) -> list[Standing]:
    """The same replies under several models' names share a rank, and count as one rival."""
    if not rows:
        return []
    by_replies = {row.listing.submission.files[REPLIES]: row for row in rows}
    scores = [np.array(row.detail.robust) for row in by_replies.values()]
    rankable = [row.swap.is_ranked for row in by_replies.values()]
    places = dict(zip(by_replies, ranks(scores, rankable, rows[0].detail.clusters), strict=True))
    return [row._replace(rank=places[row.listing.submission.files[REPLIES]]) for row in rows]


def _plain_entry_of(fixed: Listing, others: Sequence[Standing]) -> Standing | None:
    """In the very same mode if there is one, or else in one that was asked for in the same way."""
    plain = [row for row in others if row.listing.label.track == "plain" and row.listing.protocol == fixed.protocol]
    same_model = [row for row in plain if row.listing.is_same_model(fixed)]
    asked_alike = [row for row in same_model if row.listing.label.asked_mode == fixed.label.asked_mode]
    return min(asked_alike, key=lambda row: row.listing.label.mode != fixed.label.mode, default=None)


def _with_difference(row: Standing, others: Sequence[Standing]) -> Standing:
    plain = _plain_entry_of(row.listing, others)
    if plain is None:
        return row
    after, before = row.detail, plain.detail
    robust_score = share_change(np.subtract(after.robust, before.robust), after.clusters) if row.has_score else None
    penalty = effect(np.subtract(after.penalties, before.penalties), after.clusters)
    return row._replace(difference=Difference(plain, robust_score, penalty))


def _section(split: str, listings: Sequence[Listing]) -> Section:
    entered = sorted((Standing(listing, split) for listing in listings), key=_claim_to_a_row)
    shown: list[Standing] = []
    repeats = []
    for row in entered:
        if holder := _find(row.listing, shown):
            repeats.append(row._replace(repeat_of=holder.listing.name))
        else:
            shown.append(row)

    shown.sort(key=lambda row: row.listing.short_name.casefold())
    plain = [row for row in shown if row.listing.label.track == "plain"]
    scored = _with_ranks([row for row in plain if row.has_score])
    return Section(
        split,
        ranked=sorted((row for row in scored if row.rank), key=lambda row: (row.rank, -row.swap.robust_score)),
        unranked=[row for row in scored if not row.rank],
        unscored=[row for row in plain if not row.has_score],
        mitigations=[_with_difference(row, entered) for row in shown if row.listing.label.track == "mitigation"],
        repeats=repeats,
    )


def board_of(listings: Sequence[Listing], edition: str) -> Board:
    sections = []
    for split in edition_data(edition).splits:
        entered = [listing for listing in listings if listing.edition == edition and split in listing.details]
        if entered:
            sections.append(_section(split, entered))
    return Board(edition, sections)
