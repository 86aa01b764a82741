"""The order of a split's pages. A run with a limit takes the first of them."""

from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter

from colldate_bench.studies.prompts import PROTOCOL
from colldate_bench.studies.records import FIXED_SUBSET
from colldate_builder.item import DISJOINT, Item, Splits, spread
from colldate_builder.support.draws import shuffle_key

# Its multiples, less their whole part, cover the range from 0 to 1 evenly however few are taken.
_GOLDEN_RATIO = 0.6180339887498949


def _in_proportion(items: Sequence[Item]) -> list[Item]:
    """An order whose every start has the whole's mix of predicates and styles, as nearly as whole pages allow."""
    kinds: dict[tuple[str, str], list[Item]] = defaultdict(list)
    # Within a kind the fixed subset leads, so that small runs of different studies share their pages.
    for item in sorted(items, key=lambda item: (not item.fixed_subset, shuffle_key(0, item.title))):
        kinds[item.predicate, item.style].append(item)

    placed = []
    by_size = sorted(kinds, key=lambda kind: (len(kinds[kind]), shuffle_key(0, *kind)))
    for number, kind in enumerate(by_size, 1):
        # A kind's pages stand at equal steps from 0 to 1. Each kind starts elsewhere, or the rare ones would bunch.
        start = number * _GOLDEN_RATIO % 1
        pages = kinds[kind]
        placed += [((start + step) / len(pages), item) for step, item in enumerate(pages)]
    return [item for _, item in sorted(placed, key=itemgetter(0))]


def _one_of_each_predicate_in_turn(items: Sequence[Item]) -> list[Item]:
    fixed = spread(item for item in items if item.fixed_subset)
    return fixed + spread(item for item in items if not item.fixed_subset)


def pages_of(splits: Splits, split: str, protocol: int = PROTOCOL) -> list[Item]:
    """A split's pages in the order that a limit takes them. A run of protocol 1 keeps the order that it began with."""
    if split == FIXED_SUBSET:
        items: Sequence[Item] = [item for item in splits.get(DISJOINT, ()) if item.fixed_subset]
    else:
        items = splits.get(split, ())
    return _one_of_each_predicate_in_turn(items) if protocol == 1 else _in_proportion(items)
