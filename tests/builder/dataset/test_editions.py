import json
import re
import shutil
from collections import Counter
from pathlib import Path

import datasets
import pytest
from msgspec.structs import replace

from colldate_builder import dataset
from colldate_builder.cli.edition_command import PLAN, _Plan
from colldate_builder.dataset import loading, store
from colldate_builder.dataset.card import write_card
from colldate_builder.dataset.editions import editions, latest_edition
from colldate_builder.dataset.formats import stored_rows
from colldate_builder.dataset.prompts import prompt_rows
from colldate_builder.errors import InputError
from colldate_builder.fictional import fictional_records
from colldate_builder.item import DISJOINT, FICTIONAL, OPEN_RECORD, OPEN_RECORD_2, PAIRED, PROSE_RECORD, SPLITS
from colldate_builder.records.recipe import read_recipe
from colldate_builder.support.files import read_toml
from histories import ACQUIRED


@pytest.fixture(autouse=True)
def _offline(monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)


def test_a_released_hash_never_changes():
    assert editions()["1.0"].hash == "a77ced322a4d2b0a1ae1cc1bfe5cd9aaaac909d3232b52659f9ddf2507b2f740"
    assert editions()["2.0"].hash == "656f4744e8ea40386fb17a5e467d58e0a44601923008139470b58b8f6b95f87d"
    assert editions()["2.1"].hash == "7120a1eaf3bd1f145a2bb31c07b2128b9fd2506bc7d2be9b2a62a101f13b17ea"


@pytest.mark.parametrize("name", editions())
def test_every_released_edition_opens_with_its_hash(build, name):
    assert dataset.load(name).manifest.hash == editions()[name].hash
    assert build("verify", name).status == 0


def test_the_default_is_the_latest_edition(shipped):
    assert shipped.manifest.edition == latest_edition()


def test_a_local_folder_does_not_hide_the_edition_of_its_name(build, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build("fictional", "--out", "1.0", "--records", 8)
    assert dataset.load_edition("1.0").manifest.hash == editions()["1.0"].hash
    assert dataset.load("1.0").manifest.edition == "1.0"
    assert dataset.load("./1.0").manifest.edition == "custom"
    assert dataset.load(Path("1.0")).manifest.edition == "custom"


def test_an_edition_whose_folder_was_rebuilt_is_refused(build, tmp_path, monkeypatch):
    build("fictional", "--out", tmp_path, "--records", 8)
    monkeypatch.setattr(loading, "shipped", lambda relative: tmp_path)
    with pytest.raises(InputError, match=r"no longer holds edition 1\.0"):
        dataset.load_edition("1.0")


def test_an_unknown_edition_is_told_the_known_ones():
    with pytest.raises(InputError, match=r"Choose from: 1\.0"):
        dataset.load_edition("0.9")


@pytest.mark.parametrize("split", [PAIRED, DISJOINT])
def test_the_shipped_cohorts_are_large_and_spread(shipped, split):
    predicates = Counter(item.predicate for item in shipped.splits[split])
    assert predicates.total() >= 128
    assert len(predicates) >= 40
    assert max(predicates.values()) <= 0.3 * predicates.total()


def test_open_record_is_large_recent_and_spread(shipped):
    items = shipped.splits[OPEN_RECORD]
    predicates = Counter(item.predicate for item in items)
    assert len(items) >= 900
    assert len(predicates) >= 35
    assert max(predicates.values()) <= 0.15 * len(items)
    assert sum(item.newer.timestamp >= "2025" for item in items) >= 500
    assert sum(item.cue == "none" for item in items) >= 300


def test_prose_record_is_large_and_no_act_dominates(shipped):
    items = shipped.splits[PROSE_RECORD]
    assert len(items) >= 200
    assert {item.language for item in items} == {"cs", "et", "de-LI", "en"}
    assert max(Counter(item.predicate for item in items).values()) <= 20


def test_open_record_2_has_no_cue(shipped):
    items = shipped.splits[OPEN_RECORD_2]
    assert len(items) >= 150
    assert {item.cue for item in items} == {"none"}
    assert 0.35 < sum(item.later_answer.lower() > item.earlier_answer.lower() for item in items) / len(items) < 0.65


def test_edition_2_1_changes_nothing_of_2_0_but_the_cue_of_a_change_of_chamber():
    before, after = (dataset.load_edition(name).splits for name in ("2.0", "2.1"))
    assert list(before) == [*SPLITS, OPEN_RECORD]
    changes = Counter()
    for split, items in before.items():
        assert [row["prompt"] for row in prompt_rows(items)] == [row["prompt"] for row in prompt_rows(after[split])]
        for old, new in zip(items, after[split], strict=True):
            assert replace(old, cue=new.cue) == new
            if old != new:
                changes[new.predicate, old.cue, new.cue] += 1
    assert changes == {("legislator.chamber", "none", "value"): 106}


def test_replies_and_results_of_2_0_carry_over(ask, bench, server, tmp_path):
    pages = ("--split", PAIRED, "--split", FICTIONAL, "--split", OPEN_RECORD, "--limit", 3)
    assert ask("--dataset", "2.0", *pages).status == 0
    server.bodies.clear()
    assert ask(*pages).status == 0  # The folder goes on with its own edition.
    assert ask("--dataset", "2.1", *pages, "--reuse", tmp_path / "run", "--out", tmp_path / "new").status == 0
    assert server.bodies == []
    assert bench("compare", tmp_path / "run", tmp_path / "new").status == 0


def test_the_shipped_training_data_is_what_the_builder_draws_and_checks(build, shipped, tmp_path):
    assert build("training", "--out", tmp_path).status == 0
    assert dataset.load(tmp_path).manifest.training == shipped.manifest.training


def test_a_shipped_record_names_its_commit_and_no_contact(shipped):
    for item in shipped.splits[OPEN_RECORD] + shipped.splits[OPEN_RECORD_2]:
        for revision in (item.older, item.newer):
            assert re.search(r"/blob/[0-9a-f]{40}/", revision.url)
            assert not re.search(r"@\w+\.|https?:|\d{3}-\d{4}", revision.plain)


def test_fictional_record_keeps_its_prompts():
    first, second = (prompt_rows(dataset.load(name).splits[FICTIONAL]) for name in ("1.0", "2.0"))
    assert [row["prompt"] for row in first] == [row["prompt"] for row in second]


def test_the_shipped_card_is_what_its_template_gives(shipped):
    credits = [read_recipe(name).credit for name in read_toml(PLAN, _Plan).histories]
    card = (shipped.folder / store.CARD).read_text(encoding="utf-8")
    assert card == write_card(shipped.manifest, shipped.splits, credits)


@pytest.mark.parametrize(("name", "splits"), [("1.0", SPLITS), ("2.0", (*SPLITS, OPEN_RECORD))])
def test_an_earlier_edition_loads_from_its_folder(shipped, tmp_path, monkeypatch, name, splits):
    monkeypatch.chdir(shipped.folder.parent)
    assert tuple(datasets.load_dataset(f"colldate-swap-{name}", cache_dir=tmp_path)) == splits


def test_load_dataset_works_as_typed_in_the_root_of_a_clone(shipped, tmp_path, monkeypatch):
    monkeypatch.chdir(shipped.folder.parent)
    loaded = datasets.load_dataset("colldate-swap", cache_dir=tmp_path)
    assert tuple(loaded) == (*SPLITS, OPEN_RECORD, PROSE_RECORD, OPEN_RECORD_2)
    for name, items in shipped.splits.items():
        assert loaded[name].to_list() == json.loads(json.dumps(stored_rows(items, shipped.manifest.format)))
    for name, columns in (("training", ["prompt", "completion"]), ("preference", ["prompt", "chosen", "rejected"])):
        loaded = datasets.load_dataset("colldate-swap", name, cache_dir=tmp_path)
        assert loaded.column_names == {"train": columns, "validation": columns}


def test_a_rebuilt_folder_never_loads_stale_rows(build, tmp_path):
    folder = tmp_path / "colldate-swap"
    for seed in (1, 2):
        build("fictional", "--out", folder, "--records", 8, "--seed", seed, "--acquired", ACQUIRED)
        loaded = datasets.load_dataset(str(folder), cache_dir=tmp_path / "cache")
        assert list(loaded[FICTIONAL]["title"]) == [item.title for item in fictional_records(8, seed, ACQUIRED)]
    stored = {path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*.*")}
    assert stored == set(store.files_of(dataset.load(folder)))


def test_an_edited_split_is_refused(shipped, tmp_path):
    store.export(shipped, tmp_path)
    entries = shipped.manifest.splits
    shutil.copy(tmp_path / entries[DISJOINT].path, tmp_path / entries[PAIRED].path)
    with pytest.raises(InputError, match="changed after it was built"):
        dataset.load(tmp_path)
