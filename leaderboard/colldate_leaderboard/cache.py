"""Remembers verified entries, so that a build scores only those that have changed.

A listing is stored under the hash of every byte of its entry, and holds only for the code and data that made it.
It lies in the user's own cache folder and never on the board, so a submission cannot bring one along.
"""

import hashlib
import os
from contextlib import suppress
from functools import cache
from importlib import metadata, resources
from pathlib import Path

import msgspec

from colldate_bench.runs.entry import FILES
from colldate_builder.support.files import digest, write_atomically
from colldate_leaderboard.listing import Listing, listing_of
from colldate_leaderboard.verify import check_files, verify_entry

_PACKAGES = ("colldate_builder", "colldate_bench", "colldate_leaderboard")
_SOURCES = (".py", ".toml")  # editions.toml holds the hash of each edition's data.
_SCORING_LIBRARIES = ("babel", "numpy", "regex")


class _Remembered(msgspec.Struct):
    code: str
    listing: Listing


def _file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _code_hash() -> str:
    parts = [metadata.version(library) for library in _SCORING_LIBRARIES]
    for package in _PACKAGES:
        paths = Path(str(resources.files(package))).rglob("*")
        parts += [_file_hash(path) for path in sorted(paths) if path.suffix in _SOURCES]
    return digest(parts)


def _place_of(folder: Path) -> Path:
    usual = Path.home() / ".cache/colldate"
    content = digest([_file_hash(folder / name) for name in FILES])
    return Path(os.environ.get("COLLDATE_CACHE") or usual) / "entries" / f"{content}.json"


def remember(folder: Path, listing: Listing) -> None:
    with suppress(OSError):  # Without a cache, the next build is only slower.
        write_atomically(_place_of(folder), msgspec.json.encode(_Remembered(_code_hash(), listing)))


def verified_anew(folder: Path) -> Listing:
    """Verifies the entry, whatever is remembered."""
    listing = listing_of(verify_entry(folder))
    remember(folder, listing)
    return listing


def verified_once(folder: Path) -> Listing:
    """Verifies the entry, unless this code has passed these very bytes before."""
    check_files(folder)
    with suppress(OSError, msgspec.DecodeError):
        remembered = msgspec.json.decode(_place_of(folder).read_bytes(), type=_Remembered)
        if remembered.code == _code_hash():
            return remembered.listing._replace(name=folder.name)
    return verified_anew(folder)
