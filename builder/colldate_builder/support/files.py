"""Small file helpers that keep stored data whole."""

import hashlib
import json
import os
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

import msgspec

from colldate_builder.errors import InputError

T = TypeVar("T")

DATA = Path(__file__).parents[1] / "data"

_DRAFT = re.compile(r"\.(?P<name>.+)\.\d+\.tmp")
_LONGEST_NAME = 200  # Bytes. File systems allow 255, and a draft's name is a little longer.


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


def clear_drafts(folder: Path, names: Iterable[str]) -> None:
    """Removes what a killed `write_atomically` left of these files. The caller holds the folder's lock."""
    paths = {folder / name for name in names}
    for parent in {path.parent for path in paths}:
        for draft in parent.glob(".*.tmp"):
            found = _DRAFT.fullmatch(draft.name)
            if found and parent / found["name"] in paths:
                draft.unlink(missing_ok=True)


def file_name(name: str) -> str:
    """A safe name that keeps the letters of any script. Where that would not tell names apart, a hash follows."""
    slug = re.sub(r"[^\w.]+", "-", name).strip("-.").lower()
    lost_characters = any(not sign.isascii() and not sign.isalnum() for sign in name)
    if slug and not lost_characters and len(slug.encode()) <= _LONGEST_NAME:
        return slug
    mark = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:8]
    return f"{slug[: _LONGEST_NAME // 4]}-{mark}".lstrip("-")


def pretty_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n"


def digest(value: object) -> str:
    """SHA-256 of a value's JSON, whatever the order of its keys."""
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()


def text_encoding(path: Path) -> str:
    """UTF-8, unless the first bytes say UTF-16, as Windows tools write it."""
    with path.open("rb") as file:
        return json.detect_encoding(file.read(4))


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
    except RecursionError:
        raise InputError(f"{path} is nested too deeply.") from None


class _Versioned(msgspec.Struct):
    format: int


def check_version(found: int, known: int, what: object, kind: str = "format") -> None:
    """Refuses a version that this release does not know. It knows all from 1 to `known`."""
    if found > known:
        raise InputError(f"{what} has {kind} {found}, from a newer colldate. Upgrade to open it.")
    if found < 1:
        raise InputError(f"{what} is damaged: there is no {kind} {found}.")


def read_stored(path: Path, shape: type[T], known_format: int) -> T:
    """Read one of our JSON files, checking its format version before its fields."""
    content = path.read_bytes()
    try:
        found = msgspec.json.decode(content, type=_Versioned).format
        check_version(found, known_format, path)
        return msgspec.json.decode(content, type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
