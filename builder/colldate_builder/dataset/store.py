"""Writes a dataset folder that `datasets.load_dataset` can open."""

import io
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import jinja2
import msgspec
import pyarrow as pa
import pyarrow.json as pa_json
import pyarrow.parquet as pq

from colldate_builder.dataset import loading
from colldate_builder.dataset.editions import edition_of, editions
from colldate_builder.dataset.loading import MANIFEST, Dataset, Manifest, SplitEntry
from colldate_builder.errors import InputError
from colldate_builder.item import Item, Splits
from colldate_builder.support.files import pretty_json, read_stored, write_atomically

CARD, FUNNEL, DROPPED = "README.md", "funnel.json", "dropped.jsonl.gz"


def _schema() -> pa.Schema:
    """Explicit, so that dates stay strings and a column without values keeps its type."""
    text, texts = pa.string(), pa.list_(pa.string())
    revision = pa.struct(
        {"revision_id": pa.int64(), **dict.fromkeys(("timestamp", "acquired", "url", "raw", "plain"), text)}
    )
    types = {"page_id": pa.int64(), "earlier_aliases": texts, "later_aliases": texts, "fixed_subset": pa.bool_()}
    types |= {"older": revision, "newer": revision}
    columns = {name: types.get(name, text) for name in Item.__struct_fields__}
    return pa.schema(columns, metadata={"colldate.format": str(loading.FORMAT)})


def _parquet(items: Sequence[Item]) -> bytes:
    buffer = io.BytesIO()
    # Through JSON, because building a table from Python objects makes pyarrow import pandas.
    rows, schema = io.BytesIO(msgspec.json.Encoder().encode_lines(items)), _schema()
    table = pa_json.read_json(rows, parse_options=pa_json.ParseOptions(explicit_schema=schema))
    pq.write_table(table.cast(schema), buffer, compression="zstd")
    return buffer.getvalue()


def _card(manifest: Manifest, splits: Splits) -> str:
    edition = editions().get(manifest.edition)
    source = loading.shipped("cards/dataset.md").read_text(encoding="utf-8")
    return (
        jinja2.Environment(trim_blocks=True, keep_trailing_newline=True)
        .from_string(source)
        .render(
            manifest=manifest,
            predicates={
                name: Counter(item.predicate for item in items).most_common() for name, items in splits.items()
            },
            about=edition.about.strip() if edition else None,
        )
    )


def check_destination(folder: Path) -> Manifest | None:
    """The manifest of the dataset that is about to be replaced. Any other content is refused, not overwritten."""
    if (folder / MANIFEST).is_file():
        return read_stored(folder / MANIFEST, Manifest, loading.FORMAT)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and holds no colldate dataset. Give --out a new or empty folder.")
    return None


def _replace_files(folder: Path, manifest: Manifest, files: dict[str, bytes]) -> None:
    previous = check_destination(folder)
    if previous is None:  # Marks the folder as ours first, so that an interrupted write can be run again.
        write_atomically(folder / MANIFEST, pretty_json(manifest))
    for name, content in (files | {MANIFEST: pretty_json(manifest)}).items():
        write_atomically(folder / name, content)
    old_splits = (entry.path for entry in previous.splits.values()) if previous else ()
    for name in {*old_splits, FUNNEL, DROPPED} - set(files):
        (folder / name).unlink(missing_ok=True)


def write_dataset(folder: Path, splits: Splits, acquired: str, extra_files: dict[str, bytes] | None = None) -> Manifest:
    entries = {}
    for name, items in splits.items():
        split_hash = loading.split_hash(items)
        # `datasets` caches by the card's file names, not by their content, so the hash is in the name.
        entries[name] = SplitEntry(f"data/{name}-{split_hash[:16]}.parquet", len(items), split_hash)
    content_hash = loading.content_hash(splits)
    manifest = Manifest(loading.FORMAT, edition_of(content_hash), acquired, content_hash, entries)
    files = {entries[name].path: _parquet(items) for name, items in splits.items()}
    _replace_files(folder, manifest, files | {CARD: _card(manifest, splits).encode()} | (extra_files or {}))
    return manifest


def files_of(source: Dataset) -> list[str]:
    names = [*(entry.path for entry in source.manifest.splits.values()), CARD, FUNNEL, DROPPED, MANIFEST]
    return [name for name in names if (source.folder / name).is_file()]


def export(source: Dataset, folder: Path) -> None:
    _replace_files(folder, source.manifest, {name: (source.folder / name).read_bytes() for name in files_of(source)})
