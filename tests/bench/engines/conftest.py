import json

import pytest

from colldate_bench.engines.hosted import api_engine


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(api_engine, "_FIRST_WAIT", 0.001)


@pytest.fixture
def stored(tmp_path):
    """Reads a JSON file of the run that `ask` wrote."""
    return lambda name: json.loads((tmp_path / "run" / name).read_text())


@pytest.fixture
def small(ask):
    """A run of 26 prompts on two fictional records."""
    return lambda *more: ask("--split", "fictional_record", "--limit", 2, *more)
