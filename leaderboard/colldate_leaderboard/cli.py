"""The arguments of `colldate-board`. The work is in `actions`, imported late so that `--help` is quick."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from colldate_builder.support.command import lazy_action, new_parser, run_command

_REPOSITORY_HELP = "the repository that takes submissions (the one in the package's metadata)"


def main(argv: Sequence[str] | None = None) -> int:
    parser = new_parser("colldate-board", "Submit a run to the leaderboard, verify its entries, and build its site.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.set_defaults(action=lazy_action("colldate_leaderboard.actions", name))
        sub.add_argument("--board", type=Path, default=Path("leaderboard"), metavar="DIR", help="(leaderboard)")
        return sub

    add = command("submit", "check a run and write it as an entry").add_argument
    add("run", type=Path, metavar="RUN_DIR")
    add("--split", action="append", default=[], metavar="NAME", help="submit only this split; repeatable")
    add("--name", help="the entry's folder (from the model and the mode)")
    add("--model-name", metavar="NAME", help="the public name of a model that ran from a local path")
    add("--adapter-name", metavar="NAME", help="the public name of an adapter that ran from a local path")
    add(
        "--trained-on",
        action="append",
        default=[],
        metavar="PART",
        help="which of our data the model trained on: none, unknown, a training configuration or a split; repeatable",
    )
    add("--dry-run", action="store_true", help="show what would be published, and write nothing")
    add("--replace", action="store_true", help="overwrite an entry of the same name")
    add("--hub", metavar="REPO", help="open a pull request on this Hub dataset, OWNER/NAME")
    add("--repository", metavar="URL", help=_REPOSITORY_HELP)
    command("verify", "recompute every entry from its replies")
    add = command("build", "verify, then write the static site").add_argument
    add("--out", type=Path, default=Path("site"), metavar="SITE", help="(site)")
    add("--repository", metavar="URL", help=_REPOSITORY_HELP)
    return run_command(parser, argv)
