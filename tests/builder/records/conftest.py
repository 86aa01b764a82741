import pytest

from repositories import SHIPS, Drawn


@pytest.fixture
def draw(build, tmp_path):
    return lambda *commits, recipe=SHIPS, flags=(): Drawn(build, tmp_path, recipe, commits, flags)
