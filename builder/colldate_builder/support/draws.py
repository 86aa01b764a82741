"""Seeded draws that give the same order on every machine."""

import hashlib


def shuffle_key(*parts: object) -> bytes:
    """A sort key that stands in for a shuffle, and is the same on every Python."""
    return hashlib.sha256("\0".join(map(str, parts)).encode()).digest()
