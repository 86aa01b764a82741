"""A run's rows as a CSV or Parquet file."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import get_args, get_type_hints

from msgspec.structs import asdict, astuple

from colldate_bench.report.table_files import csv_text
from colldate_bench.scoring.rows import ReplyRow
from colldate_builder.errors import InputError


def _as_csv(rows: Sequence[ReplyRow]) -> bytes:
    text = csv_text([ReplyRow.__struct_fields__, *map(astuple, rows)])
    # Excel needs the byte order mark to read UTF-8. A NUL would end a reply in pandas and in R.
    return text.replace("\0", "\ufffd").encode("utf-8-sig")


def _as_parquet(rows: Sequence[ReplyRow]) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    # Declared, so that a column keeps its type in a run where it is empty.
    arrow_types = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
    fields = []
    for name, annotation in get_type_hints(ReplyRow).items():
        kind, *_ = get_args(annotation) or [annotation]
        fields.append((name, arrow_types[kind]))
    table = pa.Table.from_pylist([asdict(row) for row in rows], schema=pa.schema(fields))
    content = io.BytesIO()
    pq.write_table(table, content)
    return content.getvalue()


_WRITERS = {".csv": _as_csv, ".parquet": _as_parquet}


def writer_for(path: Path) -> Callable[[Sequence[ReplyRow]], bytes]:
    """What turns rows into the content of a file of that name."""
    if path.is_dir() or path.suffix.lower() not in _WRITERS:
        raise InputError(f"--out must name a file that ends in {' or '.join(_WRITERS)}, and {path} does not.")
    return _WRITERS[path.suffix.lower()]
