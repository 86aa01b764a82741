"""Reads pages and their histories from a live MediaWiki."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from colldate_builder.funnel import Funnel
from colldate_builder.sources.dump import article_base
from colldate_builder.sources.page import Page, SavedText, Window
from colldate_builder.sources.wiki_client import WikiClient

T = TypeVar("T")
# The infobox stands before the first heading, so the rest of the page is not fetched.
LEAD_SECTION = {"prop": "revisions", "rvprop": "ids|timestamp|content", "rvslots": "main", "rvsection": "0"}


def batches(values: Iterable[T], size: int = 50) -> Iterator[list[T]]:
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


def text_of(revision: dict[str, Any]) -> str:
    return str(revision.get("slots", {}).get("main", {}).get("content", ""))


def renames(results: dict[str, Any]) -> dict[str, str]:
    steps = results.get("normalized", []) + results.get("redirects", [])
    return {step["from"]: step["to"] for step in steps}


def _titled(wiki: WikiClient, titles: Sequence[str], funnel: Funnel) -> Iterator[tuple[int, str]]:
    # A pipe would split the title in two. With "<" in its place, the wiki calls it invalid.
    safe_titles = [title.replace("|", "<") for title in titles]
    for batch in batches(safe_titles):
        for answer in wiki.query(titles="|".join(batch), redirects="1"):
            for move in answer.body.get("redirects", []):
                funnel.drop_page("moved_and_followed", move["from"], detail=move["to"])
            for page in answer.body.get("pages", []):
                if "pageid" not in page:
                    funnel.drop_page("missing_page", page.get("title", ""))
                elif page.get("ns") != 0:
                    funnel.drop_page("not_an_article", page["title"])
                else:
                    yield page["pageid"], page["title"]


def _members(wiki: WikiClient, listing: str, prefix: str, title: str) -> Iterator[tuple[int, str]]:
    options = {f"{prefix}title": title, f"{prefix}namespace": "0", f"{prefix}limit": "max"}
    for answer in wiki.query(list=listing, **options):
        for page in answer.body.get(listing, []):
            yield page["pageid"], page["title"]


def list_pages(
    wiki: WikiClient,
    titles: Sequence[str],
    categories: Sequence[str],
    templates: Sequence[str],
    pages_per_source: int | None,
    funnel: Funnel,
) -> dict[int, str]:
    """The title of each page to read, by page id."""
    pages = dict(_titled(wiki, titles, funnel))
    listings = [("categorymembers", "cm", f"Category:{name.removeprefix('Category:')}") for name in categories]
    listings += [("embeddedin", "ei", f"Template:{name.removeprefix('Template:')}") for name in templates]
    for listing, prefix, title in listings:
        members = dict(islice(_members(wiki, listing, prefix, title), pages_per_source))
        if not members:
            funnel.drop_page("empty_source", title)
        pages |= members
    return pages


def _history(wiki: WikiClient, page_id: int, window: Window) -> Iterator[SavedText]:
    """Backwards from the window's end, so that the revision which stood at its start costs no request of its own."""
    options = {"pageids": str(page_id), "rvstart": f"{window.until}T23:59:59Z", "rvdir": "older", "rvlimit": "50"}
    for answer in wiki.query(**LEAD_SECTION, **options):
        (page,) = answer.body["pages"]
        for revision in page.get("revisions", []):
            yield SavedText(revision["revid"], revision["timestamp"], answer.acquired, text_of(revision))
            if revision["timestamp"] < str(window.since or ""):
                return


def read_pages(wiki: WikiClient, pages: dict[int, str], window: Window) -> Iterator[Page]:
    base = article_base(next(wiki.query(meta="siteinfo")).body["general"]["base"])
    for page_id, title in pages.items():
        yield Page(page_id, title, base, _history(wiki, page_id, window))
