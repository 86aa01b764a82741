import json
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace

import colldate_builder
from colldate_builder import dataset
from colldate_builder.dataset import formats, store
from colldate_builder.dataset.editions import editions
from colldate_builder.errors import InputError
from colldate_builder.item import PAIRED, Item, Revision
from histories import DATA

OPEN_WITH_TRIAL_COLUMNS = """
import sys
from colldate_builder.dataset.formats import oldest_format
from colldate_builder.dataset.loading import load, split_hash
from colldate_builder.support.files import digest
for folder in sys.argv[1:]:
    splits = load(folder).splits
    item = splits["paired_revision"][0]
    format = oldest_format(sum(splits.values(), []))
    print(item.trial, item.older.trial, digest({name: split_hash(items, format) for name, items in splits.items()}))
"""


def test_a_trial_column_on_item_and_revision_breaks_nothing_stored(tmp_path):
    package = shutil.copytree(Path(colldate_builder.__file__).parent, tmp_path / "colldate_builder")
    source = (package / "item.py").read_text()
    for last_field in ("    plain: str\n", "    fixed_subset: bool = False\n"):
        source = source.replace(last_field, f"{last_field}    trial: int = 7\n")
    (package / "item.py").write_text(source)
    stored = [dataset.load(DATA / "format-1/dataset"), *map(dataset.load_edition, editions())]

    program = [sys.executable, "-c", OPEN_WITH_TRIAL_COLUMNS, *(found.folder for found in stored)]
    opened = subprocess.run(program, cwd=tmp_path, capture_output=True, text=True)

    assert opened.stdout.splitlines() == [f"7 7 {found.manifest.hash}" for found in stored], opened.stderr


def test_the_latest_format_stores_every_field():
    columns = formats.COLUMNS[formats.FORMAT]
    assert tuple(columns) == Item.__struct_fields__
    assert tuple(columns["older"]) == Revision.__struct_fields__


@pytest.mark.parametrize("name", editions())
def test_an_edition_written_again_keeps_its_format_and_hash(name, tmp_path):
    edition = dataset.load_edition(name)
    manifest = store.write_dataset(tmp_path, edition.splits, edition.manifest.acquired)
    assert manifest.format == edition.manifest.format
    assert manifest.hash == edition.manifest.hash
    assert manifest.edition == name


def test_a_language_is_stored_and_hashed_in_format_3(tmp_path):
    english = dataset.load_edition("2.0").splits[PAIRED][:2]
    mixed = [english[0], replace(english[1], language="cs")]
    before = store.write_dataset(tmp_path / "english", {"pairs": english}, "2026-01-01")
    after = store.write_dataset(tmp_path / "mixed", {"pairs": mixed}, "2026-01-01")
    assert (before.format, after.format) == (2, 3)
    assert [item.language for item in dataset.load(tmp_path / "mixed").splits["pairs"]] == ["en", "cs"]
    assert [item.language for item in dataset.load(tmp_path / "english").splits["pairs"]] == ["en", "en"]


def test_a_column_outside_the_format_is_not_read(tmp_path):
    first = dataset.load_edition("1.0")
    store.export(first, tmp_path)
    path = tmp_path / first.manifest.splits[PAIRED].path
    table = pq.read_table(path)
    pq.write_table(table.append_column("cue", [["date"] * len(table)]), path)
    assert dataset.load(tmp_path).splits == first.splits


@pytest.mark.parametrize(("format", "complaint"), [(99, "format 99, from a newer colldate"), (0, "no format 0")])
def test_an_unknown_format_is_refused_by_name(tmp_path, format, complaint):
    (tmp_path / "manifest.json").write_text(json.dumps({"format": format}))
    with pytest.raises(InputError, match=complaint):
        dataset.load(tmp_path)
