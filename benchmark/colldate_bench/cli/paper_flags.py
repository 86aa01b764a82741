"""The arguments of `colldate-bench paper`, `rows` and `export`. Light, so that `--help` is quick."""

import argparse
from pathlib import Path

from colldate_builder.support.command import lazy_action

COMMANDS = {
    "paper": "write the paper's tables and figures across runs",
    "rows": "write one row a reply, as CSV or Parquet",
    "export": "write a run's results in the Every Eval Ever schema",
}
_SOURCE_HELP = "a run folder, or the folder of a leaderboard entry"


def _add_paper_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folders", type=Path, nargs="+", metavar="RUN_OR_ENTRY", help=_SOURCE_HELP)
    add("--out", type=Path, required=True, metavar="DIR", help="a new folder, or one that this command wrote")
    add("--with-paper", action="store_true", help="add the paper's own figures, credited and set apart")
    add("--common-pages", action="store_true", help="use only the pages that all runs of a study and split share")
    add("--label", action="append", default=[], metavar="TEXT", help="a run's name; give one for each, in order")


def _add_rows_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="RUN_OR_ENTRY", help=_SOURCE_HELP)
    add("--out", type=Path, required=True, metavar="FILE", help="ends in .csv or .parquet")


def _add_export_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="RUN_OR_ENTRY", help=_SOURCE_HELP)
    add("--out", type=Path, required=True, metavar="DIR", help="the record is added under DIR/data")
    add("--model-name", metavar="OWNER/NAME", help="the public name of a local or served model")
    add("--organization", default="unknown", metavar="NAME", help="who ran it (unknown)")
    relationships = ("first_party", "third_party", "collaborative", "other")
    add("--relationship", choices=relationships, default="other", help="theirs to the model's maker (other)")


def add_flags(name: str, parser: argparse.ArgumentParser) -> None:
    """Gives the parser of one of `COMMANDS` its flags and its action."""
    parser.set_defaults(action=lazy_action("colldate_bench.cli.paper_commands", name))
    {"paper": _add_paper_flags, "rows": _add_rows_flags, "export": _add_export_flags}[name](parser)
