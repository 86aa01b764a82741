"""The arguments of `colldate-build`. The work is in `actions`, imported late so that `--help` is quick."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from colldate_builder.support.command import iso_day, lazy_action, new_parser, non_negative, run_command, whole_number

ENGLISH_WIKIPEDIA = "https://en.wikipedia.org/w/api.php"


def _add_cohort_options(parser: argparse.ArgumentParser, window_required: bool) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="the dataset folder to write or replace")
    add("--main-pages", type=whole_number(0), default=595, metavar="N", help="most pages in paired_revision (595)")
    add("--disjoint-pages", type=whole_number(0), default=596, metavar="N", help="most pages in disjoint_cohort (596)")
    add("--fictional", type=whole_number(0), default=128, metavar="N", help="fictional records (128)")
    add("--seed", type=whole_number(0), default=0, help="seed of the draw and of the fictional records (0)")
    add("--since", type=iso_day, required=window_required, metavar="DAY", help="keep changes made from this day")
    add("--until", type=iso_day, required=window_required, metavar="DAY", help="ignore revisions after this day")
    add("--predicates", type=Path, action="append", default=[], metavar="FILE", help="a TOML file of further facts")
    add(
        "--exclusions", type=Path, action="append", default=[], metavar="FILE", help="a TOML file of pairs to leave out"
    )
    add("--no-shipped-exclusions", action="store_true", help="keep the pairs that colldate knows to be wrong")


def _add_wiki_options(parser: argparse.ArgumentParser, api: str | None) -> None:
    add = parser.add_argument
    add("--api", default=api, metavar="URL", help="the wiki's api.php" + (" (English Wikipedia)" if api else ""))
    add("--contact", required=bool(api), help="your e-mail address, URL or User:Name; sent in the User-Agent")
    add("--rate", type=non_negative, default=180, metavar="N", help="most requests a minute (180)")


def _parser() -> argparse.ArgumentParser:
    parser = new_parser("colldate-build", "Build, check and publish colldate-swap datasets.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.set_defaults(action=lazy_action("colldate_builder.cli.commands", name))
        return sub

    dump = command("dump", "build from MediaWiki XML exports (plain, xz, bzip2 or gzip)")
    dump.add_argument("files", type=Path, nargs="+", metavar="FILE")
    _add_cohort_options(dump, window_required=False)

    wiki = command("wiki", "build from a live MediaWiki")
    _add_cohort_options(wiki, window_required=True)
    _add_wiki_options(wiki, ENGLISH_WIKIPEDIA)
    add = wiki.add_argument
    add("--title", action="append", default=[], help="a page to read; repeatable")
    add("--titles", type=Path, metavar="FILE", help="a file of titles, one a line")
    add("--category", action="append", default=[], metavar="NAME", help="a category's pages; repeatable")
    add("--infobox", action="append", default=[], metavar="NAME", help="a template's pages; `all` for the catalogue's")
    add("--pages-per-source", type=whole_number(1), metavar="N", help="most pages from each category or infobox")
    add("--cache", type=Path, default=Path(".colldate-cache"), metavar="DIR", help="saved answers (.colldate-cache)")
    add(
        "--wikidata-api",
        metavar="URL",
        help="a Wikibase for aliases (Wikidata, for English Wikipedia); `none` for none",
    )

    fictional = command("fictional", "write fictional records alone")
    fictional.add_argument("--out", type=Path, required=True, metavar="DIR")
    fictional.add_argument("--records", type=whole_number(1), default=128, metavar="N", help="how many (128)")
    fictional.add_argument("--seed", type=whole_number(0), default=0)
    for sub in (dump, fictional):
        sub.add_argument("--acquired", type=iso_day, metavar="DAY", help="the day the input was fetched (today, UTC)")

    verify = command("verify", "check a dataset against the protocol, and with --api against a wiki")
    _add_wiki_options(verify, None)
    verify.add_argument(
        "--recovered",
        type=Path,
        default=Path("recovered-revision-ids.json"),
        metavar="FILE",
        help="where revision ids found on the wiki go",
    )

    export = command("export", "write the shipped dataset, for load_dataset")
    export.add_argument("--out", type=Path, default=Path("colldate-swap"), metavar="DIR", help="(colldate-swap)")

    push = command("push", "upload a dataset to the Hugging Face Hub")
    push.add_argument("--repo", required=True, metavar="OWNER/NAME")
    push.add_argument("--private", action="store_true", help="create the repository as private")
    for sub in (verify, export, push):
        sub.add_argument("dataset", nargs="?", metavar="DATASET", help="a folder, Hub id or edition (the shipped one)")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    return run_command(_parser(), argv)
