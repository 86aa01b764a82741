"""The arguments of `colldate-build dump` and `wiki`. Their work is in `wiki_commands`."""

import argparse
from pathlib import Path

from colldate_builder.support.command import iso_day, lazy_action, non_negative, whole_number

ENGLISH_WIKIPEDIA = "https://en.wikipedia.org/w/api.php"
_ACTIONS = "colldate_builder.cli.wiki_commands"


def _add_cohort_options(parser: argparse.ArgumentParser, window_required: bool) -> None:
    add = parser.add_argument
    count = whole_number(0)
    add("--out", type=Path, required=True, metavar="DIR", help="the dataset folder to write or replace")
    add("--main-pages", type=count, default=595, metavar="N", help="most pages in paired_revision (595)")
    add("--disjoint-pages", type=count, default=596, metavar="N", help="most pages in disjoint_cohort (596)")
    add("--fictional", type=count, default=128, metavar="N", help="fictional records (128)")
    add("--seed", type=count, default=0, help="seed of the draw and of the fictional records (0)")
    for flag, summary in (
        ("--since", "keep changes made from this day"),
        ("--until", "ignore revisions after this day"),
    ):
        add(flag, type=iso_day, required=window_required, metavar="DAY", help=summary)
    for flag, summary in (
        ("--predicates", "a TOML file of further facts"),
        ("--exclusions", "a TOML file of pairs to leave out"),
    ):
        add(flag, type=Path, action="append", default=[], metavar="FILE", help=summary)
    add("--no-shipped-exclusions", action="store_true", help="keep the pairs that colldate knows to be wrong")


def add_client_options(parser: argparse.ArgumentParser, api: str | None) -> None:
    """How to reach a wiki. With no default `api`, reaching one is optional."""
    add = parser.add_argument
    default = " (English Wikipedia)" if api else ""
    add("--api", default=api, metavar="URL", help=f"the wiki's api.php{default}")
    add("--contact", required=bool(api), help="your e-mail address, URL or User:Name; sent in the User-Agent")
    add("--rate", type=non_negative, default=180, metavar="N", help="most requests a minute (180)")


def add_dump_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(action=lazy_action(_ACTIONS, "dump"))
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE")
    _add_cohort_options(parser, window_required=False)
    add("--acquired", type=iso_day, metavar="DAY", help="the day the input was fetched (today, UTC)")


def add_wiki_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(action=lazy_action(_ACTIONS, "wiki"))
    _add_cohort_options(parser, window_required=True)
    add_client_options(parser, ENGLISH_WIKIPEDIA)
    add = parser.add_argument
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
