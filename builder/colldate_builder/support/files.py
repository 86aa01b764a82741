"""Small file helpers that keep stored data whole."""

import hashlib
import os
import tomllib
from pathlib import Path
from typing import TypeVar

import msgspec

from colldate_builder.errors import InputError

T = TypeVar("T")


def write_atomically(path: Path, content: bytes | str) -> None:
    """A crash or a full disk leaves the old file, never half of the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def pretty_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n"


def digest(value: object) -> str:
    """SHA-256 of a value's JSON, whatever the order of its keys."""
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()


def text_encoding(path: Path) -> str:
    """UTF-8, unless a byte order mark says UTF-16, as Windows tools write it."""
    with path.open("rb") as file:
        return "utf-16" if file.read(2) in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding=text_encoding(path))
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 or UTF-16 text. Save it as UTF-8.") from None


def read_toml(path: Path, shape: type[T]) -> T:
    try:
        return msgspec.convert(tomllib.loads(read_text(path)), shape)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {error}") from None


class _Versioned(msgspec.Struct):
    format: int


def read_stored(path: Path, shape: type[T], known_format: int) -> T:
    """Read one of our JSON files, checking its format version before its fields."""
    content = path.read_bytes()
    try:
        found = msgspec.json.decode(content, type=_Versioned).format
        if found > known_format:
            raise InputError(f"{path} has format {found}, from a newer colldate. Upgrade to open it.")
        return msgspec.json.decode(content, type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
