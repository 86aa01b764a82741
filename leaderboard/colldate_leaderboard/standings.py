"""What the site keeps of each entry, and the entries' ranks on each split of an edition."""

import math
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from colldate_bench.model_flags import command
from colldate_bench.report.diff import Arm, arms_of
from colldate_bench.report.run_page import one_flip_a_page
from colldate_bench.runs.entry import REPLIES, Submission, edition_data
from colldate_bench.scoring.flips import Flip, flips
from colldate_bench.scoring.ranking import ranks
from colldate_bench.scoring.results import Results
from colldate_bench.scoring.scores import clusters_of
from colldate_bench.scoring.statistics import Effect, Floats, effect
from colldate_bench.scoring.swap import penalty_by_page, robust_score_by_page
from colldate_bench.scoring.swap_result import INFORMATIVE_SHARE, SwapResult
from colldate_bench.studies.builtin import EARLIER_QUESTION
from colldate_builder.support.draws import shuffle_key
from colldate_leaderboard.labels import Label, label_of, precision_of
from colldate_leaderboard.verify import Verified

_EXAMPLES = 8


class Listing(NamedTuple):
    """An entry without its replies, so that a large board fits in memory.

    The dicts are by split, and the arrays in them by page.
    """

    name: str
    submission: Submission
    results: Results
    reproduction: str | None
    robust: dict[str, Floats]
    predicates: dict[str, list[str] | None]
    examples: list[tuple[Flip, tuple[Arm, Arm]]]
    flip_count: int
    derived_label: Label | None = None
    penalties: dict[str, Floats] | None = None
    selection_penalties: dict[str, Floats] | None = None

    @property
    def status(self) -> str:
        return "rescored" if self.reproduction is None else "reproduced"

    @property
    def label(self) -> Label:
        return self.derived_label or Label(self.results.mode)

    @property
    def edition(self) -> str:
        return self.submission.dataset.edition

    @property
    def precision(self) -> str | None:
        return precision_of(self.submission)

    def is_same_model(self, other: "Listing") -> bool:
        """By name in any case, or by the commit of the weights under any name."""
        ours = self.submission.setup
        theirs = other.submission.setup
        if ours.weights and ours.weights == theirs.weights:
            return True
        return ours.model.casefold() == theirs.model.casefold()


class Difference(NamedTuple):
    """A mitigation minus its plain entry, paired by page."""

    plain: Listing
    robust_score: Effect
    penalty: Effect
    selection_penalty: Effect


class Standing(NamedTuple):
    """An entry on one split. `repeat_of` names the entry that holds the rank of this model and mode instead."""

    listing: Listing
    split: str
    rank: int | None
    swap: SwapResult
    repeat_of: str | None = None
    difference: Difference | None = None

    def record(self) -> dict[str, object]:
        """A row of the downloads."""
        listing = self.listing
        swap = self.swap
        difference = self.difference
        return {
            "edition": listing.edition,
            "split": self.split,
            "rank": self.rank,
            "entry": listing.name,
            "model": listing.results.model,
            "mode": str(listing.label),
            "status": listing.status,
            "pages": swap.pages,
            "informative": swap.exact_match.informative,
            **_interval_columns("penalty", swap.exact_match),
            "p": swap.exact_match.p,
            "p_cluster": swap.exact_match.p_cluster,
            "em_newer_matches": swap.exact_match.newer_matches,
            "em_older_matches": swap.exact_match.older_matches,
            "earlier_only_shift": swap.exact_match.to_earlier_mention.estimate,
            "robust_em": swap.exact_match.right_in_all_four,
            "earlier_question_em": swap.exact_match.controls[EARLIER_QUESTION],
            "track": listing.label.track,
            "precision": listing.precision,
            "finding": swap.finding,
            "robust_score": swap.robust_score,
            **_interval_columns("selection_penalty", swap.selection),
            "repeat_of": self.repeat_of,
            "plain_entry": difference and difference.plain.name,
            **_interval_columns("robust_score_change", difference and difference.robust_score),
            **_interval_columns("penalty_change", difference and difference.penalty),
            **_interval_columns("selection_penalty_change", difference and difference.selection_penalty),
        }


def _interval_columns(name: str, figure: Effect | None) -> dict[str, float | None]:
    names = (name, f"{name}_low", f"{name}_high")
    if figure is None:
        return dict.fromkeys(names)
    return dict(zip(names, (figure.estimate, *figure.ci), strict=True))


def command_of(submission: Submission) -> str:
    """The command that asks the same prompts again."""
    return command.command_of(submission.setup, submission.observed, submission.dataset.edition, submission.splits)


def listing_of(entry: Verified, reproduction: str | None) -> Listing:
    flipped = sorted(one_flip_a_page(flips(entry.run)), key=lambda flip: shuffle_key(flip.item.title))
    return Listing(
        name=entry.name,
        submission=entry.submission,
        results=entry.results,
        reproduction=reproduction,
        robust={table.split: robust_score_by_page(table) for table in entry.tables},
        predicates={table.split: clusters_of(table.items) for table in entry.tables},
        examples=[(flip, arms_of(flip, entry.run)) for flip in flipped[:_EXAMPLES]],
        flip_count=len(flipped),
        derived_label=label_of(entry.run),
        penalties={table.split: penalty_by_page(table, "em") for table in entry.tables},
        selection_penalties={table.split: penalty_by_page(table, "selected") for table in entry.tables},
    )


def _find(wanted: Listing, label: Label, among: Sequence[Listing]) -> Listing | None:
    """The entry of the same model under that label."""
    matches = (other for other in among if other.label == label and other.is_same_model(wanted))
    return next(matches, None)


def _claim_to_rank(listing: Listing, split: str) -> tuple[bool, float, int, str]:
    """Lowest first. A reproduced entry leads; then the lowest score, so that trying again cannot raise a rank."""
    score = listing.results.swap_penalty[split].robust_score
    return listing.reproduction is None, score, len(listing.name), listing.name


def _is_rankable(swap: SwapResult) -> bool:
    """Without this floor, a model that always takes the oldest revision would rank, with half the robust score."""
    return swap.selection.right_in_both_orders >= INFORMATIVE_SHARE


def _ranks_of(listings: Sequence[Listing], split: str) -> dict[str, int | None]:
    """By entry name. The same replies under several models' names share a rank, and count as one rival."""
    if not listings:
        return {}
    by_replies = {listing.submission.files[REPLIES]: listing for listing in listings}
    scores = [listing.robust[split] for listing in by_replies.values()]
    rankable = [_is_rankable(listing.results.swap_penalty[split]) for listing in by_replies.values()]
    places = dict(zip(by_replies, ranks(scores, rankable, listings[0].predicates[split]), strict=True))
    return {listing.name: places[listing.submission.files[REPLIES]] for listing in listings}


def _difference(listing: Listing, split: str, holders: Sequence[Listing]) -> Difference | None:
    if listing.label.track == "plain":
        return None
    plain = _find(listing, Label(listing.label.mode), holders)
    if plain is None:
        return None
    differences = []
    for scores_of in (attrgetter("robust"), attrgetter("penalties"), attrgetter("selection_penalties")):
        by_page = scores_of(listing)[split] - scores_of(plain)[split]
        differences.append(effect(by_page, listing.predicates[split]))
    return Difference(plain, *differences)


def _standings_on(split: str, listings: Sequence[Listing]) -> list[Standing]:
    holders: list[Listing] = []
    repeat_of: dict[str, str] = {}
    for listing in sorted(listings, key=lambda listing: _claim_to_rank(listing, split)):
        if holder := _find(listing, listing.label, holders):
            repeat_of[listing.name] = holder.name
        else:
            holders.append(listing)

    places: dict[str, int | None] = {}
    for track in ("plain", "mitigation"):
        places |= _ranks_of([holder for holder in holders if holder.label.track == track], split)

    rows = []
    for listing in listings:
        swap = listing.results.swap_penalty[split]
        difference = _difference(listing, split, holders)
        rows.append(Standing(listing, split, places.get(listing.name), swap, repeat_of.get(listing.name), difference))
    return sorted(rows, key=_place)


def _place(row: Standing) -> tuple[bool, float, float, str]:
    return row.listing.label.track != "plain", row.rank or math.inf, -row.swap.robust_score, row.listing.name


def standings(listings: Sequence[Listing], edition: str) -> dict[str, list[Standing]]:
    """Each split's entries, by track and then by rank. Each track is ranked apart."""
    of_edition = [listing for listing in listings if listing.edition == edition]
    by_split = {}
    for split in edition_data(edition).splits:
        entered = [listing for listing in of_edition if split in listing.robust]
        if entered:
            by_split[split] = _standings_on(split, entered)
    return by_split
