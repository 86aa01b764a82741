"""Checked examples, as the rows of the dataset's training configurations."""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import NamedTuple

from colldate_builder.dataset.conversations import Row, Training
from colldate_builder.dataset.editions import editions
from colldate_builder.dataset.loading import load
from colldate_builder.errors import ColldateError, option
from colldate_builder.item import Item
from colldate_builder.training.checks import BEST_SHORTCUT, kinds_of, overlaps, shortcut_shares, tested_in
from colldate_builder.training.examples import Example, draw_examples
from colldate_builder.training.working import worked_answer

RECORDS = 2000
VALIDATION_RECORDS = 200


class CheckedTraining(NamedTuple):
    """`shortcuts` has, for each split, how often each shortcut is right."""

    rows: Training
    shortcuts: dict[str, dict[str, float]]


def _said(role: str, text: str) -> list[dict[str, str]]:
    return [{"role": role, "content": text}]


def _completion(prompt: str, reply: str) -> Row:
    return {"prompt": _said("user", prompt), "completion": _said("assistant", reply)}


def _preference(example: Example) -> Row:
    return {
        "prompt": _said("user", example.prompt()),
        "chosen": _said("assistant", example.right.answer),
        "rejected": _said("assistant", example.wrong.answer),
    }


_CONFIGURATIONS: dict[str, Callable[[Example], Row]] = {
    "training": lambda example: _completion(example.prompt(), example.right.answer),
    "preference": _preference,
    "worked": lambda example: _completion(example.prompt(), worked_answer(example)),
    "control": lambda example: _completion(example.prompt(collection_dates=False), worked_answer(example)),
    "kinds": lambda example: {"kinds": kinds_of(example)},
}


def checked_training(
    test_items: Iterable[Item], records: int = RECORDS, validation_records: int = VALIDATION_RECORDS, seed: int = 0
) -> CheckedTraining:
    """Refuses to give examples that share anything with an edition or the test items, or that a shortcut fits."""
    released = (item for name in editions() for items in load(name).splits.values() for item in items)
    tested = tested_in(chain(released, test_items))
    splits = draw_examples(records, validation_records, seed, avoid=tested.words)
    shortcuts = {split: shortcut_shares(examples) for split, examples in splits.items()}
    for split, examples in splits.items():
        if shared := next(overlaps(examples, tested), None):
            raise ColldateError(f"The {split} split would share {shared} with a test split, so nothing was written.")
        name, share = max(shortcuts[split].items(), key=lambda shortcut: shortcut[1])
        if share > BEST_SHORTCUT:
            raise ColldateError(
                f"Taking {name}, or its opposite, is right on {share:.0%} of the {split} split, so nothing was "
                f"written. Draw more records, or give another {option('seed')}."
            )
    rows = {}
    for configuration, row_of in _CONFIGURATIONS.items():
        rows[configuration] = {split: map(row_of, examples) for split, examples in splits.items()}
    return CheckedTraining(rows, shortcuts)
