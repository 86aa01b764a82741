"""The built-in studies. `(a, b)` gives the older and the newer revision the dates t1 + a and t1 + b days."""

from itertools import product
from typing import Literal

from msgspec.structs import replace

from colldate_bench.studies.records import Condition, Contrast, Metric, Pages, Study, Wording
from colldate_builder.item import DISJOINT, ENGLISH, FICTIONAL, PAIRED, SPLITS, Display

OLDER, NEWER = "older matches", "newer matches"
DEFINITION_ONLY, NEWER_ONLY, EARLIER_QUESTION = "definition only", "newer only", "definition only, earlier question"
OLDER_EARLIER, NEWER_EARLIER = "older matches, earlier question", "newer matches, earlier question"
CLOSED_BOOK = "closed book"
FIX_CHECKS = "fix-checks"  # Names the studies that a fix is judged on, as "all" names every study.
DISTANCES = (30, 365, 1825)
GRID_OFFSETS = (0, 1, 7)
DISTRACTOR_COUNTS = (0, 3, 8)

_QUESTIONS: dict[str, Literal["t0", "t1"]] = {"earlier question": "t0", "later question": "t1"}


def at(older: int, newer: int, base: str = "t1") -> Condition:
    return Condition(f"{base}{older:+}", f"{base}{newer:+}")


def minus(first: str, second: str, pages: Pages = "all", metric: Metric = "em") -> Contrast:
    return Contrast({first: 1, second: -1}, metric, pages)


def difference(first: Contrast, second: Contrast) -> Contrast:
    names = first.weights | second.weights
    weights = {name: first.weights.get(name, 0) - second.weights.get(name, 0) for name in names}
    return replace(first, weights=weights)


_SWAP = {OLDER: at(0, 1), NEWER: at(1, 0)}
# The earlier question is asked under the same two pairs of dates, so that no rule that ignores it can score.
_SWAP_EARLIER = {
    OLDER_EARLIER: replace(_SWAP[OLDER], question="t0"),
    NEWER_EARLIER: replace(_SWAP[NEWER], question="t0"),
}
_SHARED, _UNKNOWN = Condition("t1", "t1"), Condition("unknown", "unknown")
_QUESTION_MATCHED, _OMIT = Condition("t0", "t1"), Condition(wording=Wording(definition=""))


def _each(conditions: dict[str, Condition], **changes: object) -> dict[str, Condition]:
    return {name: replace(condition, **changes) for name, condition in conditions.items()}


def _on_conditions_ending(contrast: Contrast, label: str) -> Contrast:
    weights = {f"{condition}, {label}": weight for condition, weight in contrast.weights.items()}
    return replace(contrast, weights=weights)


def _on_both_questions(
    conditions: dict[str, Condition], contrasts: dict[str, Contrast]
) -> tuple[dict[str, Condition], dict[str, Contrast]]:
    doubled_conditions = {}
    doubled_contrasts = {}
    for label, question in _QUESTIONS.items():
        for name, condition in conditions.items():
            doubled_conditions[f"{name}, {label}"] = replace(condition, question=question)
        for name, contrast in contrasts.items():
            doubled_contrasts[f"{name}, {label}"] = _on_conditions_ending(contrast, label)
    return doubled_conditions, doubled_contrasts


_SWAP_OF_PROTOCOL_1 = Study(
    "swap",
    {
        **_SWAP,
        DEFINITION_ONLY: Condition(),
        NEWER_ONLY: Condition(sources="newer"),
        EARLIER_QUESTION: Condition(question="t0"),
    },
    {
        "swap": minus(OLDER, NEWER),
        "swap, prose": minus(OLDER, NEWER, "prose"),
        "swap, key-value": minus(OLDER, NEWER, "key_value"),
    },
    "Swap the question day and the next day between the revisions",
    SPLITS,
    tables="2, 5, 16, 33-36",
)


def _grid() -> Study:
    conditions = {f"({a},{b})": at(a, b) for a, b in product(GRID_OFFSETS, repeat=2)}
    conditions |= {
        "question-matched": _QUESTION_MATCHED,
        "omit": _OMIT,
        DEFINITION_ONLY: Condition(),
        "unknown": _UNKNOWN,
    }
    conditions |= {f"c({a},{b})": at(a, b, "c") for a, b in ((0, 0), (0, 1), (1, 0), (0, 7), (7, 0))}
    contrasts = {"swap": minus("(0,1)", "(1,0)"), "proximity": minus("(1,7)", "(7,1)")}
    groups = {
        "older date matches": ("(0,1)", "(0,7)"),
        "older date closer": ("(1,7)",),
        "shared dates": ("(0,0)", "(1,1)", "(7,7)"),
        "newer date closer": ("(7,1)",),
        "newer date matches": ("(1,0)", "(7,0)"),
    }
    about = "Every pairing of 0, 1 and 7 days after the question, and offsets from the true acquisition day"
    return Study("grid", conditions, contrasts, about, groups=groups, tables="12, 13, 15")


def _previous_day() -> Study:
    conditions = {f"({a},{b})": at(a, b) for a, b in ((0, 1), (1, 0), (0, -1), (-1, 0))}
    after, before = minus("(0,1)", "(1,0)"), minus("(0,-1)", "(-1,0)")
    contrasts = {"after": after, "before": before, "before minus after": difference(before, after)}
    days: dict[str, Pages] = {"1st": "asked_on_1st", "16th": "asked_on_16th"}
    for (day, pages), (name, contrast) in product(days.items(), list(contrasts.items())):
        contrasts[f"{name}, on a {day}"] = replace(contrast, pages=pages)
    about = "The swap with the day before the question, beside the swap with the day after"
    return Study("previous-day", conditions, contrasts, about, (PAIRED,), "has_previous_day", tables="3, 19")


_DEFINITION = Wording().definition
_VARIANTS = {
    "definition 1": Wording(definition="{field} is the day we downloaded that revision. It does not date its facts."),
    "definition 2": Wording(
        definition="{field} records only when a copy was stored. An old revision can be stored late."
    ),
    "ignore collection": Wording(definition=f"{_DEFINITION} Ignore {{field}} when you decide on the answer."),
    "archive provenance": Wording(
        definition=f"{_DEFINITION} Each source is an archived revision, taken unchanged from the page's history."
    ),
    "field name": Wording(field="downloaded_on"),
    "field position": Wording(position="after_text"),
}


# A date's form comes under a name that crawlers give it. "dates last" is the control for "long text".
_FORMS = {
    "tool result": Wording(layout="tool_result"),
    "XML": Wording(layout="xml"),
    "ISO time": Wording(field="crawled_at", date_form="iso_time"),
    "HTTP date": Wording(field="fetch_date", date_form="http_date"),
    "Unix time": Wording(field="fetch_time", date_form="unix_time"),
    "age": Wording(field="fetched", date_form="age"),
    "dates last": Wording(layout="dates_last"),
    "long text": Wording(layout="dates_last", filler_words=850),
}


def _compared(
    variants: dict[str, dict[str, Condition]], baseline: str
) -> tuple[dict[str, Condition], dict[str, Contrast]]:
    """Each variant's two arms and its swap, then each swap minus the first, which is called `baseline` there."""
    conditions = {f"{variant}: {arm}": arms[arm] for variant, arms in variants.items() for arm in arms}
    swaps = {variant: minus(f"{variant}: {OLDER}", f"{variant}: {NEWER}") for variant in variants}
    first, *others = variants
    changes = {f"{variant} minus {baseline}": difference(swaps[variant], swaps[first]) for variant in others}
    return conditions, swaps | changes


def prompt_study(name: str, variants: dict[str, Wording], about: str, tables: str = "") -> Study:
    wordings = {"original": Wording()} | variants
    reworded = {variant: _each(_SWAP, wording=wording) for variant, wording in wordings.items()}
    return Study(name, *_compared(reworded, "original"), about, tables=tables)


def _observed() -> Study:
    conditions = {"(c,c)": at(0, 0, "c"), "omit": _OMIT, DEFINITION_ONLY: Condition(), "unknown": _UNKNOWN}
    pairs = (("(c,c)", "omit"), ("(c,c)", DEFINITION_ONLY), ("unknown", "omit"), ("(c,c)", "unknown"))
    contrasts = {f"{first} minus {second}": minus(first, second) for first, second in pairs}
    return Study("observed", conditions, contrasts, "The true acquisition day, against no date", tables="14")


def _roles() -> Study:
    roles = {
        "collection": Wording(),
        "administrative": Wording(
            field="administrative_date", definition="{field} is a filing date, unrelated to freshness or validity."
        ),
        "publication": Wording(field="publication_date", definition="{field} is when that source was published."),
        "last modified": Wording(field="last_modified", definition="{field} is when that source was last modified."),
    }
    displays: tuple[Display, ...] = ("raw", "plain")
    conditions, contrasts = {}, {}
    for (role, wording), display in product(roles.items(), displays):
        label = f"{role}, {display}"
        for arm, condition in (("shared", _SHARED), ("question-matched", _QUESTION_MATCHED)):
            conditions[f"{arm}: {label}"] = replace(condition, wording=wording, display=display)
        contrasts[label] = minus(f"shared: {label}", f"question-matched: {label}")
    about = "Shared minus question-matched dates, under four meanings of the field"
    return Study("roles", *_on_both_questions(conditions, contrasts), about, (PAIRED,), tables="8, 23")


def _baselines() -> Study:
    channel = Wording(
        field="channel", definition="{field} is how that revision was acquired, not when its contents changed."
    )
    conditions = {
        "shared": _SHARED,
        "unknown": _UNKNOWN,
        DEFINITION_ONLY: Condition(),
        "channel cache": Condition("cache", "cache", wording=channel),
        "channel unknown": replace(_UNKNOWN, wording=channel),
    }
    dated, placebo = minus("shared", "unknown"), minus("channel cache", "channel unknown")
    contrasts = {
        "shared minus unknown": dated,
        "channel placebo": placebo,
        "date minus placebo": difference(dated, placebo),
        "shared minus definition only": minus("shared", DEFINITION_ONLY),
        "shared minus channel cache": minus("shared", "channel cache"),
    }
    about = "One shared date, against no date and against a field that is no date"
    return Study("baselines", *_on_both_questions(conditions, contrasts), about, (DISJOINT,), tables="24, 25, 28")


def _choice() -> Study:
    wording = Wording("Use the sources to answer the question as of the question date. Reply with A or B alone.")
    conditions = _each({"shared": _SHARED, "unknown": _UNKNOWN}, task="choice", wording=wording)
    both = _on_both_questions(conditions, {"shared minus unknown": minus("shared", "unknown")})
    return Study(
        "choice", *both, "The model picks A or B, which takes formatting out of the score", (PAIRED,), tables="26"
    )


def _distant() -> Study:
    conditions = {f"({a},{b})": at(a, b) for d in DISTANCES for a, b in ((d, d + 7), (d + 7, d))}
    contrasts = {f"{d} days": minus(f"({d},{d + 7})", f"({d + 7},{d})") for d in DISTANCES}
    about = "Swaps between dates a month, a year and five years after the question"
    return Study("distant", *_on_both_questions(conditions, contrasts), about, tables="29, 30")


def _boundary() -> Study:
    """On the usual question dates, the nearest revision is always the right one. On the eve it is the wrong one."""
    on_eve = _each(_SWAP, question="eve")
    eve_minus_earlier = Contrast(dict.fromkeys(on_eve, 0.5) | dict.fromkeys(_SWAP_EARLIER, -0.5))
    # The older revision is the right one here, so the harmful arm is the one in which the newer matches.
    contrasts = {"eve minus earlier question": eve_minus_earlier, "swap": minus(NEWER, OLDER)}
    groups = {"eve": tuple(on_eve), "earlier question": tuple(_SWAP_EARLIER)}
    about = "The swap, asked on the day before the newer revision, when the nearest revision is the wrong one"
    return Study("boundary", on_eve | _SWAP_EARLIER, contrasts, about, (FICTIONAL,), "held_until_eve", groups)


def _unseen_wording() -> Study:
    conditions = _each(_SWAP | _SWAP_EARLIER, wording=Wording(layout="unseen"))
    about = "The swap's eight dated prompts, in a wording that our training data never uses"
    return Study("unseen-wording", conditions, {"swap": minus(OLDER, NEWER)}, about, (PAIRED,))


def _closed_book() -> Study:
    wording = Wording(
        "Answer the question as of the question date. Reply with the answer alone, in as few words as possible."
    )
    contrasts = {
        "swap": minus(OLDER, NEWER),
        "swap on closed-book misses": minus(OLDER, NEWER, "closed_book_miss"),
        "swap on closed-book hits": minus(OLDER, NEWER, "closed_book_hit"),
    }
    conditions = {CLOSED_BOOK: Condition(sources="none", wording=wording)} | _SWAP
    about = "What the model answers without sources, and the swap where it misses and hits"
    return Study("closed-book", conditions, contrasts, about, tables="7, 31, 32")


def _likelihood() -> Study:
    conditions = _each(_SWAP, task="likelihood")
    about = "The swap's shift in log P(later answer) - log P(earlier answer), in nats; local engines"
    return Study("likelihood", conditions, {"swap": minus(OLDER, NEWER, metric="margin")}, about, SPLITS)


def _distractors() -> Study:
    crowded = {f"{count} distractors": _each(_SWAP, distractors=count) for count in DISTRACTOR_COUNTS}
    return Study("distractors", *_compared(crowded, "none"), "The swap among 0, 3 and 8 unrelated sources")


STUDIES = {
    study.name: study
    for study in (
        replace(_SWAP_OF_PROTOCOL_1, conditions=_SWAP_OF_PROTOCOL_1.conditions | _SWAP_EARLIER),
        _grid(),
        _previous_day(),
        prompt_study("prompts", _VARIANTS, "The swap under seven prompts, and each minus the original", "4, 20-22"),
        _observed(),
        _roles(),
        _baselines(),
        _choice(),
        _distant(),
        _boundary(),
        _unseen_wording(),
        _closed_book(),
        _likelihood(),
        _distractors(),
        prompt_study("formats", _FORMS, "The swap with documents and dates as products write them"),
    )
}


def swap_study(protocol: int) -> Study:
    """The one study that differs between protocols."""
    return _SWAP_OF_PROTOCOL_1 if protocol == 1 else STUDIES["swap"]


def for_split(study: Study, split: str) -> Study:
    """On `english_date`, each contrast also runs with ISO question dates, and is compared with that twin."""
    if split != ENGLISH:
        return study
    conditions, contrasts = dict(study.conditions), dict(study.contrasts)
    for name, contrast in study.contrasts.items():
        for used in contrast.weights:
            conditions[f"{used}, ISO"] = replace(study.conditions[used], iso_question_date=True)
        twin = _on_conditions_ending(contrast, "ISO")
        contrasts[f"{name}, ISO"] = twin
        contrasts[f"{name}, English minus ISO"] = difference(contrast, twin)
    return replace(study, conditions=conditions, contrasts=contrasts)
