import shutil
from datetime import date

import pytest

from colldate_builder import dataset
from colldate_builder.fictional import fictional_records
from colldate_builder.item import FICTIONAL, today
from colldate_builder.support.folders import LEDGER
from folders import files_in
from histories import DATA, EXPORT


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
    (tmp_path / "colldate-swap" / LEDGER).unlink()
    assert files_in(tmp_path / "colldate-swap") == files_in(dataset.load("1.0").folder)


@pytest.mark.parametrize("name", ["export", "fictional"])
def test_a_folder_of_other_files_is_not_overwritten(build, tmp_path, name):
    (tmp_path / "README.md").write_text("mine")
    assert build(name, "--out", tmp_path).status == 2
    assert (tmp_path / "README.md").read_text() == "mine"


@pytest.mark.parametrize(
    ("first", "second", "lost"),
    [
        (["dump", EXPORT], ["export"], "paired_revision"),
        (["fictional", "--records", 3], ["export"], "fictional_record"),
        (["fictional", "--records", 3], ["import", DATA.parents[1] / "examples/my-pairs.csv"], "fictional_record"),
        (["dump", EXPORT], ["dump", EXPORT, "--fictional", 0], "fictional_record"),
        (["export"], ["dump", EXPORT], "open_record"),
        (["training", "--records", 300], ["fictional"], "training"),
    ],
)
def test_no_command_deletes_what_another_built(build, tmp_path, first, second, lost):
    assert build(*first, "--out", tmp_path).status == 0
    before = files_in(tmp_path)
    result = build(*second, "--out", tmp_path)
    assert result.status == 2
    assert f"holds {lost}" in result.err
    assert files_in(tmp_path) == before


def test_export_replaces_a_copy_of_another_edition_and_keeps_the_users_files(build, tmp_path):
    build("export", "2.0", "--out", tmp_path)
    (tmp_path / "data/mine.parquet").write_text("mine")
    assert build("export", "1.0", "--out", tmp_path).status == 0
    assert {*map(str, files_in(tmp_path))} == {
        *map(str, files_in(dataset.load("1.0").folder)),
        LEDGER,
        "data/mine.parquet",
    }


def test_an_edited_card_is_not_replaced(build, tmp_path):
    build("fictional", "--out", tmp_path, "--records", 1)
    (tmp_path / "README.md").write_text("my words")
    before = files_in(tmp_path)
    assert "holds README.md" in build("fictional", "--out", tmp_path, "--records", 2).err
    assert files_in(tmp_path) == before


def test_a_dataset_of_an_earlier_release_is_rebuilt_and_its_card_is_kept(build, tmp_path):
    folder = shutil.copytree(DATA / "format-1/dataset", tmp_path / "old")
    (folder / "README.md").write_text("my words")
    old_data = set(folder.glob("data/*"))
    assert build("dump", EXPORT, "--out", folder).status == 0
    assert [path.read_text() for path in folder.glob("README-*.md")] == ["my words"]
    assert not old_data & set(folder.glob("data/*"))


def test_another_programs_manifest_makes_no_dataset(build, tmp_path):
    (tmp_path / "manifest.json").write_text('{"format": 1, "name": "an app"}')
    assert "another program's" in build("fictional", "--out", tmp_path).err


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
