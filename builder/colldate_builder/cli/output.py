"""What every command that builds a dataset writes and prints."""

import gzip
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

from colldate_builder.dataset import store
from colldate_builder.dataset.conversations import Training
from colldate_builder.dataset.destination import DROPPED, FUNNEL
from colldate_builder.funnel import FORMAT, Funnel
from colldate_builder.item import Splits
from colldate_builder.support.files import pretty_json
from colldate_builder.support.terminal import print_table


class Built(NamedTuple):
    """`funnel_files` are the funnel's counts and its list of drops, by file name."""

    splits: Splits
    funnel: Funnel
    funnel_files: dict[str, bytes]


def build_with_funnel(make_splits: Callable[[Funnel], Splits], show: bool = True) -> Built:
    """Runs a build and prints its funnel. The list of drops waits on disk, since it grows with the input."""
    with tempfile.TemporaryFile() as packed:
        with gzip.GzipFile("", "wb", fileobj=packed, mtime=0) as listing:
            funnel = Funnel(cast(BinaryIO, listing))
            splits = make_splits(funnel)
        packed.seek(0)
        dropped = packed.read()

    counts = funnel.counts()
    rows = []
    for unit, filters in counts.items():
        rows += [(unit, name, f"{count:,}") for name, count in filters.items()]
    title = f"Funnel ({DROPPED} lists each drop)"
    if show:
        print_table(title, ("unit", "filter", "count"), rows, text_columns=2)

    files = {FUNNEL: pretty_json({"format": FORMAT, **counts}), DROPPED: dropped}
    return Built(splits, funnel, files)


def write_splits(
    out: Path,
    splits: Splits,
    extra_files: dict[str, bytes] | None = None,
    credits: Sequence[str] = (),
    training: Training | None = None,
) -> None:
    acquired = max(item.newer.acquired for items in splits.values() for item in items)
    manifest = store.write_dataset(out, splits, acquired, extra_files, credits, training)
    rows = []
    for name, items in splits.items():
        predicates = {item.predicate for item in items}
        rows.append((name, len(items), len(predicates)))
    print_table(f"Wrote {out}", ("split", "pages", "predicates"), rows)
    print(f"Edition {manifest.edition}, acquired {acquired}, content hash {manifest.hash}")
