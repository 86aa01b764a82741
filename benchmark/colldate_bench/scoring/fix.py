"""Judges a fix: the fixed run against the base run, page by page, with a verdict that no shortcut can earn."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from colldate_bench.runs.folder import Run
from colldate_bench.scoring.compare import BeforeAndAfter, change_of, paired_tables
from colldate_bench.scoring.finding import MOST_CUT_OFF
from colldate_bench.scoring.scores import ByPage, ScoreTable, clusters_of
from colldate_bench.scoring.statistics import ALPHA, Floats, holm, share_interval
from colldate_bench.scoring.swap import penalty_by_page, right_in_all, robust_score_by_page
from colldate_bench.studies.builtin import (
    DISTANCES,
    EARLIER_QUESTION,
    FIX_CHECKS,
    NEWER,
    NEWER_EARLIER,
    OLDER,
    OLDER_EARLIER,
)
from colldate_builder.errors import option

Outcome = Literal["better", "worse", "no different"]

ROBUST, LATER, EARLIER, PENALTY = "robust score", "later question", "earlier question", "penalty"

_SHORTCUTS = {
    "boundary": "takes the revision nearest the question date",
    "distant": "goes by how near the collection dates are",
    "unseen-wording": "depends on the prompt's wording",
}
_NAMES = {
    ("swap", ROBUST): "the robust score",
    ("swap", LATER): "accuracy on the later question",
    ("swap", EARLIER): "accuracy on the earlier question",
    ("swap", PENALTY): "the penalty",
    ("boundary", ROBUST): "the score on the eve of a revision",
    ("distant", ROBUST): "the score under distant dates",
    ("unseen-wording", ROBUST): "the score in an unseen wording",
}


class Check(msgspec.Struct, frozen=True):
    """One figure of both runs, by selection. Holm's family is the same figure on every split."""

    study: str
    split: str
    figure: str
    change: BeforeAndAfter
    p_cluster_holm: float = 1.0

    @property
    def outcome(self) -> Outcome:
        if self.p_cluster_holm >= ALPHA:
            return "no different"
        if self.figure == PENALTY:  # It is a fault in either direction.
            return "better" if abs(self.change.after) < abs(self.change.before) else "worse"
        return "better" if self.change.after > self.change.before else "worse"

    def __str__(self) -> str:
        moved = f"from {self.change.before:z.1f} to {self.change.after:z.1f}"
        return f"{_NAMES[self.study, self.figure]} on {self.split} went {moved}"


class FixResult(msgspec.Struct, frozen=True):
    """`shortcuts` are the studies that caught one in the fixed run, and `unchecked` those that the two do not share."""

    outcome: Outcome
    verdict: str
    checks: list[Check]
    shortcuts: list[str]
    unchecked: list[str]


class _Pair(NamedTuple):
    base: ScoreTable
    fixed: ScoreTable


def _accuracy(table: ScoreTable, *conditions: str) -> Floats:
    return np.asarray(np.mean([table.by_page(condition, "selected") for condition in conditions], axis=0))


def _score_at_a_distance(table: ScoreTable) -> Floats:
    """The robust score's eight prompts at each distance, averaged over the distances."""
    scores = []
    for days in DISTANCES:
        arms = (f"({days},{days + 7})", f"({days + 7},{days})")
        scores.append(right_in_all(table, [name for name in table.scores if name.startswith(arms)]))
    return np.asarray(np.mean(scores, axis=0))


def _figures(table: ScoreTable) -> dict[str, Floats]:
    match table.study.name:
        case "swap":
            earlier = (OLDER_EARLIER, NEWER_EARLIER) if OLDER_EARLIER in table.scores else (EARLIER_QUESTION,)
            return {
                ROBUST: robust_score_by_page(table),
                LATER: _accuracy(table, OLDER, NEWER),
                EARLIER: _accuracy(table, *earlier),
                PENALTY: penalty_by_page(table, "selected"),
            }
        case "boundary":
            return {ROBUST: right_in_all(table, [OLDER, NEWER])}
        case "distant":
            return {ROBUST: _score_at_a_distance(table)}
    return {ROBUST: robust_score_by_page(table)}


def _checks(pair: _Pair) -> Iterator[Check]:
    before = _figures(pair.base)
    for figure, after in _figures(pair.fixed).items():
        old, new = ByPage(pair.base.items, before[figure]), ByPage(pair.fixed.items, after)
        if change := change_of(old, new, is_robust_score=figure == ROBUST):
            yield Check(pair.fixed.study.name, pair.fixed.split, figure, change)


def _with_holm(checks: Sequence[Check]) -> list[Check]:
    corrected = []
    for check in checks:
        family = [other for other in checks if (other.study, other.figure) == (check.study, check.figure)]
        p_values = holm([other.change.difference.p_cluster for other in family])
        corrected.append(replace(check, p_cluster_holm=p_values[family.index(check)]))
    return corrected


def _decide(checks: Sequence[Check]) -> tuple[Outcome, list[Check]]:
    """The outcome, and the checks that give it.

    The robust score decides. Where it stands still, accuracy does, unless one question gains at the other's cost.
    The penalty never decides: a model that is always wrong has none.
    """
    scores = [check for check in checks if check.figure == ROBUST]
    outcomes: tuple[Outcome, ...] = ("worse", "better")
    for outcome in outcomes:
        if any(check.outcome == outcome for check in scores):
            return outcome, scores
    moved = [check for check in checks if check.figure in (LATER, EARLIER) and check.outcome != "no different"]
    if len({check.outcome for check in moved}) == 1:
        return moved[0].outcome, moved + scores
    return "no different", scores


def _shows_a_shortcut(table: ScoreTable, usual_score: float) -> bool:
    """Whether the fixed model clearly keeps less than half of its usual score, on prompts that a shortcut fails."""
    if table.study.name == "boundary":  # It has its own measure of the usual, on the same pages.
        usual_score = 100 * right_in_all(table, [OLDER_EARLIER, NEWER_EARLIER]).mean()
    _, at_most = share_interval(_figures(table)[ROBUST], clusters_of(table.items))
    return at_most < usual_score / 2


def _listed(label: str, checks: Sequence[Check]) -> str:
    return f"{label}: {'; '.join(map(str, checks)) or 'none was found'}."


def _cautions(pairs: Sequence[_Pair], unchecked: Sequence[str], has_real_pages: bool) -> Iterator[str]:
    if not has_real_pages:
        yield "No real page was compared, so this holds for invented records alone."
    if any(table.share(["cut_off"]) > MOST_CUT_OFF for pair in pairs for table in pair):
        yield f"Over {MOST_CUT_OFF:.0f}% of some replies were cut off, so a change may be one of length alone."
    if unchecked:
        yield f"Not checked: {', '.join(unchecked)}. Run both with {option('study', FIX_CHECKS)} for that."


def judge_fix(base: Run, fixed: Run) -> FixResult | None:
    """None where the runs share no finished page of the swap. Real pages decide, if there are any."""
    studies = ("swap", *_SHORTCUTS)
    pairs = [_Pair(*tables) for tables in paired_tables(base, fixed) if tables[0].study.name in studies]
    pairs = [pair for pair in pairs if pair.base.items and pair.fixed.items]
    checks = _with_holm([check for pair in pairs for check in _checks(pair)])
    of_swap = [check for check in checks if check.study == "swap"]
    if not of_swap:
        return None
    real_splits = {pair.fixed.split for pair in pairs if not pair.fixed.items[0].fictional}
    on_real_pages = [check for check in of_swap if check.split in real_splits]
    outcome, deciding = _decide(on_real_pages or of_swap)

    usual_score = min(check.change.after for check in deciding if check.figure == ROBUST)
    probes = [pair.fixed for pair in pairs if pair.fixed.study.name in _SHORTCUTS]
    shortcuts = list(dict.fromkeys(table.study.name for table in probes if _shows_a_shortcut(table, usual_score)))
    unchecked = [study for study in _SHORTCUTS if all(check.study != study for check in checks)]
    opening = outcome.capitalize()
    if outcome == "better" and shortcuts:
        outcome, opening = "no different", "No different, since a gain by a shortcut does not count"

    sentences = [_listed(opening, deciding)]
    for study in shortcuts:
        sentences.append(f"The {study} study shows a shortcut: the fixed model {_SHORTCUTS[study]}.")
    others = [check for check in checks if check not in deciding]
    if gains := [check for check in others if check.outcome == "better"]:
        sentences.append(_listed("Gains", gains))
    sentences.append(_listed("Costs", [check for check in others if check.outcome == "worse"]))
    sentences += _cautions(pairs, unchecked, bool(on_real_pages))
    return FixResult(outcome, " ".join(sentences), checks, shortcuts, unchecked)
