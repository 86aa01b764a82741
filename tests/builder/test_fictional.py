from collections import Counter

import pytest

from colldate_builder.fictional import fictional_records
from colldate_builder.verify import item_problems
from histories import ACQUIRED


@pytest.fixture(scope="module")
def records():
    return list(fictional_records(4000, 3, ACQUIRED))


def test_the_templates_are_balanced(records):
    templates = Counter((item.predicate, item.style) for item in records)
    assert list(templates.values()) == [500] * 8


def test_no_name_is_used_twice(records):
    names = set()
    for item in records:
        names |= {item.title, item.earlier_answer, item.later_answer}
    assert len(names) == 3 * len(records)


def test_the_alphabet_does_not_tell_which_answer_is_later(records):
    assert sum(item.earlier_answer < item.later_answer for item in records) == len(records) / 2


def test_records_keep_the_protocol(records):
    for item in records[::7]:
        assert list(item_problems(item)) == []
