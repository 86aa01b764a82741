"""What every command that builds a dataset writes and prints."""

from collections.abc import Sequence
from pathlib import Path

from colldate_builder.dataset import store
from colldate_builder.dataset.conversations import Training
from colldate_builder.dataset.destination import DROPPED, FUNNEL
from colldate_builder.dataset.loading import Manifest
from colldate_builder.funnel import FORMAT, Funnel
from colldate_builder.item import Splits
from colldate_builder.support.files import pretty_json
from colldate_builder.support.terminal import print_table


def print_funnel(funnel: Funnel) -> None:
    rows = []
    for unit, filters in funnel.counts().items():
        rows += [(unit, name, f"{count:,}") for name, count in filters.items()]
    print_table(f"Funnel ({DROPPED} lists each drop)", ("unit", "filter", "count"), rows, text_columns=2)


def write_splits(
    out: Path,
    splits: Splits,
    funnel: Funnel | None = None,
    credits: Sequence[str] = (),
    training: Training | None = None,
) -> Manifest:
    """The funnel must be closed."""
    funnel_files = None
    if funnel:
        funnel_files = {FUNNEL: pretty_json({"format": FORMAT, **funnel.counts()}), DROPPED: funnel.listing.getvalue()}
    acquired = max(item.newer.acquired for items in splits.values() for item in items)
    manifest = store.write_dataset(out, splits, acquired, funnel_files, credits, training)
    rows = []
    for name, items in splits.items():
        predicates = {item.predicate for item in items}
        rows.append((name, len(items), len(predicates)))
    print_table(f"Wrote {out}", ("split", "pages", "predicates"), rows)
    print(f"Edition {manifest.edition}, acquired {acquired}, content hash {manifest.hash}")
    return manifest
