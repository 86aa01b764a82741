"""Reads pages and their histories from a live MediaWiki."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

from colldate_builder.funnel import Funnel
from colldate_builder.sources.dump import article_base
from colldate_builder.sources.page import Page, SavedText, Window
from colldate_builder.sources.wiki_client import WikiClient

T = TypeVar("T")
MOST_IDS = 50  # Or titles, in one request.
# The infobox stands before the first heading, so the rest of the page is not fetched.
LEAD_SECTION = {"prop": "revisions", "rvprop": "ids|timestamp|content", "rvslots": "main", "rvsection": "0"}


def batches(values: Iterable[T], size: int = MOST_IDS) -> Iterator[list[T]]:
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


class Sources(NamedTuple):
    """Which pages to read. `pages_per_source` limits each category, template and search."""

    titles: Sequence[str] = ()
    categories: Sequence[str] = ()
    templates: Sequence[str] = ()
    searches: Sequence[str] = ()
    pages_per_source: int | None = None


def _listings(sources: Sources) -> Iterator[tuple[str, dict[str, str]]]:
    """Each source's name, and the query that lists its articles."""
    for name in sources.categories:
        title = f"Category:{name.removeprefix('Category:')}"
        yield title, {"list": "categorymembers", "cmtitle": title, "cmnamespace": "0", "cmlimit": "max"}
    for name in sources.templates:
        title = f"Template:{name.removeprefix('Template:')}"
        yield title, {"list": "embeddedin", "eititle": title, "einamespace": "0", "eilimit": "max"}
    for words in sources.searches:
        search = {"srsearch": words, "srwhat": "text", "srprop": "", "srnamespace": "0", "srlimit": "max"}
        yield words, {"list": "search", **search}


def _members(wiki: WikiClient, name: str, query: dict[str, str], funnel: Funnel) -> Iterator[tuple[int, str]]:
    is_empty = True
    for answer in wiki.query(**query):
        for page in answer.body.get(query["list"], []):
            is_empty = False
            yield page["pageid"], page["title"]
    if is_empty:
        funnel.drop_page("empty_source", name)


def _in_turn(listings: Iterable[Iterator[T]]) -> Iterator[T]:
    waiting = deque(listings)
    while waiting:
        listing = waiting.popleft()
        for entry in islice(listing, 1):
            yield entry
            waiting.append(listing)


def listed_pages(wiki: WikiClient, sources: Sources, funnel: Funnel) -> Iterator[tuple[int, str]]:
    """Each page's id and title once: the named pages, then one from each source in turn, listed as they are needed."""
    listings: list[Iterator[tuple[int, str]]] = []
    for name, query in _listings(sources):
        listings.append(islice(_members(wiki, name, query, funnel), sources.pages_per_source))
    seen = set()
    for page_id, title in chain(_titled(wiki, sources.titles, funnel), _in_turn(listings)):
        if page_id not in seen:
            seen.add(page_id)
            yield page_id, title


def _history(wiki: WikiClient, page_id: int, window: Window) -> Iterator[SavedText]:
    """Backwards from the window's end, so that the revision which stood at its start costs no request of its own."""
    options = {"pageids": str(page_id), "rvstart": f"{window.until}T23:59:59Z", "rvdir": "older", "rvlimit": "50"}
    for answer in wiki.query(**LEAD_SECTION, **options):
        (page,) = answer.body["pages"]
        for revision in page.get("revisions", []):
            yield SavedText(revision["revid"], revision["timestamp"], answer.acquired, text_of(revision))
            if revision["timestamp"] < str(window.since or ""):
                return


def wiki_article_base(wiki: WikiClient) -> str:
    return article_base(next(wiki.query(meta="siteinfo")).body["general"]["base"])


def read_pages(wiki: WikiClient, pages: dict[int, str], window: Window) -> Iterator[Page]:
    """With every revision of the window, at one request or more a page."""
    base = wiki_article_base(wiki)
    for page_id, title in pages.items():
        yield Page(page_id, title, base, _history(wiki, page_id, window))
