"""Reads Parquet. A row's number stands for its line."""

from collections.abc import Iterator
from datetime import date
from typing import Any, BinaryIO

from colldate_bench.audit.logs.files.rows import filled_cells, table_records
from colldate_bench.audit.logs.reading import Rows, Skip
from colldate_bench.audit.records.options import LogOptions
from colldate_builder.errors import InputError, first_line

_BATCH = 256


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        # A struct has every field in every row, where the object that it came from had only some.
        return {key: _as_json(inner) for key, inner in value.items() if inner is not None}
    if isinstance(value, list | tuple):
        return [_as_json(inner) for inner in value]
    if isinstance(value, date):
        return value.isoformat()
    return value if isinstance(value, str | int | float | None) else str(value)


def _rows(file: BinaryIO, name: str, options: LogOptions) -> Iterator[tuple[int, dict[str, Any]]]:
    import pyarrow.parquet  # Slow to load, and most logs are text.

    number = 0
    try:
        for batch in pyarrow.parquet.ParquetFile(file).iter_batches(_BATCH):
            for row in batch.to_pylist(maps_as_pydicts="lossy"):
                number += 1
                yield number, filled_cells(_as_json(row), options)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{name} is a damaged Parquet file: {first_line(error)}") from None


def parquet_records(file: BinaryIO, name: str, options: LogOptions, skip: Skip) -> Rows:
    return table_records(_rows(file, name, options), name, options, skip)
