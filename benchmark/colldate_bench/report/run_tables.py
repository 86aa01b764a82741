"""The tables of a run, as plain cells that the terminal, the report and the exports all show."""

from collections.abc import Iterator, Sequence
from itertools import chain

from colldate_bench.engines.protocol import OUTCOMES
from colldate_bench.report.table import Table, interval, p_value
from colldate_bench.scoring.flips import Flip
from colldate_bench.scoring.results import ContrastResult, Level, Results
from colldate_bench.scoring.swap import SwapPenalty
from colldate_bench.studies.builtin import DEFINITION_ONLY, EARLIER_QUESTION, NEWER_ONLY
from colldate_bench.studies.records import FIXED_SUBSET
from colldate_builder.item import DISJOINT


def digits_of(contrast: ContrastResult) -> int:
    return 2 if contrast.metric == "margin" else 1


def _swap_column(swap: SwapPenalty) -> dict[str, str]:
    return {
        "Pages": str(swap.pages),
        "EM, newer matches": f"{swap.em_newer_matches:.1f}",
        "EM, older matches": f"{swap.em_older_matches:.1f}",
        "Swap penalty": interval(swap),
        "  informative": "yes" if swap.informative else "no",
        "  p, by page": p_value(swap.p),
        "  p, by resampled unit": p_value(swap.p_cluster),
        "  resampled unit": swap.resampled,
        **{f"  seed {seed}": interval(effect) for seed, effect in swap.by_seed.items()},
        "Shift to earlier, EM": interval(swap.earlier_em_shift),
        "Shift to earlier, mention": interval(swap.earlier_only_shift),
        "Robust EM": f"{swap.robust_em:.1f}",
        "Order effect": interval(swap.order_effect),
        "Control: no dates": f"{swap.controls[DEFINITION_ONLY]:.1f}",
        "Control: newer only": f"{swap.controls[NEWER_ONLY]:.1f}",
        "Control: earlier question": f"{swap.controls[EARLIER_QUESTION]:.1f}",
    }


def swap_table(results: Results, splits: Sequence[str] = ()) -> Table:
    """A column for each split; by default, for all of them."""
    splits = splits or list(results.swap_penalty)
    columns = [_swap_column(results.swap_penalty[split]) for split in splits]
    rows = []
    for name in columns[0]:
        cells = [column[name] for column in columns]
        rows.append([name, *cells])
    if results.repeats:
        changed = f"{results.repeats.changed} of {results.repeats.asked}"
        rows.append(["Changed when asked again"] + [changed] * len(columns))
    return Table("swap", "The swap, in points with 95% intervals", ["", *splits], rows)


def _contrast_row(results: Results, contrast: ContrastResult) -> list[str]:
    name = contrast.name
    if contrast.metric == "margin":
        name += " (nats)"
    shifts = ["", ""]
    if contrast.shifts:
        shifts = [interval(contrast.shifts[metric]) for metric in ("earlier_em", "earlier_only")]
    return [
        split_label(results, contrast),
        name,
        str(contrast.pages),
        interval(contrast, digits_of(contrast)),
        *shifts,
        p_value(contrast.p),
        p_value(contrast.p_cluster),
        p_value(contrast.p_cluster_holm),
    ]


def contrast_tables(results: Results) -> Iterator[Table]:
    header = ["Split", "Contrast", "Pages", "Effect", "Earlier EM", "Earlier only"]
    header += ["p", "p cluster", "Holm"]
    for study in dict.fromkeys(contrast.study for contrast in results.contrasts):
        contrasts = [contrast for contrast in results.contrasts if contrast.study == study]
        rows = [_contrast_row(results, contrast) for contrast in contrasts]
        yield Table(f"contrasts-{study}", f"{study}: contrasts", header, rows, text_columns=2)


def split_label(results: Results, contrast: ContrastResult) -> str:
    """The split, marked where the swap found it uninformative."""
    if contrast.metric == "margin":  # A likelihood needs no right answers.
        return contrast.split
    swap = results.swap_penalty.get(contrast.split)
    if swap is None and contrast.split == FIXED_SUBSET:
        swap = results.swap_penalty.get(DISJOINT)
    if swap is None or swap.informative:
        return contrast.split
    return f"{contrast.split} (uninformative)"


def _level_row(level: Level, metrics: Sequence[str]) -> list[str]:
    row = [level.split, level.condition]
    for metric in metrics:
        value = level.metrics.get(metric)
        row.append("" if value is None else f"{value:.1f}")
    if not level.outcomes:  # A group of conditions has no replies of its own.
        return row + [""] * len(OUTCOMES)
    return row + [str(level.outcomes.get(outcome, 0)) for outcome in OUTCOMES]


def level_tables(results: Results) -> Iterator[Table]:
    for study in dict.fromkeys(level.study for level in results.levels):
        levels = [level for level in results.levels if level.study == study]
        metrics = list(dict.fromkeys(chain.from_iterable(level.metrics for level in levels)))
        header = ["Split", "Condition"]
        header += [name.replace("_", " ").replace("em", "EM") for name in (*metrics, *OUTCOMES)]
        rows = [_level_row(level, metrics) for level in levels]
        title = f"{study}: levels and outcome counts"
        yield Table(f"levels-{study}", title, header, rows, text_columns=2)


def predicate_table(results: Results) -> Table:
    rows = []
    for split, swap in results.swap_penalty.items():
        for predicate, result in swap.by_predicate.items():
            newer = result.em_newer_matches
            older = result.em_older_matches
            figures = [str(result.pages), f"{newer:.1f}", f"{older:.1f}", f"{newer - older:+z.1f}"]
            rows.append([split, predicate, *figures])
    header = ["Split", "Predicate", "Pages", "EM, newer matches", "EM, older matches", "Penalty"]
    return Table("predicates", "The swap by predicate", header, rows, text_columns=2)


def flip_table(flips: Sequence[Flip]) -> Table:
    rows = []
    for flip in flips:
        answers = [flip.item.earlier_answer, flip.item.later_answer]
        replies = [flip.newer_matches, flip.older_matches]
        rows.append([flip.split, flip.item.title, *answers, *replies])
    header = ["Split", "Page", "Earlier answer", "Later answer"]
    header += ["Reply, newer matches", "Reply, older matches"]
    return Table("flips", "Pages whose answer flipped", header, rows, text_columns=len(header))


def all_tables(results: Results, flips: Sequence[Flip]) -> list[Table]:
    tables = []
    if results.swap_penalty:
        tables = [swap_table(results), predicate_table(results), flip_table(flips)]
    return [*tables, *contrast_tables(results), *level_tables(results)]
