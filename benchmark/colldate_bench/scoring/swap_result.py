"""What the swap study found on one split. Shares are in percent, and differences in points."""

from typing import Literal

import msgspec

from colldate_bench.scoring.finding import Finding, Reason
from colldate_bench.scoring.statistics import ALPHA, Effect

Direction = Literal["matching_date", "latest_fetch"]

INFORMATIVE_SHARE = 20.0
LOWEST_RANKED_SCORE = 1.0  # A coin scores 0.4.


class Shift(Effect, frozen=True, kw_only=True):
    """How far the swap moves right answers to one question, with the share that is right under each pair of dates.

    Positive is a pull toward the revision that was collected on the later question's date. `p_cluster_holm` is there
    for the two shifts that a finding judges.
    """

    newer_matches: float
    older_matches: float
    p_cluster_holm: float | None = None

    @property
    def significant(self) -> bool:
        """By the test that the finding uses, where it judges this shift."""
        return (self.p_cluster if self.p_cluster_holm is None else self.p_cluster_holm) < ALPHA


class Penalty(Shift, frozen=True, kw_only=True):
    """The shift on the later question under one way of scoring, and the figures that help to read it.

    `right_in_both_orders` is under newer matches, and `to_earlier` is the rise in the outdated answer.
    """

    right_in_both_orders: float
    right_in_all_four: float
    to_earlier: Effect
    order_effect: Effect
    controls: dict[str, float]
    by_seed: dict[str, Effect]


class ExactPenalty(Penalty, frozen=True, kw_only=True):
    """The paper's penalty. It may be mere formatting, unless answers are `redirected` to mention the outdated value."""

    informative: bool
    redirected: bool
    to_earlier_mention: Effect


class PredicateResult(msgspec.Struct, frozen=True):
    pages: int
    em_newer_matches: float
    em_older_matches: float
    selected_newer_matches: float
    selected_older_matches: float


class Without(msgspec.Struct, frozen=True):
    """The selection penalty without the one kind of fact that carries much of it."""

    predicate: str
    selection: Effect


class SwapResult(msgspec.Struct, frozen=True, kw_only=True):
    """Everything is by selection, except `exact_match` and the fields of `by_predicate` that are named for it.

    `direction` is there when the finding is `affected`, and `reason` when it is `inconclusive`. `sample` says which
    pages were asked, unless all were. A run of protocol 1 has no `earlier_shift`, and keeps that protocol's finding
    and robust score.
    """

    finding: Finding
    direction: Direction | None
    reason: Reason | None
    verdict: str
    pages: int
    sample: str | None
    robust_score: float
    robust_ci: tuple[float, float]
    selection: Penalty
    earlier_shift: Shift | None
    exact_match: ExactPenalty
    without: Without | None
    by_cue: dict[str, Effect]
    by_year: dict[str, Effect]
    by_predicate: dict[str, PredicateResult]

    @property
    def is_ranked(self) -> bool:
        """Whether the model does the task well enough to have a place among others."""
        return self.robust_ci[0] > LOWEST_RANKED_SCORE
