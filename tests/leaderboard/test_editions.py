"""A board with entries on two editions."""

import pytest
from msgspec.structs import replace

from colldate_bench.runs.entry import edition_data
from colldate_builder import dataset
from colldate_builder.dataset import editions
from colldate_leaderboard.site import write_site
from scripted_runs import write_run

OLDER = "0.9"


def never_right(prompt):
    return "Nobody"


@pytest.fixture(autouse=True)
def _older_edition(build, tmp_path, monkeypatch):
    """A small edition, released before all the real ones."""
    folder = tmp_path / "older"
    build("fictional", "--out", folder, "--records", 32)
    released = {OLDER: editions.Edition(dataset.load(folder).manifest.hash, str(folder), ""), **editions.editions()}
    monkeypatch.setattr(editions, "read_toml", lambda *_: released)
    yield
    edition_data.cache_clear()


def test_an_entry_never_takes_the_place_of_another_editions(entry, board, tmp_path):
    before = (entry / "submission.json").read_bytes()
    run = write_run(tmp_path / "run", never_right, "test/follower", edition=OLDER)
    assert board("submit", run, "--replace").status == 0
    assert (entry / "submission.json").read_bytes() == before
    assert "rescored test-follower-edition-0.9: 416 replies" in board("verify").out


def test_each_edition_has_its_own_page_and_a_model_leads_to_its_other_entries(listings, enter, page, tmp_path):
    older = enter(never_right, "test/steady", entry="older", edition=OLDER)
    write_site([older, listings["steady"], listings["reader"]], tmp_path / "site")
    page.goto((tmp_path / "site/index.html").as_uri())
    assert page.inner_text(".headline").startswith("Only reader passes")

    page.click(".other-edition a")
    assert "Of 1 model, 1 is inconclusive" in page.inner_text(".headline")
    page.click(".result a")
    assert "--dataset 0.9" in page.inner_text("#command")
    page.click("#other-entries a")
    assert page.url.endswith("models/test-steady.html")


def test_a_latest_edition_without_entries_points_to_the_older_one(enter, page, tmp_path):
    write_site([enter(never_right, "test/follower", edition=OLDER)], tmp_path / "site")
    page.goto((tmp_path / "site/index.html").as_uri())
    assert page.inner_text(".headline").startswith("No model has been entered")
    assert page.get_attribute(".other-edition a", "href") == "edition-0.9.html"


def test_entries_stand_on_the_page_of_a_later_edition_that_keeps_their_prompts(listings, monkeypatch, tmp_path):
    released = editions.editions()
    entered = editions.latest_edition()
    with_a_later_one = released | {entered: replace(released[entered], within="99.0"), "99.0": released[entered]}
    monkeypatch.setattr(editions, "read_toml", lambda *_: with_a_later_one)
    write_site([listings["reader"]], tmp_path / "site")
    assert "Only reader passes" in (tmp_path / "site/index.html").read_text(encoding="utf-8")
    assert not (tmp_path / f"site/edition-{entered}.html").exists()
