"""Reads pages and their histories from a live MediaWiki."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from colldate_builder.funnel import Funnel
from colldate_builder.sources.dump import article_base
from colldate_builder.sources.page import Page, SavedText, Window, moment_of
from colldate_builder.sources.wiki_client import WikiClient
from colldate_builder.support.iterables import batches, in_turn

MOST_IDS = 50  # Or titles, in one request.
# The infobox stands before the first heading, so the rest of the page is not fetched.
_LEAD_SECTION = {"prop": "revisions", "rvprop": "ids|timestamp|content", "rvslots": "main", "rvsection": "0"}


def _titled(wiki: WikiClient, titles: Sequence[str], funnel: Funnel) -> Iterator[tuple[int, str]]:
    # A pipe would split the title in two. With "<" in its place, the wiki calls it invalid.
    safe_titles = [title.replace("|", "<") for title in titles]
    for batch in batches(safe_titles, MOST_IDS):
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


def listed_pages(wiki: WikiClient, sources: Sources, funnel: Funnel) -> Iterator[tuple[int, str]]:
    """Each page's id and title once: the named pages, then one from each source in turn, listed as they are needed."""
    listings: list[Iterator[tuple[int, str]]] = []
    for name, query in _listings(sources):
        listings.append(islice(_members(wiki, name, query, funnel), sources.pages_per_source))
    seen = set()
    for page_id, title in chain(_titled(wiki, sources.titles, funnel), in_turn(listings)):
        if page_id not in seen:
            seen.add(page_id)
            yield page_id, title


def read_leads(wiki: WikiClient, **options: str) -> Iterator[SavedText]:
    """The lead sections of the revisions that the API's options select."""
    for answer in wiki.query(**_LEAD_SECTION, **options):
        for page in answer.body.get("pages", []):
            for revision in page.get("revisions", []):
                text = revision.get("slots", {}).get("main", {}).get("content", "")
                yield SavedText(revision["revid"], revision["timestamp"], answer.acquired, text)


def backwards(page_id: int, window: Window) -> dict[str, str]:
    """Selects a history from the window's end, so that the revision at its start costs no request of its own."""
    return {"pageids": str(page_id), "rvstart": f"{window.until}T23:59:59Z", "rvdir": "older"}


def _history(wiki: WikiClient, page_id: int, window: Window) -> Iterator[SavedText]:
    for lead in read_leads(wiki, **backwards(page_id, window), rvlimit="50"):
        yield lead
        if window.opens_after(moment_of(lead.timestamp)):
            return


def wiki_article_base(wiki: WikiClient) -> str:
    return article_base(next(wiki.query(meta="siteinfo")).body["general"]["base"])


def read_pages(wiki: WikiClient, pages: dict[int, str], window: Window) -> Iterator[Page]:
    """With every revision of the window, at one request or more a page."""
    base = wiki_article_base(wiki)
    for page_id, title in pages.items():
        yield Page(page_id, title, base, _history(wiki, page_id, window))
