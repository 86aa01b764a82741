import shutil

import pytest

from colldate_leaderboard.submit import submit
from histories import DATA
from scripted_models import follows_collection_date, takes_last_source, takes_latest_revision
from scripted_runs import write_run

MODELS = {"follower": follows_collection_date, "steady": takes_latest_revision, "positional": takes_last_source}


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    """A run of each scripted model on the whole of `fictional_record`."""
    folder = tmp_path_factory.mktemp("runs")
    for name, model in MODELS.items():
        write_run(folder / name, model, f"test/{name}")
    return folder


@pytest.fixture(scope="session")
def _submitted(runs, tmp_path_factory):
    return submit(runs / "follower", tmp_path_factory.mktemp("board"))


@pytest.fixture
def entry(_submitted, tmp_path):
    """The follower's entry, alone on the test's board."""
    return shutil.copytree(_submitted, tmp_path / "board/submissions" / _submitted.name)


@pytest.fixture
def stored_entry(tmp_path):
    """An entry that release 1.0.0 wrote, on the test's board."""
    return shutil.copytree(DATA / "format-1/board/submissions/scripted", tmp_path / "board/submissions/scripted")
