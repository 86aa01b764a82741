"""The sentences that open an edition's page. Each figure in them stands in the table below, as it is."""

from collections import Counter
from collections.abc import Iterator, Sequence

from colldate_bench.report.wording import PASS_MARK
from colldate_bench.scoring.finding import Finding
from colldate_bench.scoring.grouping import grouped
from colldate_builder.item import FICTIONAL
from colldate_builder.support.text import count_of
from colldate_leaderboard.standings import Board, Standing

_Model = tuple[str, str]


def _joined(words: Sequence[str]) -> str:
    *leading, last = words
    return f"{', '.join(leading)} and {last}" if leading else last


def _with_interval(value: float, ci: tuple[float, float], unit: str = "") -> str:
    return f"{value:z.1f}{unit} (95% interval {ci[0]:z.1f} to {ci[1]:z.1f})"


def _model_of(row: Standing) -> _Model:
    """One model counts once for each mode in which it ran."""
    return row.listing.results.model.casefold(), row.listing.label.mode


def _findings(rows: Sequence[Standing]) -> dict[_Model, Finding]:
    """One affected split is enough. To be unaffected, a model must be so on every split that it entered."""
    worst_first: tuple[Finding, ...] = ("affected", "inconclusive", "unaffected")
    by_model = grouped(rows, _model_of)
    return {model: min((row.finding for row in own), key=worst_first.index) for model, own in by_model.items()}


def _passing(board: Board) -> list[Standing]:
    """In the order of the page. A model that is affected on one split passes on none."""
    findings = _findings(board.plain)
    passing = []
    for row in board.plain:
        is_sound = row.has_score and row.finding == "unaffected" and row.swap.robust_ci[0] > PASS_MARK
        if is_sound and findings[_model_of(row)] != "affected":
            passing.append(row)
    return passing


def answer(board: Board) -> str:
    """Which model can be trusted with dated documents."""
    if not board.plain:
        return f"No model has been entered as it comes on edition {board.edition} yet."
    passing = _passing(board)
    if not passing:
        return "No model here has shown that it can be trusted with dated documents."
    first = passing[0]
    others = len(set(map(_model_of, passing))) - 1
    name = first.listing.short_name
    who = f"{name} and {count_of(others, 'other')} pass" if others else f"Only {name} passes"
    score = _with_interval(first.swap.robust_score, first.swap.robust_ci)
    return f"{who} this test: on {first.split}, {name} is unaffected and has a robust score of {score}."


def tally(board: Board) -> str:
    """How many models collection dates move."""
    findings = _findings(board.plain)
    counts = Counter(findings.values())
    noun = "model" if len({model for model, _ in findings}) == len(findings) else "setup"
    clauses = []
    for finding in ("affected", "unaffected", "inconclusive"):
        if count := counts[finding]:
            clauses.append(f"{count} {'is' if count == 1 else 'are'} {finding}")
    if not clauses:
        return ""
    if counts["affected"]:
        clauses[0] += " by collection dates"
    sentence = f"Of {count_of(len(findings), noun)}, {_joined(clauses)}."
    if counts["unaffected"] and not _passing(board):
        sentence += f" To pass, an unaffected model also needs a robust score clearly above {PASS_MARK:.0f}."
    return sentence


def effect_words(row: Standing) -> str:
    penalty = row.swap.selection
    return (
        f"On {row.split}, swapping two dates takes {row.listing.short_name} from {penalty.newer_matches:.1f}% right "
        f"to {penalty.older_matches:.1f}%, a penalty of {_with_interval(penalty.estimate, penalty.ci, ' points')}"
    )


def largest_effect(board: Board) -> str:
    """On the first split that shows one. Splits differ in their pages, so they are not compared."""
    for section in board.sections:
        moved = [row for row in section.plain if row.finding == "affected" and row.swap.selection.significant]
        if moved:
            words = effect_words(max(moved, key=lambda row: abs(row.swap.selection.estimate)))
            return f"{words}." if len(moved) == 1 else f"{words}, the largest change on that split."
    return ""


def _real_pages_limit(board: Board) -> str | None:
    on_real_pages = [row for row in board.plain if row.split != FICTIONAL]
    conclusive = {row.listing.short_name for row in on_real_pages if row.finding != "inconclusive"}
    if not on_real_pages:
        return "How any model does on real pages: every entry here is on invented records."
    if not conclusive:
        return "How any model does on real pages: every result on them is inconclusive."
    if len(conclusive) == 1:
        return f"How models compare on real pages: only {conclusive.pop()} has a finding on them."
    return None


def limits_of(board: Board) -> Iterator[str]:
    """Each goes under the heading "What these entries do not show"."""
    if limit := _real_pages_limit(board):
        yield limit
    if unused := board.splits_without_entries:
        yield f"Anything about {_joined(unused)}, which nobody has entered on this edition."
    if any(row.finding == "inconclusive" for row in board.rows):
        yield "That an inconclusive model is safe. One that is seldom right has few answers to lose."
    statuses = {row.listing.name: row.listing.status for row in board.rows}
    reproduced = list(statuses.values()).count("reproduced")
    if reproduced < len(statuses):
        yield (
            "Who wrote the replies. Every figure was recomputed from them, but a maintainer has run "
            f"{reproduced or 'none'} of these entries again."
        )
    yield "How other models, prompts or pages would fare, your own pipeline's included."
