"""Leaves out the pairs that someone has read and found wrong."""

import logging
from collections.abc import Iterable
from pathlib import Path

import msgspec

from colldate_builder.funnel import Funnel, Pair
from colldate_builder.item import Item
from colldate_builder.support.files import DATA, read_toml

SHIPPED_EXCLUSIONS = DATA / "exclusions.toml"

Exclusions = dict[Pair, str]  # Each with its reason.

logger = logging.getLogger(__name__)


class _Exclusion(msgspec.Struct, forbid_unknown_fields=True):
    """Names one pair by its answers, so that a later change of the same fact is still found."""

    title: str
    predicate: str
    earlier: str
    later: str
    reason: str


class ExclusionFile(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    exclude: tuple[_Exclusion, ...] = ()

    @property
    def exclusions(self) -> Exclusions:
        return {(each.title, each.predicate, each.earlier, each.later): each.reason for each in self.exclude}


def read_exclusions(paths: Iterable[Path]) -> Exclusions:
    exclusions: Exclusions = {}
    for path in paths:
        exclusions |= read_toml(path, ExclusionFile).exclusions
    return exclusions


def is_allowed(item: Item, exclusions: Exclusions, funnel: Funnel) -> bool:
    """An excluded item is counted in the funnel."""
    pair = (item.title, item.predicate, item.earlier_answer, item.later_answer)
    if pair not in exclusions:
        return True
    funnel.excluded.add(pair)
    funnel.drop("pair", "excluded", item.title, item.predicate, exclusions[pair])
    return False


def warn_of_unused(exclusions: Exclusions, funnel: Funnel) -> None:
    for pair in exclusions:
        if pair not in funnel.excluded:
            logger.warning("no pair matches your exclusion of %r, %s, from %r to %r.", *pair)
