"""The arguments of `colldate-build`. Each command's work is imported late, so that `--help` is quick."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from colldate_builder.support.command import (
    add_date_order,
    iso_day,
    lazy_action,
    new_parser,
    non_negative,
    run_command,
    whole_number,
)

ENGLISH_WIKIPEDIA = "https://en.wikipedia.org/w/api.php"

_Add = Callable[..., object]  # A parser's `add_argument`.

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


def _add_out(add: _Add) -> None:
    add("--out", type=Path, required=True, metavar="DIR", help="the dataset folder to write or replace")


def _add_destination(add: _Add) -> None:
    _add_out(add)
    add("--acquired", type=iso_day, metavar="DAY", help="the day the input was fetched (today, UTC)")


def _add_seed(add: _Add, of_what: str) -> None:
    add("--seed", type=whole_number(0), default=0, help=f"seed of {of_what} (0)")


def _add_selection(add: _Add, until_help: str, window_required: bool = False) -> None:
    day = partial(add, type=iso_day, required=window_required, metavar="DAY")
    day("--since", help="keep changes made from this day")
    day("--until", help=until_help)
    add("--exclusions", type=Path, action="append", default=[], metavar="FILE", help="pairs to leave out, in TOML")


def _add_dataset(add: _Add) -> None:
    add("dataset", nargs="?", metavar="DATASET", help="a folder, Hub id or edition (the latest)")


def _add_cohort_options(add: _Add, window_required: bool) -> None:
    count = whole_number(0)
    add("--main-pages", type=count, default=595, metavar="N", help="most pages in paired_revision (595)")
    add("--disjoint-pages", type=count, default=596, metavar="N", help="most pages in disjoint_cohort (596)")
    add("--fictional", type=count, default=128, metavar="N", help="fictional records (128)")
    _add_seed(add, "the draw and of the fictional records")
    _add_selection(add, "ignore revisions after this day", window_required)
    add("--predicates", type=Path, action="append", default=[], metavar="FILE", help="a TOML file of further facts")
    add("--no-shipped-exclusions", action="store_true", help="keep the pairs that colldate knows to be wrong")


def _add_client_options(add: _Add, api: str | None) -> None:
    """How to reach a wiki. With no default `api`, reaching one is optional."""
    default = " (English Wikipedia)" if api else ""
    add("--api", default=api, metavar="URL", help=f"the wiki's api.php{default}")
    add("--contact", required=bool(api), help="your e-mail address, URL or User:Name; sent in the User-Agent")
    add("--rate", type=non_negative, default=180, metavar="N", help="most requests a minute (180)")


def _dump_flags(add: _Add) -> None:
    add("files", type=Path, nargs="+", metavar="FILE")
    _add_destination(add)
    _add_cohort_options(add, window_required=False)


def _wiki_flags(add: _Add) -> None:
    _add_out(add)
    _add_cohort_options(add, window_required=True)
    _add_client_options(add, ENGLISH_WIKIPEDIA)
    add("--title", action="append", default=[], help="a page to read; repeatable")
    add("--titles", type=Path, metavar="FILE", help="a file of titles, one a line")
    add("--category", action="append", default=[], metavar="NAME", help="a category's pages; repeatable")
    add("--infobox", action="append", default=[], metavar="NAME", help="a template's pages; `all` for the catalogue's")
    add("--search", action="append", default=[], metavar="QUERY", help="the pages that the wiki finds; repeatable")
    add("--pages-per-source", type=whole_number(1), metavar="N", help="most pages from a category, infobox or search")
    add("--exhaustive", action="store_true", help="read every revision of every listed page; far slower")
    add("--cache", type=Path, default=Path(".colldate-cache"), metavar="DIR", help="saved answers (.colldate-cache)")
    add(
        "--wikidata-api",
        metavar="URL",
        help="a Wikibase for aliases (Wikidata, for English Wikipedia); `none` for none",
    )


def _git_flags(add: _Add) -> None:
    add("clone", type=Path, metavar="CLONE", help="a whole clone, or a bare repository")
    add("--recipe", required=True, metavar="NAME|FILE", help="a shipped recipe, such as markdown, or a TOML file")
    _add_destination(add)
    add("--split", type=_split_name, default=_OPEN_RECORD, metavar="NAME", help="the split to write (%(default)s)")
    add("--commit", default="HEAD", help="read the history up to this commit (HEAD)")
    add("--pages", type=whole_number(1), metavar="N", help="most pages, spread over the facts (all)")
    _add_seed(add, "the draw")
    _add_selection(add, "the last day that the clone knows of (the acquisition day)")


def _import_flags(add: _Add) -> None:
    columns = (
        "Columns, in any case and spacing: title, question, older_text, newer_text, older_timestamp, newer_timestamp, "
        "earlier_answer, later_answer; optionally predicate, url, older_url, newer_url, earlier_aliases, "
        "later_aliases, cue, language."
    )
    add("file", type=Path, metavar="FILE", help=f"CSV, JSON Lines, JSON, Parquet or .xlsx. {columns}")
    _add_destination(add)
    add("--split", type=_split_name, default="imported", metavar="NAME", help="the split to write (imported)")
    add("--language", metavar="TAG", help="of the pairs, such as de or pt-BR, where no column gives it (en)")
    add_date_order(add)
    add("--strict", action="store_true", help="write nothing if any row breaks the protocol")


def _edition_flags(add: _Add) -> None:
    path = partial(add, type=Path, required=True)
    path("--sample", metavar="FILE", help="the export of Wikipedia that the dataset card describes")
    path("--clones", metavar="DIR", help="holds a clone of each history, named as its recipe is")
    _add_out(add)


def _fictional_flags(add: _Add) -> None:
    _add_destination(add)
    add("--records", type=whole_number(1), default=128, metavar="N", help="how many (128)")
    _add_seed(add, "the names and dates")


def _training_flags(add: _Add) -> None:
    _add_out(add)
    # Fewer records could not show that no shortcut fits them.
    size = partial(add, type=whole_number(50), metavar="N")
    size("--records", default=2000, help="records of the train split, two examples each (%(default)s)")
    size("--validation-records", default=200, help="records of the validation split (%(default)s)")
    _add_seed(add, "the names and dates")
    add("--against", action="append", default=[], metavar="DATASET", help="also share nothing with this dataset")


def _verify_flags(add: _Add) -> None:
    _add_dataset(add)
    _add_client_options(add, None)
    add(
        "--recovered",
        type=Path,
        default=Path("recovered-revision-ids.json"),
        metavar="FILE",
        help="where revision ids found on the wiki go",
    )


def _export_flags(add: _Add) -> None:
    _add_dataset(add)
    add("--out", type=Path, default=Path("colldate-swap"), metavar="DIR", help="(colldate-swap)")


def _push_flags(add: _Add) -> None:
    _add_dataset(add)
    add("--repo", required=True, metavar="OWNER/NAME")
    add("--private", action="store_true", help="create the repository as private")


# Each command's summary and arguments, and the module and function here that do its work.
_COMMANDS = {
    "dump": ("build from MediaWiki XML exports (plain, xz, bzip2 or gzip)", _dump_flags, "wiki_commands.dump"),
    "wiki": ("build from a live MediaWiki", _wiki_flags, "wiki_commands.wiki"),
    "git": ("build from records or documents in a git repository", _git_flags, "record_commands.git"),
    "import": ("build from a table of your own pairs", _import_flags, "record_commands.import_pairs"),
    "edition": (
        "draw the latest edition again from its sources, and check its hash",
        _edition_flags,
        "edition_command.edition",
    ),
    "fictional": ("write fictional test records alone; never train on them", _fictional_flags, "commands.fictional"),
    "training": (
        "write invented training data that shares nothing with a test split",
        _training_flags,
        "training_command.training",
    ),
    "verify": ("check a dataset against the protocol, and with --api against a wiki", _verify_flags, "commands.verify"),
    "export": ("write the shipped dataset, for load_dataset", _export_flags, "commands.export"),
    "push": ("upload a dataset to the Hugging Face Hub", _push_flags, "commands.push"),
}


def _parser() -> ArgumentParser:
    parser = new_parser("colldate-build", "Build, check and publish colldate-swap datasets.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (summary, add_arguments, work) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        add_arguments(command.add_argument)
        module, function = work.split(".")
        command.set_defaults(action=lazy_action(f"colldate_builder.cli.{module}", function))
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    return run_command(_parser(), argv)
