"""Writes a dataset folder that `datasets.load_dataset` can open."""

import io
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.json as pa_json
import pyarrow.parquet as pq

from colldate_builder.dataset import loading
from colldate_builder.dataset.card import write_card
from colldate_builder.dataset.conversations import Training, conversation_file
from colldate_builder.dataset.editions import edition_of
from colldate_builder.dataset.formats import COLUMNS, Columns, oldest_format, stored_rows
from colldate_builder.dataset.loading import MANIFEST, Dataset, Manifest, SplitEntry, TrainingEntry
from colldate_builder.dataset.prompts import PROMPT_COLUMNS, are_prompts_of, prompt_rows
from colldate_builder.errors import InputError
from colldate_builder.item import Splits
from colldate_builder.support.files import clear_leftovers, pretty_json, write_atomically

CARD, FUNNEL, DROPPED = "README.md", "funnel.json", "dropped.jsonl.gz"

_ARROW_TYPES = {"text": pa.string(), "texts": pa.list_(pa.string()), "integer": pa.int64(), "flag": pa.bool_()}


def _arrow_types(columns: Columns) -> dict[str, pa.DataType]:
    """Explicit, so that dates stay strings and a column without values keeps its type."""
    types = {}
    for name, kind in columns.items():
        if isinstance(kind, Mapping):
            types[name] = pa.struct(_arrow_types(kind))
        else:
            types[name] = _ARROW_TYPES[kind]
    return types


def _parquet(rows: Sequence[Any], columns: Columns, format: int) -> bytes:
    schema = pa.schema(_arrow_types(columns), metadata={"colldate.format": str(format)})
    # Through JSON, because building a table from Python objects makes pyarrow import pandas.
    lines = io.BytesIO(msgspec.json.Encoder().encode_lines(rows))
    table = pa_json.read_json(lines, parse_options=pa_json.ParseOptions(explicit_schema=schema))
    buffer = io.BytesIO()
    pq.write_table(table.cast(schema), buffer, compression="zstd")
    return buffer.getvalue()


def check_destination(folder: Path) -> Manifest | None:
    """The manifest of the dataset that is about to be replaced. Any other content is refused, not overwritten."""
    clear_leftovers(folder)
    if (folder / MANIFEST).is_file():
        return loading.read_manifest(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and holds no colldate dataset. Give --out a new or empty folder.")
    return None


def _data_files(manifest: Manifest) -> list[str]:
    splits = [entry.path for entry in manifest.splits.values()]
    training = [entry.path for entry in manifest.training_entries]
    return [*splits, *manifest.prompts.values(), *training]


def _replace_files(folder: Path, manifest: Manifest, files: dict[str, bytes]) -> None:
    previous = check_destination(folder)
    if previous is None:  # Marks the folder as ours first, so that an interrupted write can be run again.
        write_atomically(folder / MANIFEST, pretty_json(manifest))
    for name, content in files.items():
        write_atomically(folder / name, content)
    write_atomically(folder / MANIFEST, pretty_json(manifest))
    if previous:
        outdated = {*_data_files(previous), FUNNEL, DROPPED} - set(files)
        for name in outdated:
            (folder / name).unlink(missing_ok=True)


def write_dataset(
    folder: Path,
    splits: Splits,
    acquired: str,
    extra_files: dict[str, bytes] | None = None,
    credits: Sequence[str] = (),
    training: Training | None = None,
) -> Manifest:
    """`credits` name the sources on the card, in Markdown."""
    format = oldest_format(chain(*splits.values()))
    entries = {}
    prompts = {}
    files = {}
    for name, items in splits.items():
        split_hash = loading.split_hash(items, format)
        # `datasets` caches by the card's file names, not by their content, so the hash is in the name.
        file_name = f"{name}-{split_hash[:16]}.parquet"
        entries[name] = SplitEntry(f"data/{file_name}", len(items), split_hash)
        files[entries[name].path] = _parquet(stored_rows(items, format), COLUMNS[format], format)
        prompts[name] = f"prompts/{file_name}"
        files[prompts[name]] = _parquet(prompt_rows(items), PROMPT_COLUMNS, format)
    training_entries: dict[str, dict[str, TrainingEntry]] = {}
    for configuration, rows_by_split in (training or {}).items():
        for name, rows in rows_by_split.items():
            entry, content = conversation_file(f"{configuration}-{name}", rows)
            training_entries.setdefault(configuration, {})[name] = entry
            files[entry.path] = content
    content_hash = loading.content_hash(splits, format)
    manifest = Manifest(format, edition_of(content_hash), acquired, content_hash, entries, prompts, training_entries)
    files[CARD] = write_card(manifest, splits, credits).encode()
    _replace_files(folder, manifest, files | (extra_files or {}))
    return manifest


def prompt_problems(dataset: Dataset) -> Iterator[str]:
    for name, path in dataset.manifest.prompts.items():
        try:
            stored = pq.ParquetFile(dataset.folder / path).read().to_pylist()
        except (pa.ArrowException, OSError):
            stored = None
        if stored is None or not are_prompts_of(stored, dataset.splits.get(name, ())):
            yield f"{path} does not hold the prompts of {name}"


def files_of(source: Dataset) -> list[str]:
    names = [*_data_files(source.manifest), CARD, FUNNEL, DROPPED, MANIFEST]
    return [name for name in names if (source.folder / name).is_file()]


def export(source: Dataset, folder: Path) -> None:
    names = [name for name in files_of(source) if name != MANIFEST]
    files = {name: (source.folder / name).read_bytes() for name in names}
    _replace_files(folder, source.manifest, files)
