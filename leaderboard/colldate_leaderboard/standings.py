"""What the site shows of each entry, and the entries' order on each split of each edition."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from colldate_bench.model_flags import command
from colldate_bench.report.diff import Arm, arms_of
from colldate_bench.runs.entry import Submission, edition_data
from colldate_bench.scoring.flips import Flip, flips
from colldate_bench.scoring.ranking import ranks
from colldate_bench.scoring.results import Results
from colldate_bench.scoring.scores import clusters_of
from colldate_bench.scoring.statistics import Floats
from colldate_bench.scoring.swap import SwapPenalty, robust_by_page
from colldate_bench.studies.builtin import EARLIER_QUESTION
from colldate_builder.support.draws import shuffle_key
from colldate_leaderboard.verify import Verified

_EXAMPLES = 8


class Listing(NamedTuple):
    """An entry without its replies, so that a large board fits in memory."""

    name: str
    submission: Submission
    results: Results
    reproduction: str | None
    robust: dict[str, Floats]
    predicates: dict[str, list[str] | None]
    examples: list[tuple[Flip, tuple[Arm, Arm]]]
    flip_count: int

    @property
    def status(self) -> str:
        return "rescored" if self.reproduction is None else "reproduced"


class Standing(NamedTuple):
    listing: Listing
    split: str
    rank: int | None
    swap: SwapPenalty

    def record(self) -> dict[str, object]:
        listing, swap = self.listing, self.swap
        return {
            "edition": listing.submission.dataset.edition,
            "split": self.split,
            "rank": self.rank,
            "entry": listing.name,
            "model": listing.results.model,
            "mode": listing.results.mode,
            "status": listing.status,
            "pages": swap.pages,
            "informative": swap.informative,
            "penalty": swap.estimate,
            "penalty_low": swap.ci[0],
            "penalty_high": swap.ci[1],
            "p": swap.p,
            "p_cluster": swap.p_cluster,
            "em_newer_matches": swap.em_newer_matches,
            "em_older_matches": swap.em_older_matches,
            "earlier_only_shift": swap.earlier_only_shift.estimate,
            "robust_em": swap.robust_em,
            "earlier_question_em": swap.controls[EARLIER_QUESTION],
        }


def command_of(submission: Submission) -> str:
    """The command that asks the same prompts again."""
    return command.command_of(submission.setup, submission.observed, submission.dataset.edition, submission.splits)


def listing_of(entry: Verified, reproduction: str | None) -> Listing:
    flipped = sorted(flips(entry.run), key=lambda flip: shuffle_key(flip.item.title))
    return Listing(
        entry.name,
        entry.submission,
        entry.results,
        reproduction,
        {table.split: robust_by_page(table) for table in entry.tables},
        {table.split: clusters_of(table.items) for table in entry.tables},
        [(flip, arms_of(flip, entry.run)) for flip in flipped[:_EXAMPLES]],
        len(flipped),
    )


def _standings_on(split: str, listings: Sequence[Listing]) -> list[Standing]:
    swaps = [listing.results.swap_penalty[split] for listing in listings]
    scores = [listing.robust[split] for listing in listings]
    informative = [swap.informative for swap in swaps]
    places = ranks(scores, informative, listings[0].predicates[split])
    rows = [Standing(listing, split, rank, swap) for listing, rank, swap in zip(listings, places, swaps, strict=True)]
    return sorted(rows, key=lambda row: (row.rank or math.inf, -row.swap.robust_em))


def standings(listings: Sequence[Listing], edition: str) -> dict[str, list[Standing]]:
    of_edition = [listing for listing in listings if listing.submission.dataset.edition == edition]
    by_split = {}
    for split in edition_data(edition).splits:
        entered = [listing for listing in of_edition if split in listing.robust]
        if entered:
            by_split[split] = _standings_on(split, entered)
    return by_split
