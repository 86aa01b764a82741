"""The paper's tables of results, under its numbers."""

from itertools import product

from colldate_bench.report.paper import views
from colldate_bench.report.paper.table_specs import Measure, PaperTable, change, level, pages
from colldate_bench.report.wording import condition_words, first_upper
from colldate_bench.studies.builtin import (
    CLOSED_BOOK,
    DEFINITION_ONLY,
    DISTANCES,
    NEWER,
    NEWER_ONLY,
    OLDER,
    STUDIES,
)
from colldate_bench.studies.records import Metric, Study
from colldate_builder.item import DISJOINT, ENGLISH, FICTIONAL, PAIRED

_QUESTIONS = ("earlier question", "later question")
_ROLES = ("collection", "administrative", "publication", "last modified")
VARIANTS = [name for name in STUDIES["prompts"].contrasts if " minus " not in name]
_BOTH_ANSWERS: tuple[Metric, ...] = ("em", "earlier_em")
_PAIRED_LEVELS = "Levels are percentages; in exact match, later answer / earlier answer."
_MARGIN = "A margin is log P(later answer) minus log P(earlier answer), in nats, with a nominal 95% interval."
_OWN_DATASET = "--dataset YOUR_DATASET --out NEW_FOLDER"

_LATER = change("Later answer", "swap")
_EARLIER = change("Earlier answer", "swap", "earlier_em")
_SWAP_ARMS = (level("Newer matches", NEWER), level("Older matches", OLDER))


def _both_levels(conditions: dict[str, str]) -> list[Measure]:
    measures = []
    for column, condition in conditions.items():
        measures += [level(column, condition, metric) for metric in _BOTH_ANSWERS]
    return measures


def _every_level(study: str) -> list[Measure]:
    conditions = STUDIES[study].conditions
    return [level(first_upper(condition_words(name)), name) for name in conditions]


def _on_each_question(contrast: str, row: str = "") -> list[Measure]:
    return [change(first_upper(asked), f"{contrast}, {asked}", row=row) for asked in _QUESTIONS]


def _prompt_swaps() -> list[Measure]:
    measures = []
    for variant in VARIANTS:
        column = first_upper(variant)
        measures += [change(column, variant), change(column, variant, "earlier_em", interval=False)]
    return measures


def _roles() -> list[Measure]:
    measures = []
    for display, asked, role in product(("plain", "raw"), _QUESTIONS, _ROLES):
        contrast = f"{role}, {display}, {asked}"
        measures.append(change(first_upper(role), contrast, row=f"{asked}, {display}"))
    return measures


def _baselines() -> list[Measure]:
    measures = []
    for contrast in STUDIES["baselines"].contrasts:
        name, _, asked = contrast.rpartition(", ")
        measures.append(change(first_upper(name), contrast, row=asked))
    return measures


def _distant() -> list[Measure]:
    measures: list[Measure] = []
    for days in DISTANCES:
        measures += _on_each_question(f"{days} days", row=f"{days} and {days + 7}")
    return measures


def _closed_book_levels() -> list[Measure]:
    columns: dict[str, Metric] = {
        "Later answer": "em",
        "Earlier answer": "earlier_em",
        "Later only": "later_only",
        "Earlier only": "earlier_only",
    }
    measures = []
    for condition, (column, metric) in product((NEWER, OLDER, CLOSED_BOOK), columns.items()):
        measures.append(level(column, condition, metric, row=condition))
    return measures


def _closed_book_subsets() -> list[Measure]:
    subsets = {
        "all pages": "swap",
        "closed-book misses": "swap on closed-book misses",
        "closed-book hits": "swap on closed-book hits",
    }
    measures = []
    for row, contrast in subsets.items():
        measures += [pages("Pages", contrast, row=row), change("Swap", contrast, row=row)]
    return measures


TABLES = (
    PaperTable(
        2,
        "The swap",
        "swap",
        (_EARLIER, change("Earlier answer only", "swap", "earlier_only"), _LATER),
        (f"--split {PAIRED} --split {DISJOINT}",),
        views.REAL_PAGES,
        note="“Earlier answer only” counts replies that name that answer and not the later one.",
    ),
    PaperTable(
        3,
        "The swap with the day after the question, and with the day before",
        "previous-day",
        (
            change("After", "after"),
            change("Before", "before"),
            change("Before, earlier answer", "before", "earlier_em"),
            change("Before minus after", "before minus after"),
        ),
    ),
    PaperTable(
        4,
        "The swap under seven prompts",
        "prompts",
        _prompt_swaps(),
        models_across=True,
        note="Exact match gives the change in the later answer / in the earlier answer.",
    ),
    PaperTable(
        5,
        "The swap on fictional records, and with the question date in words",
        "swap",
        (
            change("Fictional", "swap", split=FICTIONAL),
            change("English date", "swap", split=ENGLISH),
            change("English minus ISO", "swap, English minus ISO", split=ENGLISH),
        ),
        (f"--split {FICTIONAL} --split {ENGLISH}",),
        views.on_splits(FICTIONAL, ENGLISH),
    ),
    PaperTable(
        6,
        "The swap with and without thinking",
        "swap",
        (*_SWAP_ARMS, _LATER, _EARLIER),
        ("--thinking on --split fixed_subset", "--sampled --split fixed_subset"),
        views.SAMPLED_OR_THINKING,
    ),
    PaperTable(
        7,
        "The swap on pages that the model misses without sources",
        "closed-book",
        (
            level("Closed book", CLOSED_BOOK),
            change("Swap, all pages", "swap"),
            pages("Misses", "swap on closed-book misses"),
            change("Swap, misses", "swap on closed-book misses"),
        ),
        note="Misses are by exact match, in the run itself or in its --subset-from.",
    ),
    PaperTable(
        12,
        "Right answers under all 18 assignments of collection dates",
        "grid",
        _every_level("grid"),
        models_across=True,
    ),
    PaperTable(
        13,
        "Swapping dates 1 and 7 days after the question",
        "grid",
        (change("Older closer minus newer closer", "proximity"),),
        adjusted_p=True,
    ),
    PaperTable(
        14,
        "The true collection date, against no date",
        "observed",
        (
            change("True date minus omission", "(c,c) minus omit"),
            change("True date minus definition only", "(c,c) minus definition only"),
            change("Unknown minus omission", "unknown minus omit"),
            change("True date minus unknown", "(c,c) minus unknown"),
        ),
        adjusted_p=True,
    ),
    PaperTable(
        15,
        "Right answers by which revision's collection date is nearer the question",
        "grid",
        [level(first_upper(group), group) for group in STUDIES["grid"].groups],
    ),
    PaperTable(
        16,
        "The swap on pages whose excerpts show their answers word for word",
        "swap",
        (_LATER, _EARLIER),
        (f"--split {PAIRED}",),
        views.SHOWN_ANSWERS,
    ),
    PaperTable(
        19,
        "Right answers with the day after the question, and with the day before",
        "previous-day",
        _every_level("previous-day"),
        models_across=True,
    ),
    PaperTable(
        20,
        "Right answers under seven prompts",
        "prompts",
        _every_level("prompts"),
        models_across=True,
    ),
    PaperTable(
        21,
        "The swap under each prompt, minus the swap under the original",
        "prompts",
        [change(first_upper(name), f"{name} minus original") for name in VARIANTS[1:]],
        models_across=True,
        note="A positive value means that the prompt softens the swap's loss.",
    ),
    PaperTable(
        22,
        "The swap's change in the earlier answer, under seven prompts",
        "prompts",
        [change(first_upper(name), name, "earlier_em") for name in VARIANTS],
        models_across=True,
    ),
    PaperTable(
        23,
        "A shared date minus question-matched dates, under four meanings of the field",
        "roles",
        _roles(),
        row_header="Asked",
    ),
    PaperTable(
        24,
        "One shared date, against no date and against a field that is no date",
        "baselines",
        _baselines(),
        row_header="Asked",
    ),
    PaperTable(
        25,
        "A shared date minus an unknown one, on a further cohort",
        "baselines",
        _on_each_question("shared minus unknown"),
        (f"--study baselines {_OWN_DATASET}",),
        views.FURTHER_COHORTS,
        adjusted_p=True,
    ),
    PaperTable(
        26,
        "A shared date minus an unknown one, when the model picks A or B",
        "choice",
        _on_each_question("shared minus unknown"),
        adjusted_p=True,
    ),
    PaperTable(
        27,
        "The swap under each seed",
        "swap",
        (_LATER, _EARLIER),
        ("--thinking on --split fixed_subset",),
        views.EACH_SEED,
        row_header="Seed",
    ),
    PaperTable(
        28,
        "A shared date minus an unknown one, with and without thinking",
        "baselines",
        _on_each_question("shared minus unknown"),
        ("--study baselines --thinking on", "--study baselines --sampled"),
        views.BOTH_MODES,
        row_header="Mode",
    ),
    PaperTable(
        29,
        "Swaps between distant dates: older closer minus newer closer",
        "distant",
        _distant(),
        row_header="Days after",
    ),
    PaperTable(
        30,
        "Swaps between distant dates, on a further cohort",
        "distant",
        _distant(),
        (f"--study distant {_OWN_DATASET}",),
        views.FURTHER_COHORTS,
        row_header="Days after",
    ),
    PaperTable(
        31,
        "Answers with and without sources",
        "closed-book",
        _closed_book_levels(),
        row_header="Condition",
        note="“Only” counts replies that name that answer and not the other.",
    ),
    PaperTable(
        32,
        "The swap on closed-book misses and hits",
        "closed-book",
        _closed_book_subsets(),
        row_header="Subset",
    ),
    PaperTable(
        33,
        "Fictional records: levels and controls",
        "swap",
        (
            *_both_levels({"Newer only": NEWER_ONLY, "No field": DEFINITION_ONLY}),
            *_both_levels({"Newer matches": NEWER, "Older matches": OLDER}),
            change("Swap, earlier answer", "swap", "earlier_em"),
        ),
        (f"--split {FICTIONAL}",),
        views.on_splits(FICTIONAL),
        note=_PAIRED_LEVELS,
    ),
    PaperTable(
        34,
        "The swap on fictional records, by style",
        "swap",
        (change("Prose", "swap, prose"), change("Key-value", "swap, key-value")),
        (f"--split {FICTIONAL}",),
        views.on_splits(FICTIONAL),
    ),
    PaperTable(
        35,
        "The question date in digits and in words: levels",
        "swap",
        (
            *_both_levels({"ISO, newer matches": f"{NEWER}, ISO", "ISO, older matches": f"{OLDER}, ISO"}),
            *_both_levels({"English, newer matches": NEWER, "English, older matches": OLDER}),
            change("English swap, earlier answer", "swap", "earlier_em"),
        ),
        (f"--split {ENGLISH}",),
        views.on_splits(ENGLISH),
        note=_PAIRED_LEVELS,
    ),
    PaperTable(
        36,
        "The swap on fictional records, by reasoning effort",
        "swap",
        (*_SWAP_ARMS, _LATER, _EARLIER, level("Older matches, names later", OLDER, "later_mention")),
        (f"--effort high --split {FICTIONAL}", f"--effort low --split {FICTIONAL}"),
        views.FICTIONAL_WITH_EFFORT,
    ),
)


def table_of_contrasts(study: Study) -> PaperTable:
    """For a study that the paper lacks, such as `boundary`."""
    measures = [change(first_upper(name), name, each.metric) for name, each in study.contrasts.items()]
    in_nats = any(measure.metric == "margin" for measure in measures)
    title = f"The {study.name} study"
    return PaperTable(None, title, study.name, measures, models_across=not in_nats, note=_MARGIN if in_nats else "")
