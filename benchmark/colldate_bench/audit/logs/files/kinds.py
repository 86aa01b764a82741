"""The kinds of file, a row each."""

import gzip
import io
import json
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from colldate_bench.audit.logs.files.json_lines import json_records
from colldate_bench.audit.logs.files.parquet import parquet_records
from colldate_bench.audit.logs.files.sheets import csv_records, xlsx_records
from colldate_bench.audit.logs.reading import Reading, Rows, Skip
from colldate_bench.audit.records.options import LogOptions
from colldate_builder.errors import InputError, first_line, option

_BUFFER_BYTES = 1 << 18
_GZIP = b"\x1f\x8b"


def _json_rows(file: Any, name: str, options: LogOptions, skip: Skip) -> Rows:
    for line, raw in json_records(file, name, skip):
        yield (line,), raw


class FileKind(NamedTuple):
    """A binary file is known by its first bytes. A text is known by its suffix, or else by how it starts."""

    name: str
    read: Callable[[Any, str, LogOptions, Skip], Rows]
    magic: bytes | None = None
    suffixes: tuple[str, ...] = ()
    starts: tuple[str, ...] = ()


KINDS = (
    FileKind("Parquet", parquet_records, magic=b"PAR1"),
    FileKind("xlsx", xlsx_records, magic=b"PK\x03\x04"),
    FileKind("JSON", _json_rows, suffixes=(".json", ".jsonl", ".ndjson"), starts=("{", "[")),
    FileKind("CSV", csv_records, suffixes=(".csv", ".tsv"), starts=("",)),
)
_NOT_READ = {b"BZh": "bzip2", b"\xfd7zX": "xz", b"\x28\xb5\x2f\xfd": "Zstandard", b"\xd0\xcf\x11\xe0": "xls"}
_CHOICES = "Give JSON, JSON Lines, CSV, Parquet or xlsx, plain or in gzip"


def _text_rows(binary: Any, path: Path, options: LogOptions, reading: Reading) -> Rows:
    encoding = options.encoding or json.detect_encoding(binary.peek(4))
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        with io.TextIOWrapper(binary, encoding) as file:
            start = file.read(1 << 16).lstrip()
            file.seek(0)
            if "\0" in start[:64]:
                raise InputError(f"{path} is not text. {_CHOICES}, or name its {option('encoding')}.")
            by_suffix = [known for known in KINDS if suffix in known.suffixes]
            by_start = [known for known in KINDS if start.startswith(known.starts)]
            if start:
                chosen = (by_suffix or by_start)[0]
                reading.recognise(chosen.name)
                yield from chosen.read(file, str(path), options, reading.skip)
    except UnicodeError:
        advice = f"Save it as UTF-8, or name its encoding, as in {option('encoding', 'cp1252')}."
        raise InputError(f"{path} is not {encoding.removesuffix('-sig')} text. {advice}") from None


def _rows(binary: Any, path: Path, options: LogOptions, reading: Reading) -> Rows:
    start = binary.peek(4)
    for magic, name in _NOT_READ.items():
        if start.startswith(magic):
            raise InputError(f"{path} is in the {name} format. {_CHOICES}.")
    for known in KINDS:
        if known.magic and start.startswith(known.magic):
            reading.recognise(known.name)
            return known.read(binary, str(path), options, reading.skip)
    return _text_rows(binary, path, options, reading)


def file_rows(path: Path, options: LogOptions, reading: Reading) -> Rows:
    with io.BufferedReader(io.FileIO(path), _BUFFER_BYTES) as binary:
        if not binary.seekable():
            raise InputError(f"{path} is a pipe. Save the log to a file; gzip is read as it is.")
        if not binary.peek(2).startswith(_GZIP):
            yield from _rows(binary, path, options, reading)
            return
        reading.recognise("gzip")
        try:
            with gzip.open(binary) as unpacked:
                yield from _rows(unpacked, path, options, reading)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{path} is a damaged gzip file: {first_line(error)}.") from None
