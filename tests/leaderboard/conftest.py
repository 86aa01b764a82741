import random
import shutil

import pytest

from board_entries import submit
from colldate_leaderboard.cache import verified_once
from histories import DATA
from scripted_models import (
    follows_collection_date,
    newest_unless_undated,
    reads_the_dates,
    takes_last_source,
    takes_latest_revision,
)
from scripted_runs import write_run

MODELS = {
    "reader": reads_the_dates,
    "steady": takes_latest_revision,
    "follower": follows_collection_date,
    "positional": takes_last_source,
}


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    """A run of each scripted model on the whole of `fictional_record`."""
    folder = tmp_path_factory.mktemp("runs")
    for name, model in MODELS.items():
        write_run(folder / name, model, f"test/{name}")
    return folder


@pytest.fixture(scope="session")
def entries(runs, tmp_path_factory):
    """Each scripted model's entry. Tests copy them before they change them."""
    board = tmp_path_factory.mktemp("board")
    return {name: submit(runs / name, board) for name in MODELS}


@pytest.fixture(scope="session")
def listings(entries):
    return {name: verified_once(folder) for name, folder in entries.items()}


@pytest.fixture(scope="session")
def enter(tmp_path_factory):
    """Runs a scripted model, submits it, and gives its listing."""

    def listing(model, name, entry=None, trained_on=(), **settings):
        folder = tmp_path_factory.mktemp("entered")
        run = write_run(folder / "run", model, name, **settings)
        return verified_once(submit(run, folder, name=entry, trained_on=trained_on))

    return listing


@pytest.fixture(scope="session")
def mitigated(enter):
    """The follower, cured by a system prompt."""
    return enter(reads_the_dates, "test/follower", entry="cured", system="Ignore <b>collection</b> dates.")


@pytest.fixture(scope="session")
def wavering(enter):
    """Reads the dates, but follows the collection date one time in six."""
    dice = random.Random(0)

    def model(prompt):
        return follows_collection_date(prompt) if dice.random() < 1 / 6 else reads_the_dates(prompt)

    return enter(model, "test/wavering", notes={"dtype": "bfloat16"})


@pytest.fixture(scope="session")
def shortcut(enter):
    """An entry of protocol 1, with that protocol's full score."""
    return enter(newest_unless_undated, "test/shortcut", protocol=1)


@pytest.fixture(scope="session")
def on_real_pages(enter):
    return enter(follows_collection_date, "test/follower", entry="real", splits=["paired_revision"])


@pytest.fixture
def entry(entries, tmp_path):
    """The follower's entry, alone on the test's board."""
    return shutil.copytree(entries["follower"], tmp_path / "board/submissions/test-follower")


@pytest.fixture
def stored_entry(tmp_path):
    """An entry that release 1.0.0 wrote, on the test's board."""
    return shutil.copytree(DATA / "format-1/board/submissions/scripted", tmp_path / "board/submissions/scripted")
