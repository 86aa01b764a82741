"""Writes a dataset folder that `datasets.load_dataset` can open."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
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
from colldate_builder.dataset.destination import CARD, file_names, write_built, write_copy
from colldate_builder.dataset.editions import edition_of
from colldate_builder.dataset.formats import COLUMNS, Columns, oldest_format, stored_rows
from colldate_builder.dataset.loading import MANIFEST, Dataset, Manifest, SplitEntry, TrainingEntry
from colldate_builder.dataset.prompts import PROMPT_COLUMNS, are_prompts_of, prompt_rows
from colldate_builder.item import Item, Splits
from colldate_builder.support.iterables import batches

_PAGES_AT_ONCE = 250  # A page's prompts take many times the memory of its row.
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


def _parquet(
    items: Sequence[Item], rows_of: Callable[[Sequence[Item]], list[Any]], columns: Columns, format: int
) -> bytes:
    schema = pa.schema(_arrow_types(columns), metadata={"colldate.format": str(format)})
    buffer = io.BytesIO()
    with pq.ParquetWriter(buffer, schema, compression="zstd") as writer:
        for batch in batches(items, _PAGES_AT_ONCE):
            # Through JSON, because building a table from Python objects makes pyarrow import pandas.
            lines = io.BytesIO(msgspec.json.Encoder().encode_lines(rows_of(batch)))
            table = pa_json.read_json(lines, parse_options=pa_json.ParseOptions(explicit_schema=schema))
            writer.write_table(table.cast(schema))
    return buffer.getvalue()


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
        files[entries[name].path] = _parquet(items, partial(stored_rows, format=format), COLUMNS[format], format)
        prompts[name] = f"prompts/{file_name}"
        files[prompts[name]] = _parquet(items, prompt_rows, PROMPT_COLUMNS, format)
    training_entries: dict[str, dict[str, TrainingEntry]] = {}
    for configuration, rows_by_split in (training or {}).items():
        for name, rows in rows_by_split.items():
            entry, content = conversation_file(f"{configuration}-{name}", rows)
            training_entries.setdefault(configuration, {})[name] = entry
            files[entry.path] = content
    content_hash = loading.content_hash(entries)
    manifest = Manifest(format, edition_of(content_hash), acquired, content_hash, entries, prompts, training_entries)
    files[CARD] = write_card(manifest, splits, credits).encode()
    write_built(folder, manifest, files | (extra_files or {}))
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
    return [name for name in file_names(source.manifest) if (source.folder / name).is_file()]


def export(source: Dataset, folder: Path) -> None:
    if folder.exists() and folder.samefile(source.folder):
        return
    names = [name for name in files_of(source) if name != MANIFEST]
    files = {name: (source.folder / name).read_bytes() for name in names}
    write_copy(folder, source.manifest, files)
