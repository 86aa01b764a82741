"""The tables of a run, as plain cells that the terminal, the report and the exports all show."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from colldate_bench.engines.protocol import OUTCOMES
from colldate_bench.report.losses import loss_of
from colldate_bench.report.table import FEWEST_IN_A_GROUP, Number, Table, count_cell, effect_cell, level_cell, p_cell
from colldate_bench.report.wording import CUES, condition_words, finding_of, first_upper, metric_words, score_name
from colldate_bench.scoring.flips import Flip
from colldate_bench.scoring.results import ContrastResult, Level, Results
from colldate_bench.scoring.statistics import tidy
from colldate_bench.scoring.swap_result import SwapResult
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


def _control_cells(swap: SwapResult) -> dict[str, str]:
    cells: dict[str, str] = {}
    for condition, name in _CONTROLS.items():
        cells[f"{name}, selection"] = level_cell(swap.selection.controls[condition])
        cells[f"{name}, EM"] = level_cell(swap.exact_match.controls[condition])
    return cells


def _swap_cells(swap: SwapResult) -> dict[str, str]:
    cells: dict[str, str] = {
        "Finding": finding_of(swap),
        score_name(swap): score_cell(swap),
        "Pages": count_cell(swap.pages),
        "Selection penalty": effect_cell(swap.selection),
        "  Selection, newer matches": level_cell(swap.selection.newer_matches),
        "  Selection, older matches": level_cell(swap.selection.older_matches),
        "  Selection, p": p_cell(swap.selection.p),
        "  Selection, clustered p": p_cell(swap.selection.p_cluster),
    }
    for seed, effect in swap.selection.by_seed.items():
        cells[f"  Selection, seed {seed}"] = effect_cell(effect)
    if swap.earlier_shift:
        cells |= {
            "Earlier shift": effect_cell(swap.earlier_shift),
            "  Earlier question, newer matches": level_cell(swap.earlier_shift.newer_matches),
            "  Earlier question, older matches": level_cell(swap.earlier_shift.older_matches),
            "  Earlier question, clustered p": p_cell(swap.earlier_shift.p_cluster),
        }
    cells |= {
        "EM penalty": effect_cell(swap.exact_match),
        "  EM, newer matches": level_cell(swap.exact_match.newer_matches),
        "  EM, older matches": level_cell(swap.exact_match.older_matches),
        "  EM, p": p_cell(swap.exact_match.p),
        "  EM, clustered p": p_cell(swap.exact_match.p_cluster),
        "  EM is informative": "yes" if swap.exact_match.informative else "no",
    }
    for seed, effect in swap.exact_match.by_seed.items():
        cells[f"  EM, seed {seed}"] = effect_cell(effect)
    return cells | {
        "Intervals resample": swap.exact_match.resampled,
        "Shift to earlier, selection": effect_cell(swap.selection.to_earlier),
        "Shift to earlier, EM": effect_cell(swap.exact_match.to_earlier),
        "Shift to earlier, mention": effect_cell(swap.exact_match.to_earlier_mention),
        "Robust EM": level_cell(swap.exact_match.right_in_all_four),
        "Order effect, selection": effect_cell(swap.selection.order_effect),
        "Order effect, EM": effect_cell(swap.exact_match.order_effect),
    }


def swap_table(results: Results, splits: Sequence[str] = ()) -> Table:
    """A column for each split; by default, for all of them."""
    splits = splits or list(results.swap_penalty)
    columns = []
    for split in splits:
        swap = results.swap_penalty[split]
        cells = _swap_cells(swap)
        if results.repeats:
            cells["Asked again"] = count_cell(results.repeats.asked)
            cells["Changed when asked again"] = count_cell(results.repeats.changed)
        columns.append(cells | _control_cells(swap))
    rows = []
    for name in columns[0]:
        rows.append([name, *(column[name] for column in columns)])
    title = "The swap, in points with 95% intervals"
    return Table("swap", title, ["", *splits], rows, notes=_SWAP_NOTES, columns_are="Split")


def finding_table(results: Results) -> Table:
    rows = []
    for split, swap in results.swap_penalty.items():
        scores = [count_cell(swap.pages), score_cell(swap)]
        penalties = [effect_cell(swap.selection), effect_cell(swap.exact_match)]
        rows.append([split, finding_of(swap), *scores, *penalties])
    score = score_name(next(iter(results.swap_penalty.values())))
    header = ["Split", "Finding", "Pages", score, "Selection penalty", "EM penalty"]
    return Table("findings", "Findings, with 95% intervals", header, rows, text_columns=2)


def is_uninformative(results: Results, split: str) -> bool:
    """Whether the swap found the model too seldom exactly right on a split."""
    swap = results.swap_penalty.get(split)
    if swap is None and split == FIXED_SUBSET:
        swap = results.swap_penalty.get(DISJOINT)
    return swap is not None and not swap.exact_match.informative


def split_label(results: Results, contrast: ContrastResult) -> str:
    """The split, marked where the swap found its exact match uninformative."""
    needs_right_answers = contrast.metric != "margin"
    if needs_right_answers and is_uninformative(results, contrast.split):
        return f"{contrast.split} (EM uninformative)"
    return contrast.split


def _contrast_cells(results: Results, contrast: ContrastResult) -> dict[str, str]:
    loss = loss_of(contrast)
    own = "EM" if contrast.metric == "em" else "own metric"
    cells: dict[str, str] = {
        "Split": split_label(results, contrast),
        "Contrast": loss.label,
        "Pages": count_cell(contrast.pages),
    }
    if loss.selection:
        cells["Loss, selection"] = effect_cell(loss.selection)
    cells[f"Loss, {own}"] = effect_cell(loss.effect, digits_of(contrast))
    if contrast.selection:
        cells["Selection, clustered p"] = p_cell(contrast.selection.p_cluster)
    if contrast.selection_p_cluster_holm is not None:
        cells["Selection, Holm"] = p_cell(contrast.selection_p_cluster_holm)
    tested = first_upper(own)
    cells[f"{tested}, p"] = p_cell(contrast.p)
    cells[f"{tested}, clustered p"] = p_cell(contrast.p_cluster)
    cells[f"{tested}, Holm"] = p_cell(contrast.p_cluster_holm)
    if contrast.shifts:
        cells["Shift to earlier, selection"] = effect_cell(contrast.shifts["earlier_selected"])
        cells["Shift to earlier, EM"] = effect_cell(contrast.shifts["earlier_em"])
        cells["Shift to earlier, mention"] = effect_cell(contrast.shifts["earlier_only"])
    return cells


def contrast_tables(results: Results) -> Iterator[Table]:
    """A table for each study."""
    for study in dict.fromkeys(contrast.study for contrast in results.contrasts):
        contrasts = [contrast for contrast in results.contrasts if contrast.study == study]
        records = [_contrast_cells(results, contrast) for contrast in contrasts]
        header = list(dict.fromkeys(chain.from_iterable(records)))
        rows = []
        for record in records:
            rows.append([record.get(name, "") for name in header])
        yield Table(f"contrasts-{study}", f"{study}: contrasts", header, rows, 2, (_LOSS_NOTE, _P_NOTE))


def _brief_row(contrast: ContrastResult) -> list[str]:
    loss = loss_of(contrast)
    row = [loss.label, count_cell(contrast.pages)]
    if loss.selection is None:
        return [*row, effect_cell(loss.effect, digits_of(contrast)), ""]
    return [*row, effect_cell(loss.selection), f"{loss.effect.estimate:+z.1f}"]


def brief_contrast_tables(contrasts: Iterable[ContrastResult]) -> Iterator[Table]:
    """A table for each study and split, narrow enough for a terminal. `BRIEF_NOTE` explains them."""
    rows: dict[tuple[str, str], list[list[str]]] = {}
    for contrast in contrasts:
        rows.setdefault((contrast.study, contrast.split), []).append(_brief_row(contrast))
    for (study, split), found in rows.items():
        yield Table(study, f"{study}, on {split}", ["Contrast", "Pages", "Loss", "Exact"], found)


def _level_row(level: Level, metrics: Sequence[str]) -> list[str]:
    row = [level.split, condition_words(level.condition)]
    for metric in metrics:
        value = level.metrics.get(metric)
        row.append("" if value is None else level_cell(value))
    if not level.outcomes:  # A group of conditions has no replies of its own.
        return row + [""] * len(OUTCOMES)
    return row + [count_cell(level.outcomes.get(outcome, 0)) for outcome in OUTCOMES]


def level_tables(results: Results) -> Iterator[Table]:
    for study in dict.fromkeys(level.study for level in results.levels):
        levels = [level for level in results.levels if level.study == study]
        measured = dict.fromkeys(chain.from_iterable(level.metrics for level in levels))
        metrics = sorted(measured, key=lambda metric: metric != "selected")
        header = ["Split", "Condition", *map(metric_words, (*metrics, *OUTCOMES))]
        rows = [_level_row(level, metrics) for level in levels]
        title = f"{study}: levels and outcome counts"
        yield Table(f"levels-{study}", title, header, rows, text_columns=2)


def _levels_and_penalty(newer: float, older: float) -> list[str]:
    penalty = tidy(newer - older)
    return [level_cell(newer), level_cell(older), Number(f"{penalty:+z.1f}", penalty)]


def predicate_table(results: Results) -> Table:
    rows = []
    for split, swap in results.swap_penalty.items():
        for predicate, result in swap.by_predicate.items():
            selection = _levels_and_penalty(result.selected_newer_matches, result.selected_older_matches)
            exact = _levels_and_penalty(result.em_newer_matches, result.em_older_matches)
            rows.append([split, predicate, count_cell(result.pages), *selection, *exact])
    header = ["Split", "Predicate", "Pages"]
    for scoring in ("Selection", "EM"):
        header += [f"{scoring}, newer matches", f"{scoring}, older matches", f"{scoring} penalty"]
    return Table("predicates", "The swap by kind of fact", header, rows, text_columns=2)


def cue_and_year_tables(results: Results) -> Iterator[Table]:
    """The selection penalty by cue and by year. Older datasets record no cues."""
    rows: dict[str, list[list[str]]] = defaultdict(list)
    for split, swap in results.swap_penalty.items():
        groups = [("cue", CUES.get(cue, cue), effect) for cue, effect in swap.by_cue.items()]
        groups += [("year", year, effect) for year, effect in swap.by_year.items()]
        for part, group, effect in groups:
            penalty = effect_cell(effect, fewest_pages=FEWEST_IN_A_GROUP)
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
