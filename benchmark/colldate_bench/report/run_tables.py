"""The tables of a run, as plain cells that the terminal, the report and the exports all show."""

from collections.abc import Iterator, Sequence

from colldate_bench.engines.protocol import OUTCOMES
from colldate_bench.report.table import Table, interval, p_value
from colldate_bench.scoring.flips import Flip
from colldate_bench.scoring.results import ContrastResult, Results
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
    columns = {split: _swap_column(results.swap_penalty[split]) for split in splits or results.swap_penalty}
    rows = [[name, *(column[name] for column in columns.values())] for name in next(iter(columns.values()))]
    if repeats := results.repeats:
        rows.append(["Changed when asked again", *[f"{repeats.changed} of {repeats.asked}"] * len(columns)])
    return Table("swap", "The swap, in points with 95% intervals", ["", *columns], rows)


def contrast_tables(results: Results) -> Iterator[Table]:
    for study in dict.fromkeys(contrast.study for contrast in results.contrasts):
        rows = [
            [
                split_label(results, c),
                c.name + (" (nats)" if c.metric == "margin" else ""),
                str(c.pages),
                interval(c, digits_of(c)),
                *(interval(c.shifts[name]) if c.shifts else "" for name in ("earlier_em", "earlier_only")),
                *map(p_value, (c.p, c.p_cluster, c.p_cluster_holm)),
            ]
            for c in results.contrasts
            if c.study == study
        ]
        header = ["Split", "Contrast", "Pages", "Effect", "Earlier EM", "Earlier only", "p", "p cluster", "Holm"]
        yield Table(f"contrasts-{study}", f"{study}: contrasts", header, rows, 2)


def split_label(results: Results, contrast: ContrastResult) -> str:
    """The split, marked where the swap found it uninformative. A likelihood needs no right answers."""
    swaps = results.swap_penalty
    swap = swaps.get(contrast.split) or (swaps.get(DISJOINT) if contrast.split == FIXED_SUBSET else None)
    marked = swap is not None and not swap.informative and contrast.metric != "margin"
    return f"{contrast.split} (uninformative)" if marked else contrast.split


def level_tables(results: Results) -> Iterator[Table]:
    for study in dict.fromkeys(level.study for level in results.levels):
        levels = [level for level in results.levels if level.study == study]
        metrics = list(dict.fromkeys(metric for level in levels for metric in level.metrics))
        rows = [
            [
                level.split,
                level.condition,
                *(f"{level.metrics[metric]:.1f}" if metric in level.metrics else "" for metric in metrics),
                *(str(level.outcomes.get(outcome, 0)) if level.outcomes else "" for outcome in OUTCOMES),
            ]
            for level in levels
        ]
        header = ["Split", "Condition", *(name.replace("_", " ").replace("em", "EM") for name in (*metrics, *OUTCOMES))]
        yield Table(f"levels-{study}", f"{study}: levels and outcome counts", header, rows, 2)


def predicate_table(results: Results) -> Table:
    rows = [
        [
            split,
            name,
            str(r.pages),
            f"{r.em_newer_matches:.1f}",
            f"{r.em_older_matches:.1f}",
            f"{r.em_newer_matches - r.em_older_matches:+z.1f}",
        ]
        for split, swap in results.swap_penalty.items()
        for name, r in swap.by_predicate.items()
    ]
    header = ["Split", "Predicate", "Pages", "EM, newer matches", "EM, older matches", "Penalty"]
    return Table("predicates", "The swap by predicate", header, rows, 2)


def flip_table(flips: Sequence[Flip]) -> Table:
    rows = [
        [f.split, f.item.title, f.item.earlier_answer, f.item.later_answer, f.newer_matches, f.older_matches]
        for f in flips
    ]
    header = ["Split", "Page", "Earlier answer", "Later answer", "Reply, newer matches", "Reply, older matches"]
    return Table("flips", "Pages whose answer flipped", header, rows, len(header))


def all_tables(results: Results, flips: Sequence[Flip]) -> list[Table]:
    swap = [swap_table(results), predicate_table(results), flip_table(flips)] if results.swap_penalty else []
    return [*swap, *contrast_tables(results), *level_tables(results)]
