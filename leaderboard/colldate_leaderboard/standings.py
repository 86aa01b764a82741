"""What the site shows of each entry, and the entries' order on each split of each edition."""

from collections.abc import Sequence
from typing import NamedTuple

from colldate_bench.report.diff import Arm, arms_of
from colldate_bench.scoring.flips import Flip, flips
from colldate_bench.scoring.ranking import ranks
from colldate_bench.scoring.results import Results
from colldate_bench.scoring.scores import clusters_of
from colldate_bench.scoring.statistics import Floats
from colldate_bench.scoring.swap import SwapPenalty, robust_by_page
from colldate_bench.studies.builtin import EARLIER_QUESTION
from colldate_builder.item import SPLITS
from colldate_builder.support.draws import shuffle_key
from colldate_leaderboard.submission import Submission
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


def standings(listings: Sequence[Listing], edition: str) -> dict[str, list[Standing]]:
    by_split = {}
    for split in SPLITS:
        entered = [entry for entry in listings if entry.submission.dataset.edition == edition and split in entry.robust]
        if entered:
            swaps = [entry.results.swap_penalty[split] for entry in entered]
            places = ranks(
                [e.robust[split] for e in entered], [s.informative for s in swaps], entered[0].predicates[split]
            )
            rows = [
                Standing(entry, split, rank, swap) for entry, rank, swap in zip(entered, places, swaps, strict=True)
            ]
            by_split[split] = sorted(rows, key=lambda row: (row.rank is None, row.rank or 0, -row.swap.robust_em))
    return by_split
