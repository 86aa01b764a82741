"""The files of the training configurations. A column is a list of chat messages, as TRL takes them, or of labels."""

import hashlib
import io
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from colldate_builder.dataset.loading import Dataset, TrainingEntry
from colldate_builder.support.iterables import batches

Row = dict[str, list[dict[str, str]] | list[str]]
Training = Mapping[str, Mapping[str, Iterable[Row]]]  # By configuration, then by split.

_ROWS_A_BATCH = 10_000


def conversation_file(name: str, rows: Iterable[Row]) -> tuple[TrainingEntry, bytes]:
    """Rows are written in batches, so that a large set is never in memory as text."""
    rows = iter(rows)
    first = next(rows)
    schema = pa.Table.from_pylist([first]).schema
    digest = hashlib.sha256()
    count = 0
    buffer = io.BytesIO()
    with pq.ParquetWriter(buffer, schema, compression="zstd") as writer:
        for batch in batches(chain([first], rows), _ROWS_A_BATCH):
            writer.write_table(pa.Table.from_pylist(batch, schema))
            digest.update(msgspec.json.Encoder().encode_lines(batch))
            count += len(batch)
    rows_hash = digest.hexdigest()
    return TrainingEntry(f"training/{name}-{rows_hash[:16]}.parquet", count, rows_hash), buffer.getvalue()


def _stored_hash(path: Path) -> str | None:
    digest = hashlib.sha256()
    try:
        for batch in pq.ParquetFile(path).iter_batches(_ROWS_A_BATCH):
            digest.update(msgspec.json.Encoder().encode_lines(batch.to_pylist()))
    except (pa.ArrowException, OSError):
        return None
    return digest.hexdigest()


def training_problems(dataset: Dataset) -> Iterator[str]:
    for entry in dataset.manifest.training_entries:
        if _stored_hash(dataset.folder / entry.path) != entry.hash:
            yield f"{entry.path} does not hold the examples that were checked when it was built"
