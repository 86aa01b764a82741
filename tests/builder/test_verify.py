import pytest
from msgspec.structs import replace

from colldate_builder.dataset import store
from colldate_builder.item import PAIRED
from folders import files_in
from histories import ACQUIRED


def with_newer(item, **changes):
    return replace(item, newer=replace(item.newer, **changes))


SPOILERS = {
    "not the first 1st or 16th": lambda item: replace(item, later_date="2030-01-01"),
    "both answers": lambda item: replace(item, later_aliases=item.later_aliases + item.earlier_aliases),
    "answer not shown": lambda item: with_newer(item, plain="nothing"),
    "same whole fields": lambda item: with_newer(item, raw=item.newer.raw + "<ref>x</ref>"),
    "acquired before it was saved": lambda item: with_newer(item, acquired="2001-01-01"),
    "the question is empty": lambda item: replace(item, question=" "),
    "belongs to another split": lambda item: replace(item, display="plain"),
}


@pytest.mark.parametrize("problem", SPOILERS)
def test_verify_finds_broken_rules_and_changes_nothing(build, shipped, tmp_path, problem):
    spoiled = SPOILERS[problem](shipped.splits[PAIRED][0])
    store.write_dataset(tmp_path, {PAIRED: [spoiled]}, str(ACQUIRED))
    before = files_in(tmp_path)
    result = build("verify", tmp_path)
    assert result.status == 1
    assert problem in result.out
    assert files_in(tmp_path) == before
