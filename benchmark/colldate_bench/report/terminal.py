"""What a run says in the terminal: the findings, a short table, and one example, all within 80 columns."""

import math
import textwrap

from colldate_bench.report import run_tables
from colldate_bench.report.table import Table, interval, p_value
from colldate_bench.report.wording import PROTOCOL_1_SCORE
from colldate_bench.runs.folder import Run
from colldate_bench.scoring.fix import FixResult
from colldate_bench.scoring.flips import Flip, example_flip
from colldate_bench.scoring.results import ContrastResult, Results
from colldate_bench.scoring.scores import page_of, score_run
from colldate_bench.studies.builtin import NEWER, OLDER
from colldate_builder.item import Item
from colldate_builder.support.terminal import console, print_table
from colldate_builder.support.text import one_line

_WIDTH = 80
_LONGEST_REPLY = 100
_SPLITS_A_TABLE = 2
_LEGEND = {
    "Newer, Older": (
        "Percent of replies that give the right answer, in any wording, when that revision's collection date "
        "is the question's date. The other revision gets the next day."
    ),
    "Penalty": "Newer minus Older, with its 95% interval. Positive is worse.",
    "Exact": "The penalty by exact match, as the paper scores it.",
    "Robust": "Percent of pages right on both questions, under both pairs of dates and in both orders.",
}


def say(text: str, lead: str = "") -> None:
    """A paragraph. Its later lines are indented under its first, past `lead`."""
    width = min(_WIDTH, console().width)
    indent = " " * len(lead)
    print(textwrap.fill(one_line(text), width, initial_indent=lead, subsequent_indent=indent, break_on_hyphens=False))


def show(table: Table) -> None:
    print_table(table.title, table.header, table.rows, table.text_columns)
    for note in table.notes:
        say(note)
    if table.notes:
        print()


def _subject(results: Results) -> str:
    return f"{results.model} ({results.mode}), edition {results.dataset.edition}"


def _show_short_table(results: Results) -> None:
    rows = []
    for split, swap in results.swap_penalty.items():
        levels = [f"{swap.selection.newer_matches:.1f}", f"{swap.selection.older_matches:.1f}"]
        penalties = [interval(swap.selection), f"{swap.exact_match.estimate:+z.1f}"]
        rows.append([split, *levels, *penalties, f"{swap.robust_score:.1f}"])
    say(_subject(results))
    print_table("", ["Split", "Newer", "Older", "Penalty", "Exact", "Robust"], rows, widest=_WIDTH)
    legend = _LEGEND | {"Robust": PROTOCOL_1_SCORE} if results.protocol == 1 else _LEGEND
    for term, meaning in legend.items():
        say(meaning, f"  {term:14}")
    print()


def _show_question(item: Item) -> None:
    say(f"{item.question} (as of {item.later_date})", "  ")
    say(f"Right: {item.later_answer}. Outdated: {item.earlier_answer}.", "  ")


def _show_flip(flip: Flip) -> None:
    say("One page, asked twice with only the two collection dates swapped:")
    _show_question(flip.item)
    for revision, reply in (("Newer", flip.newer_matches), ("Older", flip.older_matches)):
        say(one_line(reply, _LONGEST_REPLY) or "(empty)", f"  {revision} revision collected that day: ")
    print()


def _show_swap(run: Run, results: Results, full: bool) -> None:
    for split, swap in results.swap_penalty.items():
        say(f"{split}. {swap.verdict}")
        print()
    _show_short_table(results)
    if example := example_flip(run):
        _show_flip(example)
    if full:
        splits = list(results.swap_penalty)
        for start in range(0, len(splits), _SPLITS_A_TABLE):
            show(run_tables.swap_table(results, splits[start : start + _SPLITS_A_TABLE]))


def _likelihood_sentence(shift: ContrastResult) -> str:
    if shift.pages == 1:
        return f"One page shows no more than itself: its shift is {shift.estimate:+z.2f} nats. Raise --limit."
    low, high = (100 * math.expm1(min(end, 20)) for end in shift.ci)
    change = 100 * math.expm1(min(shift.estimate, 20))
    figures = f"95% interval {low:+z.0f}% to {high:+z.0f}%; {shift.estimate:+z.2f} nats; {shift.pages:,} pages"
    cause = "giving the outdated source the better collection date"
    odds = "the model's odds for the right answer over the outdated one"
    opening = "Moved" if shift.significant else "No clear shift"
    return f"{opening}: {cause} changes {odds} by {change:+z.0f}% ({figures})."


def _show_likelihood_example(run: Run) -> None:
    first = next(entry for entry in run.entries if entry.study == "likelihood")
    entries = [entry for entry in run.entries if page_of(entry) == page_of(first)]
    (page,) = score_run(run._replace(entries=entries))
    if not page.items:
        return
    # The right answer's share of the two answers' probability, from the margin averaged over both orders.
    newer, older = ((1 + math.tanh(page.level(arm, "margin") / 2)) / 2 for arm in (NEWER, OLDER))
    say("The first page, with the model's preference for the right answer of the two:")
    _show_question(page.items[0])
    say(f"Newer revision collected that day, older the next: {newer:.1%}", "  ")
    say(f"The same, with those two dates swapped: {older:.1%}", "  ")
    print()


def _show_likelihood(run: Run, results: Results) -> None:
    shifts = [each for each in results.contrasts if (each.study, each.name) == ("likelihood", "swap")]
    if not shifts:
        return
    for shift in shifts:
        say(f"{shift.split}. {_likelihood_sentence(shift)}")
        print()
    _show_likelihood_example(run)
    say(_subject(results))
    say("Measured: how likely the model finds each answer. A nat is a unit of log odds.")
    if not results.swap_penalty:
        say("Not measured: whether the answers that it writes change, which --study swap tells; nor any other model.")
    print()


def _show_contrasts(results: Results, full: bool) -> None:
    unsaid = [each for each in results.contrasts if full or each.study not in ("swap", "likelihood")]
    if not unsaid:
        return
    if not results.swap_penalty:
        say(_subject(results))
        print()
    if full:
        for table in run_tables.contrast_tables(results):
            show(table)
        return
    for table in run_tables.brief_contrast_tables(unsaid):
        say(table.title)
        print_table("", table.header, table.rows, widest=_WIDTH)
    say(run_tables.BRIEF_NOTE)
    print()


def show_results(run: Run, results: Results, full: bool = False) -> None:
    if results.swap_penalty:
        _show_swap(run, results, full)
    _show_likelihood(run, results)
    _show_contrasts(results, full)
    if results.repeats:
        say(f"Asked again, {results.repeats.changed} of {results.repeats.asked} replies changed.")


def show_fix(fix: FixResult, base: object, fixed: object) -> None:
    say(fix.verdict)
    print()
    rows = []
    for check in fix.checks:
        change = check.change
        figure = check.figure if check.study == "swap" else check.study
        levels = [f"{change.before:z.1f}", f"{change.after:z.1f}"]
        rows.append([check.split, figure, *levels, interval(change.difference), p_value(check.p_cluster_holm)])
    note = (
        f"The base is {base}, and the fixed run {fixed}. Figures are by selection, on the pages that both finished. "
        "A row named after a study is the percentage of pages right in all of its prompts. Brackets hold 95% "
        "intervals, and each p is corrected for the splits by Holm's method."
    )
    show(Table("fix", "What changed", ["Split", "Figure", "Base", "Fixed", "Change", "p"], rows, 2, notes=(note,)))
