"""Sorts things into groups."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Member = TypeVar("Member")
Key = TypeVar("Key")


def grouped(members: Iterable[Member], key_of: Callable[[Member], Key]) -> dict[Key, list[Member]]:
    """Groups come in the order of their first members. Unlike for `itertools.groupby`, members may lie apart."""
    groups: dict[Key, list[Member]] = {}
    for member in members:
        groups.setdefault(key_of(member), []).append(member)
    return groups
