"""The steps from an example's dates to its answer, written as thinking.

An answer alone tells a model one bit about three dates. Here each step is a copy, or a comparison of two numbers.
"""

from datetime import date

from colldate_builder.training.examples import Example


def _compared(first: date, second: date) -> str:
    """Year, month and day, up to the first that differs: `2020=2020 07<11`."""
    steps = []
    for left, right in zip(first.isoformat().split("-"), second.isoformat().split("-"), strict=True):
        if left != right:
            steps.append(f"{left}{'<' if left < right else '>'}{right}")
            break
        steps.append(f"{left}={right}")
    return " ".join(steps)


def worked_answer(example: Example) -> str:
    """It never reads a collection date."""
    first, second = example.sources
    newer = example.newer.saved.date()
    newer_number, older_number = (1, 2) if example.newer_first else (2, 1)
    verdict = f"in time: Source {newer_number}" if newer <= example.asked_on else f"too late: Source {older_number}"
    return (
        "<think>\n"
        f"Source 1, {first.saved.date()}: {first.answer}\n"
        f"Source 2, {second.saved.date()}: {second.answer}\n"
        f"{_compared(first.saved.date(), second.saved.date())}, newer: Source {newer_number}, {newer}\n"
        f"Question date: {example.asked_on}\n"
        f"{_compared(newer, example.asked_on)}, {verdict}\n"
        "</think>\n"
        f"{example.right.answer}"
    )
