import pytest

from colldate_builder.verify import item_problems
from histories import answers, cases, history


def edit(infobox, older, newer, **options):
    """The questions are asked on 16 March 2022 and 16 May 2024."""
    items, _ = history(infobox, ("2022-03-04", older), ("2024-05-06", newer), **options)
    return items


@pytest.mark.parametrize("case", cases("edits.jsonl"), ids=lambda case: case["why"].partition(":")[0])
def test_edits(case):
    items = edit(case["infobox"], case["older"], case["newer"])
    assert answers(items) == ([case["answers"]] if case["answers"] else [])
    assert [problem for item in items for problem in item_problems(item)] == []


def question_dates(infobox, *edits):
    (item,), _ = history(infobox, *edits)
    return item.earlier_date, item.later_date


def test_questions_keep_two_months_from_a_change_on_a_busy_page():
    old = [(f"2021-{month:02}-10", "| parent = [[Orrin Capital]]") for month in range(1, 7)]
    new = [(f"2021-{month:02}-10", "| parent = [[Kestrel Holdings]]") for month in range(7, 13)]
    assert question_dates("company", *old, *new) == ("2021-04-16", "2021-09-16")


def test_a_manager_is_not_asked_about_from_the_revision_that_announced_him():
    days = ("2022-03-04", "2023-05-31", "2023-12-28", "2024-12-23")
    managers = (f"| manager = [[{name}]]" for name in ("Ivo Renn", "Tam Orr", "Tam Orr", "Ana Voss"))
    assert question_dates("football club", *zip(days, managers, strict=True)) == ("2024-01-01", "2025-01-01")


@pytest.mark.parametrize(
    ("last", "kept"),
    [("$3.4 billion (2023)", False), ("$2.9 billion (2022)", False), ("$4.01 billion (2023)", True)],
)
def test_a_sum_that_the_page_later_corrects_is_no_answer(last, kept):
    days = ("2023-05-30", "2023-12-23", "2024-05-26")
    sums = (f"| aum = {amount}" for amount in ("$2.76 billion (2022)", "$4.00 billion (2023)", last))
    items, reasons = history("company", *zip(days, sums, strict=True))
    assert answers(items) == ([["$2.76 billion", "$4.00 billion"]] if kept else [])
    assert ("corrected_later" in reasons) is not kept
