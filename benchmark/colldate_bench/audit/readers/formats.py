"""The kinds of file, a row each."""

import io
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from colldate_bench.audit.keys import LogOptions
from colldate_bench.audit.readers.csv_log import csv_records
from colldate_bench.audit.readers.json_log import json_records
from colldate_builder.errors import InputError

Rows = Iterator[tuple[Sequence[int], Any]]


def _json_rows(file: TextIO, name: str, options: LogOptions) -> Rows:
    for line, raw in json_records(file, name):
        yield (line,), raw


class FileFormat(NamedTuple):
    """A file is known by its suffix, or else by what it starts with."""

    suffixes: tuple[str, ...]
    starts: tuple[str, ...]
    read: Callable[[TextIO, str, LogOptions], Rows]


FORMATS = (
    FileFormat((".json", ".jsonl", ".ndjson"), ("{", "["), _json_rows),
    FileFormat((".csv", ".tsv"), ("",), csv_records),
)


def file_records(path: Path, options: LogOptions) -> Rows:
    with path.open("rb") as binary:
        encoding = options.encoding or json.detect_encoding(binary.peek(4))
        file = io.TextIOWrapper(binary, encoding)
        try:
            start = file.read(1 << 16).lstrip()
            file.seek(0)
            if "\0" in start[:64]:
                raise InputError(f"{path} is not text. Give JSON, JSON Lines or CSV, or name its --encoding.")
            by_suffix = [known for known in FORMATS if path.suffix.lower() in known.suffixes]
            by_start = [known for known in FORMATS if start.startswith(known.starts)]
            if start:
                yield from (by_suffix or by_start)[0].read(file, str(path), options)
        except UnicodeError:
            advice = "Save it as UTF-8, or give --encoding, such as cp1252."
            raise InputError(f"{path} is not {encoding.removesuffix('-sig')} text. {advice}") from None
