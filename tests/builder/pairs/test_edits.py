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
