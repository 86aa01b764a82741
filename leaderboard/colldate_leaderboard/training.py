"""What a submitter says that the model trained on, and what follows from it."""

from collections.abc import Sequence

from colldate_bench.runs.entry import Submission, edition_data
from colldate_builder.errors import InputError, option, unknown

TRAINING_DATA = ("training", "preference", "worked", "control")

_NONE = "none"
_UNKNOWN = "unknown"


def parts_of(edition: str) -> tuple[str, ...]:
    """All that a model can have trained on."""
    return (*TRAINING_DATA, *edition_data(edition).splits)


def statement(words: Sequence[str], edition: str, has_own_weights: bool) -> tuple[str, ...] | None:
    """An entry's `trained_on`. Whoever brings an adapter or local weights must give one."""
    parts = parts_of(edition)
    if not words and has_own_weights:
        raise InputError(
            "The run used an adapter or local weights, so say which of colldate's data they trained on. "
            f"Give {option('trained_on')} with {_NONE}, {_UNKNOWN}, or each of these that applies: {', '.join(parts)}."
        )
    given = set(words)
    if not given or given == {_UNKNOWN}:
        return None
    if given == {_NONE}:
        return ()
    if given & {_NONE, _UNKNOWN}:
        raise InputError(f"{option('trained_on')} takes {_NONE} or {_UNKNOWN} only alone.")
    for word in words:
        if word not in parts:
            raise unknown("part of the dataset", word, (_NONE, _UNKNOWN, *parts))
    return tuple(part for part in parts if part in given)


def has_seen(submission: Submission, split: str) -> bool:
    """Whether the model trained on a question of this split, which another split may also hold."""
    splits = edition_data(submission.dataset.edition).splits
    seen = set()
    for part in submission.trained_on or ():
        seen |= {(item.title, item.question) for item in splits.get(part, ())}
    return bool(seen) and any((item.title, item.question) in seen for item in splits[split])


def parts_in_words(parts: Sequence[str]) -> str:
    words = [f"{part} data" if part in TRAINING_DATA else f"test split {part}" for part in parts]
    return f"colldate's {' and '.join(words)}"


def training_words(trained_on: Sequence[str] | None) -> str:
    """Such as "trained on colldate's training data"."""
    if trained_on is None:
        return "not known to have trained on colldate's data"
    return f"trained on {parts_in_words(trained_on)}" if trained_on else "trained on none of colldate's data"
