from datetime import date

import pytest

from colldate_builder import dataset
from colldate_builder.fictional import fictional_records
from colldate_builder.item import FICTIONAL, today
from folders import files_in


def test_fictional_follows_its_flags(build, tmp_path):
    build("fictional", "--out", tmp_path, "--records", 5, "--seed", 3, "--acquired", "2024-02-29")
    assert dataset.load(tmp_path).splits == {FICTIONAL: list(fictional_records(5, 3, date(2024, 2, 29)))}


def test_fictional_records_are_acquired_today_by_default(build, tmp_path):
    began = today()
    build("fictional", "--out", tmp_path)
    assert dataset.load(tmp_path).manifest.acquired in (str(began), str(today()))


def test_fictional_does_not_delete_real_cohorts(build, tmp_path):
    build("export", "--out", tmp_path)
    before = files_in(tmp_path)
    result = build("fictional", "--out", tmp_path)
    assert result.status == 2
    assert "holds paired_revision, disjoint_cohort" in result.err
    assert files_in(tmp_path) == before


def test_export_writes_a_named_edition_to_the_folder_that_load_dataset_reads(build, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert build("export", "1.0").status == 0
    assert files_in(tmp_path / "colldate-swap") == files_in(dataset.load("1.0").folder)


@pytest.mark.parametrize("name", ["export", "fictional"])
def test_a_folder_of_other_files_is_not_overwritten(build, tmp_path, name):
    (tmp_path / "README.md").write_text("mine")
    assert build(name, "--out", tmp_path).status == 2
    assert (tmp_path / "README.md").read_text() == "mine"


def test_the_draft_of_a_killed_write_does_not_block_the_folder(build, tmp_path):
    draft = tmp_path / ".manifest.json.4242.tmp"
    draft.write_text("{")
    assert build("fictional", "--out", tmp_path, "--records", 1).status == 0
    assert not draft.exists()


def test_verify_keeps_recovered_ids_out_of_the_dataset(build, tmp_path):
    build("fictional", "--out", tmp_path, "--records", 1)
    result = build("verify", tmp_path, "--api", "unused", "--recovered", tmp_path / "ids.json")
    assert result.status == 2
    assert "must lie outside the dataset" in result.err
