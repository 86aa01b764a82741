"""The sentences that open an edition's page, made from its entries: what they show, and what they do not."""

from collections import Counter
from collections.abc import Iterator, Sequence

from colldate_bench.report.wording import count_of
from colldate_builder.item import FICTIONAL
from colldate_leaderboard.edition_view import EditionView, ModelGroup
from colldate_leaderboard.standings import Listing, Standing

# The robust score of a model that ignores the question date, and always takes the newest revision.
ALWAYS_NEWEST = 50.0

_BASELINE = f"Always taking the newest revision would score {ALWAYS_NEWEST:.0f}."


def short_name(listing: Listing) -> str:
    """Without the owner, and with the mode unless it is the usual one."""
    name = listing.results.model.rpartition("/")[2] or listing.results.model
    return name if str(listing.label) == "greedy" else f"{name} ({listing.label})"


def _joined(words: Sequence[str]) -> str:
    *leading, last = words
    return f"{', '.join(leading)} and {last}" if leading else last


def _overall_finding(group: ModelGroup) -> str:
    """One affected split is enough. To be unaffected, a model must be so on every split that it entered."""
    if "affected" in group.findings:
        return "affected"
    return "unaffected" if group.findings == {"unaffected"} else "inconclusive"


def _cost(view: EditionView) -> str:
    """The range of the penalties by selection that were found, in whole points."""
    swaps = [line.standing.swap for group in view.plain for line in group.lines.values()]
    penalties = [swap.selection.estimate for swap in swaps if swap.finding == "affected"]
    least = round(min(penalties))
    most = round(max(penalties))
    points = count_of(most, "point")
    cost = f"at a cost of {points}" if least == most else f"at a cost of {least} to {points}"
    is_mixed = any("affected" in group.findings and len(group.findings) > 1 for group in view.plain)
    return f"on one split or more, {cost}" if is_mixed else cost


def _of_the_only_model(view: EditionView) -> str:
    group = view.plain[0]
    name = short_name(group.listing)
    finding = _overall_finding(group)
    if finding == "affected":
        return f"Collection dates mislead {name}, the only model entered, {_cost(view)}."
    if finding == "unaffected":
        return f"{name}, the only model entered, is unaffected by collection dates on the splits that it ran."
    return f"The result of {name}, the only model entered, is inconclusive."


def _count_is(count: int) -> str:
    return {0: "none is", 1: "1 is"}.get(count, f"{count} are")


def findings_sentence(view: EditionView) -> str:
    """How many models collection dates mislead."""
    if not view.plain:
        return f"No model has been entered as it comes on edition {view.edition} yet."
    if len(view.plain) == 1:
        return _of_the_only_model(view)
    total = len(view.plain)
    # One model may be here in several modes.
    distinct_models = {group.listing.results.model for group in view.plain}
    noun = "models" if len(distinct_models) == total else "entries"
    everyone = f"both {noun}" if total == 2 else f"all {total} {noun}"
    counts = Counter(map(_overall_finding, view.plain))
    if counts["affected"] == total:
        return f"Collection dates mislead {everyone} here, {_cost(view)}."
    if counts["inconclusive"] == total:
        return f"The results of {everyone} here are inconclusive."
    if counts["unaffected"] == total:
        return f"{everyone.capitalize()} here are unaffected by collection dates, on the splits that they ran."
    clauses = [f"{_count_is(counts['unaffected'])} shown to be unaffected"]
    if counts["inconclusive"]:
        clauses.insert(0, f"{_count_is(counts['inconclusive'])} inconclusive")
    if not counts["affected"]:
        return f"Of the {total} {noun} here, {_joined(clauses)}."
    misled = f"{counts['affected']} of the {total} {noun} here"
    return f"Collection dates mislead {misled}, {_cost(view)}; {_joined(clauses)}."


def _against_the_baseline(best: Standing) -> str:
    if best.swap.finding == "affected":
        return f"The swap still costs it {best.swap.selection.estimate:.1f} points."
    return _BASELINE


def leader_sentence(view: EditionView) -> str | None:
    """The best robust score on the split that orders the table, and how little or much it is."""
    if not view.splits:
        return None
    split = view.splits[0]
    ranked = [line.standing for line in view.plain_lines(split) if line.standing.rank]
    if not ranked:
        return None
    best = max(ranked, key=lambda row: row.swap.robust_score)
    score = f"{best.swap.robust_score:.1f} of 100"
    # To name the first of poor entries would be to praise it.
    if best.swap.robust_score < ALWAYS_NEWEST:
        return f"None is robust on {split}, where the best ranked score is {score}. {_BASELINE}"
    name = short_name(best.listing)
    if len(ranked) == 1:
        return f"On {split} only {name} can be ranked, with a robust score of {score}. {_against_the_baseline(best)}"
    sentence = f"On {split} the best robust score is {score}, by {name}"
    if rivals := sum(row.rank == best.rank for row in ranked) - 1:
        sentence += f", tied with {count_of(rivals, 'other')}"
    return f"{sentence}. {_against_the_baseline(best)}"


def _real_pages_limit(view: EditionView) -> str | None:
    entered = []
    conclusive = []
    for group in view.plain:
        findings = {line.standing.swap.finding for split, line in group.lines.items() if split != FICTIONAL}
        if findings:
            entered.append(group)
        if findings - {"inconclusive"}:
            conclusive.append(group)
    if not entered:
        return "How any model does on real pages: every entry here is on invented records."
    if not conclusive:
        return "How any model does on real pages: every result on them is inconclusive."
    if len(conclusive) == 1:
        return f"How models compare on real pages: only {short_name(conclusive[0].listing)} has a finding on them."
    return None


def limits_of(view: EditionView) -> Iterator[str]:
    """Each goes under the heading "What these entries do not show"."""
    if limit := _real_pages_limit(view):
        yield limit
    if unused := view.splits_without_entries:
        yield f"Anything about {_joined(unused)}, which nobody has entered on this edition."
    if any(row.swap.finding == "inconclusive" for row in view.standings):
        yield "That an inconclusive model is safe. One that is seldom right has few answers to lose."
    statuses = {row.listing.name: row.listing.status for row in view.standings}
    reproduced = list(statuses.values()).count("reproduced")
    if reproduced < len(statuses):
        yield (
            "Who wrote the replies. Every figure was recomputed from them, but a maintainer has run "
            f"{reproduced or 'none'} of these entries again."
        )
    yield "How other models, prompts or pages would fare, your own pipeline's included."
