"""The arguments of `colldate-build`. Each command's work is imported late, so that `--help` is quick."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from colldate_builder.cli import wiki_flags
from colldate_builder.support.command import iso_day, lazy_action, new_parser, run_command, whole_number

_COMMANDS = "colldate_builder.cli.commands"


def _add_destination(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="the dataset folder to write or replace")
    add("--acquired", type=iso_day, metavar="DAY", help="the day the input was fetched (today, UTC)")


def _add_dataset(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", nargs="?", metavar="DATASET", help="a folder, Hub id or edition (the latest)")


def _add_fictional_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(action=lazy_action(_COMMANDS, "fictional"))
    _add_destination(parser)
    add = parser.add_argument
    add("--records", type=whole_number(1), default=128, metavar="N", help="how many (128)")
    add("--seed", type=whole_number(0), default=0, help="seed of the names and dates (0)")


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
        ("fictional", "write fictional records alone", _add_fictional_arguments),
        ("verify", "check a dataset against the protocol, and with --api against a wiki", _add_verify_arguments),
        ("export", "write the shipped dataset, for load_dataset", _add_export_arguments),
        ("push", "upload a dataset to the Hugging Face Hub", _add_push_arguments),
    ):
        add_arguments(commands.add_parser(name, help=summary, description=summary, allow_abbrev=False))
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    return run_command(_parser(), argv)
