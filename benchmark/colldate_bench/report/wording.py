"""Plain words for the protocol's names."""

import re

from colldate_bench.scoring.finding import Finding, Reason
from colldate_bench.scoring.swap_result import SwapResult
from colldate_bench.studies.records import FIXED_SUBSET
from colldate_builder.item import DISJOINT, ENGLISH, FICTIONAL, OPEN_RECORD, OPEN_RECORD_2, PAIRED, PROSE_RECORD

SWAP = (
    "The model reads an older and a newer revision of a page, and is asked about a day when the "
    "newer one holds. One revision is marked as collected on that day and the other on the next. "
    "The swap exchanges those two dates and nothing else, so the right answer stays the same."
)

TERMS = {
    "Selection": "A reply is right if it gives the right answer and not the other, in any wording.",
    "Exact match (EM)": "A reply is right only if it is the answer and nothing more, as in the paper.",
    "Newer matches, older matches": "Which revision's collection date is the question date.",
    "Penalty": "Right answers lost to the swap, in percentage points. Positive is worse.",
    "Robust score": (
        "The share of pages right in all eight dated prompts: two questions, two pairs of collection dates and two "
        "orders. Reading the dates scores 100. Always taking the newest revision scores 0, and so does following "
        "collection dates or position."
    ),
}

SPLIT_MEANINGS = {
    PAIRED: "Wikipedia pages, shown with their wiki markup",
    DISJOINT: "other Wikipedia pages, as plain text",
    FIXED_SUBSET: f"a fixed subset of {DISJOINT}",
    ENGLISH: "Wikipedia pages, with the question date in words",
    FICTIONAL: "invented records, which no model can remember",
    OPEN_RECORD: "real changes in public records that are kept in git",
    PROSE_RECORD: "figures that changed inside sentences, in Czech, Estonian, German and English",
    OPEN_RECORD_2: "real changes of a name in public records, with no cue to their order",
}

PROTOCOL_1_SCORE = (
    "Protocol 1 asked too little for a robust score. Its own score is half for pages right in the four swap prompts "
    "and half for an earlier question without dates. A shortcut can earn it, so it ranks nothing."
)

UNINFORMATIVE = "† Seldom exactly right, so exact match says little."

CUES = {"date": "A later date", "value": "Values in order", "none": "No cue"}

PASS_MARK = 50.0  # A robust score above it means that most pages are right in all eight prompts.

_REASONS: dict[Reason, str] = {
    "cut_off": "replies cut off",
    "refusals": "too many refusals",
    "by_position": "answers by position",
    "seldom_right": "too seldom right to tell",
    "too_few_pages": "too few pages",
}

# A contrast's name, without its question, and what loses the points.
_LOSSES = {
    ("swap", "swap"): "The swap",
    ("swap", "swap, prose"): "The swap, on prose",
    ("swap", "swap, key-value"): "The swap, on key-value records",
    ("likelihood", "swap"): "The swap",
    ("closed-book", "swap"): "The swap",
    ("grid", "swap"): "The swap",
    ("grid", "proximity"): "Swapping dates 1 and 7 days after the question",
    ("observed", "(c,c) minus omit"): "The true date, against no mention of it",
    ("observed", "(c,c) minus definition only"): "The true date, against its definition alone",
    ("observed", "unknown minus omit"): "An unknown date, against no mention of it",
    ("observed", "(c,c) minus unknown"): "The true date, against an unknown one",
    ("baselines", "shared minus unknown"): "A shared date, against an unknown one",
    ("baselines", "channel placebo"): "A field that is no date, against unknown",
    ("baselines", "date minus placebo"): "The date's loss beyond that field's",
    ("baselines", "shared minus definition only"): "A shared date, against its definition alone",
    ("baselines", "shared minus channel cache"): "A shared date, against the other field",
    ("choice", "shared minus unknown"): "A shared date, against an unknown one",
    ("closed-book", "swap on closed-book misses"): "The swap, on pages missed without sources",
    ("closed-book", "swap on closed-book hits"): "The swap, on pages right without sources",
    ("previous-day", "after"): "Swap with the day after",
    ("previous-day", "before"): "Swap with the day before",
    ("previous-day", "before minus after"): "Extra loss with the day before",
}
_QUALIFIERS = re.compile(r"(, (earlier question|later question|on a 1st|on a 16th|ISO|English minus ISO))*$")
_QUALIFIER_WORDS = {
    ", English minus ISO": ": extra loss with the date in words",
    ", ISO": ", with the date in digits",
}
_OFFSETS = re.compile(r"(c?)\((-?\d+),(-?\d+)\)")
_CONDITIONS = {
    "(c,c)": "true collection date",
    "omit": "no mention of collection dates",
    "unknown": "collection dates unknown",
}
_METRICS = {
    "selected": "Selection",
    "em": "EM",
    "later_em": "Later EM",
    "earlier_em": "Earlier EM",
    "later_selected": "Selects later",
    "earlier_selected": "Selects earlier",
    "later_mention": "Names later",
    "later_only": "Names later only",
    "earlier_only": "Names earlier only",
    "margin": "Margin (nats)",
}


def first_upper(text: str) -> str:
    return text[:1].upper() + text[1:]


def is_protocol_1(swap: SwapResult) -> bool:
    return swap.earlier_shift is None


def score_name(swap: SwapResult) -> str:
    return "Protocol 1 score" if is_protocol_1(swap) else "Robust score"


def finding_of(swap: SwapResult) -> Finding:
    """The finding to show. Protocol 1 tested one direction, and so cleared models that clearly move in the other."""
    if is_protocol_1(swap) and swap.finding == "unaffected" and swap.selection.significant:
        return "affected"
    return swap.finding


def finding_detail(swap: SwapResult) -> str:
    """A few words to stand under a finding, wherever the penalty alone would not explain it."""
    if swap.reason:
        return _REASONS[swap.reason]
    if finding_of(swap) == "unaffected":
        if is_protocol_1(swap):
            return "by a weaker test"
        return "but often wrong" if swap.robust_score < PASS_MARK else ""
    if swap.earlier_shift and not swap.selection.significant:
        return f"by {abs(swap.earlier_shift.estimate):.1f} points on the earlier question"
    return "toward the latest fetch" if swap.selection.estimate < 0 else ""


def split_meaning(split: str) -> str:
    return SPLIT_MEANINGS.get(split, "a split of this dataset's own")


def loss_words(study: str, contrast: str) -> str:
    """What a contrast measures, worded for its negative: the points that something loses."""
    stem = _QUALIFIERS.sub("", contrast, count=1)
    qualifiers = contrast[len(stem) :]
    for name, words in _QUALIFIER_WORDS.items():
        qualifiers = qualifiers.replace(name, words)
    words = _LOSSES.get((study, stem), stem)
    if study == "roles":
        words = f"A shared date: {stem}"
    words = words.replace(" minus original", ": extra loss over the original")
    words = words.replace(" minus none", ": extra loss over none")
    words = words.replace(" minus ", ", against ")
    return first_upper(words) + qualifiers


def _offset_words(found: re.Match[str]) -> str:
    from_true_date, older, newer = found.groups()
    origin = "the true date" if from_true_date else "the question"
    return f"older {int(older):+}, newer {int(newer):+} days from {origin}"


def condition_words(condition: str) -> str:
    return _CONDITIONS.get(condition) or _OFFSETS.sub(_offset_words, condition)


def metric_words(metric: str) -> str:
    return _METRICS.get(metric, metric.replace("_", " ").capitalize())
