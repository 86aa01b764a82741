"""What `colldate-build training` does."""

from argparse import Namespace

from colldate_builder.dataset import load, store
from colldate_builder.dataset.destination import check_replaceable
from colldate_builder.dataset.editions import editions
from colldate_builder.item import today
from colldate_builder.support.terminal import print_table
from colldate_builder.training.checks import BEST_SHORTCUT
from colldate_builder.training.configurations import checked_training


def training(arguments: Namespace) -> None:
    check_replaceable(arguments.out, [])
    test_items = [item for source in arguments.against for items in load(source).splits.values() for item in items]
    checked = checked_training(test_items, arguments.records, arguments.validation_records, arguments.seed)
    manifest = store.write_dataset(arguments.out, {}, today().isoformat(), training=checked.rows)

    train, validation = checked.shortcuts.values()
    shares = [(name, f"{train[name]:.0%}", f"{validation[name]:.0%}") for name in train]
    print_table(f"Shortcuts, each right on at most {BEST_SHORTCUT:.0%}", ("taking", "train", "validation"), shares)
    sizes = [(name, *(entry.rows for entry in splits.values())) for name, splits in manifest.training.items()]
    print_table(f"Wrote {arguments.out}", ("configuration", "train", "validation"), sizes)
    datasets = ", ".join([*editions(), *arguments.against])
    print(f"No name, value, relation or record is in a test split of: {datasets}.")
