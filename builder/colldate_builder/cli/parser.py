"""The arguments of `colldate-build`. Each command's work is imported late, so that `--help` is quick."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from colldate_builder.cli import wiki_flags
from colldate_builder.support.command import add_date_order, iso_day, lazy_action, new_parser, run_command, whole_number

_COMMANDS = "colldate_builder.cli.commands"
_RECORD_COMMANDS = "colldate_builder.cli.record_commands"
_SPLIT_NAME = re.compile(r"\w{1,64}", re.ASCII)
# Spelt out, since importing `item` would slow `--help` down.
_OPEN_RECORD = "open_record"
_TAKEN_NAMES = ("all", "fixed_subset", "english_date", "fictional_record")


def _split_name(text: str) -> str:
    """One that `datasets` and `colldate-bench --split` can both take."""
    if not _SPLIT_NAME.fullmatch(text):
        raise ArgumentTypeError(f"{text!r} is not a name of up to 64 letters, digits and underscores, such as my_pairs")
    if text.lower() in _TAKEN_NAMES:
        raise ArgumentTypeError(f"{text!r} has a meaning of its own; choose another name")
    return text


def _add_destination(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="the dataset folder to write or replace")
    add("--acquired", type=iso_day, metavar="DAY", help="the day the input was fetched (today, UTC)")


def _add_dataset(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", nargs="?", metavar="DATASET", help="a folder, Hub id or edition (the latest)")


def _add_git_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(action=lazy_action(_RECORD_COMMANDS, "git"))
    add = parser.add_argument
    add("clone", type=Path, metavar="CLONE", help="a whole clone, or a bare repository")
    add("--recipe", required=True, metavar="NAME|FILE", help="a shipped recipe, such as markdown, or a TOML file")
    _add_destination(parser)
    add("--split", type=_split_name, default=_OPEN_RECORD, metavar="NAME", help="the split to write (%(default)s)")
    add("--commit", default="HEAD", help="read the history up to this commit (HEAD)")
    add("--since", type=iso_day, metavar="DAY", help="keep changes made from this day")
    add("--until", type=iso_day, metavar="DAY", help="the last day that the clone knows of (the acquisition day)")
    add("--pages", type=whole_number(1), metavar="N", help="most pages, spread over the facts (all)")
    add("--seed", type=whole_number(0), default=0, help="seed of the draw (0)")
    add("--exclusions", type=Path, action="append", default=[], metavar="FILE", help="pairs to leave out, in TOML")


def _add_import_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(action=lazy_action(_RECORD_COMMANDS, "import_pairs"))
    parser.epilog = (
        "Columns, in any case and spacing: title, question, older_text, newer_text, older_timestamp, newer_timestamp, "
        "earlier_answer, later_answer; optionally predicate, url, older_url, newer_url, earlier_aliases, "
        "later_aliases, cue, language."
    )
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="CSV, JSON Lines, JSON, Parquet or .xlsx")
    _add_destination(parser)
    add("--split", type=_split_name, default="imported", metavar="NAME", help="the split to write (imported)")
    add("--language", metavar="TAG", help="of the pairs, such as de or pt-BR, where no column gives it (en)")
    add_date_order(add)
    add("--strict", action="store_true", help="write nothing if any row breaks the protocol")


def _add_edition_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(action=lazy_action("colldate_builder.cli.edition_command", "edition"))
    add = partial(parser.add_argument, type=Path, required=True)
    add("--sample", metavar="FILE", help="the export of Wikipedia that the dataset card describes")
    add("--clones", metavar="DIR", help="holds a clone of each history, named as its recipe is")
    add("--out", metavar="DIR", help="the dataset folder to write or replace")


def _add_fictional_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(action=lazy_action(_COMMANDS, "fictional"))
    _add_destination(parser)
    add = parser.add_argument
    add("--records", type=whole_number(1), default=128, metavar="N", help="how many (128)")
    add("--seed", type=whole_number(0), default=0, help="seed of the names and dates (0)")


def _add_training_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(action=lazy_action("colldate_builder.cli.training_command", "training"))
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="the dataset folder to write or replace")
    # Fewer records could not show that no shortcut fits them.
    size = partial(add, type=whole_number(50), metavar="N")
    size("--records", default=2000, help="records of the train split, two examples each (%(default)s)")
    size("--validation-records", default=200, help="records of the validation split (%(default)s)")
    add("--seed", type=whole_number(0), default=0, help="seed of the names and dates (0)")
    add("--against", action="append", default=[], metavar="DATASET", help="also share nothing with this dataset")


def _add_verify_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(action=lazy_action(_COMMANDS, "verify"))
    _add_dataset(parser)
    wiki_flags.add_client_options(parser, None)
    parser.add_argument(
        "--recovered",
        type=Path,
        default=Path("recovered-revision-ids.json"),
        metavar="FILE",
        help="where revision ids found on the wiki go",
    )


def _add_export_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(action=lazy_action(_COMMANDS, "export"))
    _add_dataset(parser)
    parser.add_argument("--out", type=Path, default=Path("colldate-swap"), metavar="DIR", help="(colldate-swap)")


def _add_push_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(action=lazy_action(_COMMANDS, "push"))
    _add_dataset(parser)
    parser.add_argument("--repo", required=True, metavar="OWNER/NAME")
    parser.add_argument("--private", action="store_true", help="create the repository as private")


def _parser() -> ArgumentParser:
    parser = new_parser("colldate-build", "Build, check and publish colldate-swap datasets.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary, add_arguments in (
        ("dump", "build from MediaWiki XML exports (plain, xz, bzip2 or gzip)", wiki_flags.add_dump_arguments),
        ("wiki", "build from a live MediaWiki", wiki_flags.add_wiki_arguments),
        ("git", "build from records or documents in a git repository", _add_git_arguments),
        ("import", "build from a table of your own pairs", _add_import_arguments),
        ("edition", "draw the latest edition again from its sources, and check its hash", _add_edition_arguments),
        ("fictional", "write fictional test records alone; never train on them", _add_fictional_arguments),
        ("training", "write invented training data that shares nothing with a test split", _add_training_arguments),
        ("verify", "check a dataset against the protocol, and with --api against a wiki", _add_verify_arguments),
        ("export", "write the shipped dataset, for load_dataset", _add_export_arguments),
        ("push", "upload a dataset to the Hugging Face Hub", _add_push_arguments),
    ):
        add_arguments(commands.add_parser(name, help=summary, description=summary, allow_abbrev=False))
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    return run_command(_parser(), argv)
