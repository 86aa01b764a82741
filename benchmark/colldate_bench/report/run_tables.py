"""The tables of a run, as plain cells that the terminal, the report and the exports all show."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from colldate_bench.engines.protocol import OUTCOMES
from colldate_bench.report.losses import loss_of
from colldate_bench.report.table import (
    FEWEST_IN_A_GROUP,
    Number,
    Table,
    count_cell,
    interval,
    level_cell,
    p_value,
    signed_cell,
    table_of,
)
from colldate_bench.report.wording import CUES, condition_words, finding_of, first_upper, metric_words, score_name
from colldate_bench.scoring.flips import Flip
from colldate_bench.scoring.grouping import grouped
from colldate_bench.scoring.results import ContrastResult, Level, Results
from colldate_bench.scoring.statistics import tidy
from colldate_bench.scoring.swap_result import ExactPenalty, Penalty, SwapResult
from colldate_bench.studies.builtin import DEFINITION_ONLY, EARLIER_QUESTION, NEWER_ONLY
from colldate_bench.studies.records import FIXED_SUBSET
from colldate_builder.item import DISJOINT

_CONTROLS = {DEFINITION_ONLY: "No dates", NEWER_ONLY: "Newer only", EARLIER_QUESTION: "Earlier question"}

_P_NOTE = (
    "p is the chance of so large an effect if the dates played no part. It flips pages, as the "
    "paper does. Clustered p flips what the interval resamples: kinds of fact, or pages where "
    "there are under ten kinds or the records are invented."
)
_SWAP_NOTES = (
    _P_NOTE,
    "A shift to earlier is the rise in replies that give the outdated answer. Robust EM is the "
    "share of pages exactly right in all four swap prompts. The order effect is the score with "
    "the newer revision last, less the score with it first.",
    "The last rows are controls: no collection dates, the newer revision alone, and a question about the earlier date.",
)
_LOSS_NOTE = (
    "Losses are in points, with 95% intervals, and positive is worse: each is the negative of "
    "its contrast in results.json. Holm is the clustered p, corrected for the study's contrasts."
)
_GROUP_NOTE = f"Brackets hold 95% intervals. A group of under {FEWEST_IN_A_GROUP} pages is too small for one."
BRIEF_NOTE = (
    "A loss is in points of right answers, in any wording, unless its row names another measure. Positive is "
    "worse, and brackets hold 95% intervals. Exact is the loss by exact match. --full adds the tests."
)


def digits_of(contrast: ContrastResult) -> int:
    return 2 if contrast.metric == "margin" else 1


def score_cell(swap: SwapResult) -> Number:
    """The robust score, with its interval."""
    if swap.pages == 1:
        return level_cell(swap.robust_score)
    low, high = swap.robust_ci
    return Number(f"{swap.robust_score:.1f} [{low:.1f}, {high:.1f}]", swap.robust_score, swap.robust_ci)


def _penalty_cells(scoring: str, penalty: Penalty) -> dict[str, str]:
    cells: dict[str, str] = {
        f"{scoring} penalty": interval(penalty),
        f"  {scoring}, newer matches": level_cell(penalty.newer_matches),
        f"  {scoring}, older matches": level_cell(penalty.older_matches),
        f"  {scoring}, p": p_value(penalty.p),
        f"  {scoring}, clustered p": p_value(penalty.p_cluster),
    }
    if isinstance(penalty, ExactPenalty):
        cells["  EM is informative"] = "yes" if penalty.informative else "no"
    for seed, effect in penalty.by_seed.items():
        cells[f"  {scoring}, seed {seed}"] = interval(effect)
    return cells


def _swap_cells(results: Results, split: str) -> dict[str, str]:
    swap = results.swap_penalty[split]
    selection, exact = swap.selection, swap.exact_match
    cells: dict[str, str] = {
        "Split": split,
        "Finding": finding_of(swap),
        score_name(swap): score_cell(swap),
        "Pages": count_cell(swap.pages),
        **_penalty_cells("Selection", selection),
    }
    if earlier := swap.earlier_shift:
        cells |= {
            "Earlier shift": interval(earlier),
            "  Earlier question, newer matches": level_cell(earlier.newer_matches),
            "  Earlier question, older matches": level_cell(earlier.older_matches),
            "  Earlier question, clustered p": p_value(earlier.p_cluster),
        }
    cells |= {
        **_penalty_cells("EM", exact),
        "Intervals resample": exact.resampled,
        "Shift to earlier, selection": interval(selection.to_earlier),
        "Shift to earlier, EM": interval(exact.to_earlier),
        "Shift to earlier, mention": interval(exact.to_earlier_mention),
        "Robust EM": level_cell(exact.right_in_all_four),
        "Order effect, selection": interval(selection.order_effect),
        "Order effect, EM": interval(exact.order_effect),
    }
    if results.repeats:
        cells["Asked again"] = count_cell(results.repeats.asked)
        cells["Changed when asked again"] = count_cell(results.repeats.changed)
    for condition, name in _CONTROLS.items():
        cells[f"{name}, selection"] = level_cell(selection.controls[condition])
        cells[f"{name}, EM"] = level_cell(exact.controls[condition])
    return cells


def swap_table(results: Results, splits: Sequence[str] = ()) -> Table:
    """A column for each split; by default, for all of them."""
    records = [_swap_cells(results, split) for split in splits or results.swap_penalty]
    return table_of("swap", "The swap, in points with 95% intervals", records, notes=_SWAP_NOTES).transposed()


def finding_table(results: Results) -> Table:
    records: list[dict[str, str]] = [
        {
            "Split": split,
            "Finding": finding_of(swap),
            "Pages": count_cell(swap.pages),
            score_name(swap): score_cell(swap),
            "Selection penalty": interval(swap.selection),
            "EM penalty": interval(swap.exact_match),
        }
        for split, swap in results.swap_penalty.items()
    ]
    return table_of("findings", "Findings, with 95% intervals", records, text_columns=2)


def is_uninformative(results: Results, split: str, metric: str) -> bool:
    """Whether the swap found the model too seldom exactly right on a split. A margin needs no right answers."""
    swap = results.swap_penalty.get(split)
    if swap is None and split == FIXED_SUBSET:
        swap = results.swap_penalty.get(DISJOINT)
    return metric != "margin" and swap is not None and not swap.exact_match.informative


def _contrast_cells(results: Results, contrast: ContrastResult) -> dict[str, str]:
    loss = loss_of(contrast)
    own = "EM" if contrast.metric == "em" else "own metric"
    mark = " (EM uninformative)" if is_uninformative(results, contrast.split, contrast.metric) else ""
    cells: dict[str, str] = {
        "Split": contrast.split + mark,
        "Contrast": loss.label,
        "Pages": count_cell(contrast.pages),
    }
    if loss.selection:
        cells["Loss, selection"] = interval(loss.selection)
    cells[f"Loss, {own}"] = interval(loss.effect, digits_of(contrast))
    if contrast.selection:
        cells["Selection, clustered p"] = p_value(contrast.selection.p_cluster)
    if contrast.selection_p_cluster_holm is not None:
        cells["Selection, Holm"] = p_value(contrast.selection_p_cluster_holm)
    tested = first_upper(own)
    cells[f"{tested}, p"] = p_value(contrast.p)
    cells[f"{tested}, clustered p"] = p_value(contrast.p_cluster)
    cells[f"{tested}, Holm"] = p_value(contrast.p_cluster_holm)
    if contrast.shifts:
        cells["Shift to earlier, selection"] = interval(contrast.shifts["earlier_selected"])
        cells["Shift to earlier, EM"] = interval(contrast.shifts["earlier_em"])
        cells["Shift to earlier, mention"] = interval(contrast.shifts["earlier_only"])
    return cells


def contrast_tables(results: Results) -> Iterator[Table]:
    """A table for each study."""
    for study, contrasts in grouped(results.contrasts, lambda contrast: contrast.study).items():
        records = [_contrast_cells(results, contrast) for contrast in contrasts]
        yield table_of(f"contrasts-{study}", f"{study}: contrasts", records, 2, (_LOSS_NOTE, _P_NOTE))


def _brief_row(contrast: ContrastResult) -> list[str]:
    loss = loss_of(contrast)
    row = [loss.label, count_cell(contrast.pages)]
    if loss.selection is None:
        return [*row, interval(loss.effect, digits_of(contrast)), ""]
    return [*row, interval(loss.selection), f"{loss.effect.estimate:+z.1f}"]


def brief_contrast_tables(contrasts: Iterable[ContrastResult]) -> Iterator[Table]:
    """A table for each study and split, narrow enough for a terminal. `BRIEF_NOTE` explains them."""
    for (study, split), found in grouped(contrasts, lambda contrast: (contrast.study, contrast.split)).items():
        rows = [_brief_row(contrast) for contrast in found]
        yield Table(study, f"{study}, on {split}", ["Contrast", "Pages", "Loss", "Exact"], rows)


def _level_row(level: Level, metrics: Sequence[str]) -> list[str]:
    row = [level.split, condition_words(level.condition)]
    for metric in metrics:
        value = level.metrics.get(metric)
        row.append("" if value is None else level_cell(value))
    if not level.outcomes:  # A group of conditions has no replies of its own.
        return row + [""] * len(OUTCOMES)
    return row + [count_cell(level.outcomes.get(outcome, 0)) for outcome in OUTCOMES]


def level_tables(results: Results) -> Iterator[Table]:
    for study, levels in grouped(results.levels, lambda level: level.study).items():
        measured = dict.fromkeys(chain.from_iterable(level.metrics for level in levels))
        metrics = sorted(measured, key=lambda metric: metric != "selected")
        header = ["Split", "Condition", *map(metric_words, (*metrics, *OUTCOMES))]
        rows = [_level_row(level, metrics) for level in levels]
        title = f"{study}: levels and outcome counts"
        yield Table(f"levels-{study}", title, header, rows, text_columns=2)


def _levels_and_penalty(scoring: str, newer: float, older: float) -> dict[str, str]:
    return {
        f"{scoring}, newer matches": level_cell(newer),
        f"{scoring}, older matches": level_cell(older),
        f"{scoring} penalty": signed_cell(tidy(newer - older)),
    }


def predicate_table(results: Results) -> Table:
    records = []
    for split, swap in results.swap_penalty.items():
        for predicate, result in swap.by_predicate.items():
            cells = {"Split": split, "Predicate": predicate, "Pages": count_cell(result.pages)}
            cells |= _levels_and_penalty("Selection", result.selected_newer_matches, result.selected_older_matches)
            cells |= _levels_and_penalty("EM", result.em_newer_matches, result.em_older_matches)
            records.append(cells)
    return table_of("predicates", "The swap by kind of fact", records, text_columns=2)


def cue_and_year_tables(results: Results) -> Iterator[Table]:
    """The selection penalty by cue and by year. Older datasets record no cues."""
    rows: dict[str, list[list[str]]] = defaultdict(list)
    for split, swap in results.swap_penalty.items():
        groups = [("cue", CUES.get(cue, cue), effect) for cue, effect in swap.by_cue.items()]
        groups += [("year", year, effect) for year, effect in swap.by_year.items()]
        for part, group, effect in groups:
            penalty = interval(effect, fewest_pages=FEWEST_IN_A_GROUP)
            rows[part].append([split, group, count_cell(effect.pages), penalty])
    for part, found in rows.items():
        header = ["Split", part.capitalize(), "Pages", "Selection penalty"]
        yield Table(f"{part}s", f"The swap by {part}", header, found, text_columns=2, notes=(_GROUP_NOTE,))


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
    """Every table, for export. Each of an unfinished run says so."""
    tables = []
    if results.swap_penalty:
        tables += [finding_table(results), swap_table(results), predicate_table(results)]
        tables += [*cue_and_year_tables(results), flip_table(flips)]
    tables += [*contrast_tables(results), *level_tables(results)]
    if results.complete:
        return tables
    warning = "Incomplete run: only its finished pages are counted."
    return [table._replace(warning=warning) for table in tables]
