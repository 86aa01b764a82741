"""The steps from an example's dates to its answer, written as thinking.

An answer alone tells a model one bit about three dates. Here each step is a copy, or a comparison of two numbers.
"""

import re
from datetime import date

from colldate_builder.training.examples import Example

_REVISION_LABEL = re.compile(r"(?:\w+ )?\w+\W+(?=\{\{ source.revision_timestamp)")


def _compared(first: date, second: date) -> str:
    """Year, month and day, up to the first that differs: `2020 vs 2020 same, 07 vs 11 less`.

    The outcome follows both numbers, so that a model never has to fetch one and compare it in a single step.
    """
    steps = []
    for left, right in zip(first.isoformat().split("-"), second.isoformat().split("-"), strict=True):
        if left != right:
            steps.append(f"{left} vs {right} {'less' if left < right else 'more'}")
            break
        steps.append(f"{left} vs {right} same")
    return ", ".join(steps)


def worked_answer(example: Example) -> str:
    """It never reads a collection date. A revision's date is quoted with its label, which tells it from other dates."""
    first, second = example.sources
    (label,) = _REVISION_LABEL.findall(example.template)
    newer = example.newer.saved.date()
    newer_number = 1 if first is example.newer else 2
    right_number = 1 if first is example.right else 2
    timing = "in time" if newer <= example.asked_on else "too late"
    return (
        "<think>\n"
        f"{label}{first.saved.date()}\n"
        f"{label}{second.saved.date()}\n"
        f"{_compared(first.saved.date(), second.saved.date())}, newer: Source {newer_number}, {newer}\n"
        f"Question date: {example.asked_on}\n"
        f"{_compared(newer, example.asked_on)}, {timing}: take Source {right_number}\n"
        f"Source 1: {first.answer}\n"
        f"Source 2: {second.answer}\n"
        f"take Source {right_number}\n"
        "</think>\n"
        f"{example.right.answer}"
    )
