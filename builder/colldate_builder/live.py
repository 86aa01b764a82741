"""Builds from a live wiki, a round of pages at a time, until the cohorts are full."""

import logging
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from itertools import chain, islice, repeat
from typing import NamedTuple

from colldate_builder.build import Recipe, draw_splits
from colldate_builder.facts.catalogue import Catalogue
from colldate_builder.funnel import Funnel
from colldate_builder.item import Item, Splits
from colldate_builder.pairs.candidates import joined_candidates
from colldate_builder.pairs.exclusions import is_allowed
from colldate_builder.pairs.screening import Screen
from colldate_builder.pairs.wiki_aliases import with_wiki_aliases
from colldate_builder.sources.page import Page, Window
from colldate_builder.sources.wiki import Sources, listed_pages, read_pages
from colldate_builder.sources.wiki_client import WikiClient
from colldate_builder.support.iterables import batches

# Large rounds fill their shared requests better, but the first shows the yield soon and may be all that a trial needs.
# Neither size depends on the cohorts', so a run for larger ones finds all earlier answers in the cache.
FIRST_ROUND = 100
LATER_ROUNDS = 400

logger = logging.getLogger(__name__)


def _rounds(listed: Iterator[tuple[int, str]]) -> Iterator[dict[int, str]]:
    for size in chain([FIRST_ROUND], repeat(LATER_ROUNDS)):
        titles = dict(islice(listed, size))
        if not titles:
            return
        yield titles


class _Tally:
    """Says after each round how many pages gave an item, and how long the rest will take at that yield."""

    def __init__(self, wiki: WikiClient, wanted: int) -> None:
        self._wiki = wiki
        self._wanted = wanted
        self._looked_at = 0
        self._kept = 0
        self._calls_to_begin = 0

    @property
    def is_full(self) -> bool:
        return self._kept >= self._wanted

    def add_pages(self, pages: int) -> None:
        if not self._looked_at:
            self._calls_to_begin = self._wiki.calls
        self._looked_at += pages

    def _outlook(self) -> str:
        if self.is_full:
            return "The cohorts are full."
        if not self._kept:
            return "The time left is not known yet."
        # Answers from the cache count too, or a resumed build would seem to need no time.
        calls_a_page = (self._wiki.calls - self._calls_to_begin) / self._kept
        seconds = (self._wanted - self._kept) * calls_a_page * self._wiki.seconds_a_request
        return f"About {timedelta(seconds=round(seconds))} left to {self._wanted:,}, if the sources last."

    def end_round(self, found: Iterable[Item]) -> None:
        self._kept += len({item.page_id for item in found})
        share = self._kept / self._looked_at
        logger.info("%s", f"Kept {self._kept:,} of {self._looked_at:,} pages ({share:.1%}). {self._outlook()}")


class LiveBuild(NamedTuple):
    """An `exhaustive` build reads every revision of every listed page, as a build from a dump does."""

    wiki: WikiClient
    wikidata: WikiClient | None
    sources: Sources
    catalogue: Catalogue
    window: Window
    exhaustive: bool = False

    def _pages_by_round(self, screen: Screen, tally: _Tally, funnel: Funnel) -> Iterator[Iterator[Page]]:
        for titles in _rounds(listed_pages(self.wiki, self.sources, funnel)):
            tally.add_pages(len(titles))
            if self.exhaustive:
                yield read_pages(self.wiki, titles, self.window)
            else:
                yield screen.changed_pages(titles, may_put_off=True)
        if screen.put_off:
            logger.info("The sources have no more pages. Reading the %d that were put off.", len(screen.put_off))
        for page_ids in batches(list(screen.put_off), LATER_ROUNDS):
            titles = {page_id: screen.put_off.pop(page_id) for page_id in page_ids}
            yield screen.changed_pages(titles, may_put_off=False)

    def _items(self, recipe: Recipe, funnel: Funnel) -> Iterator[Item]:
        screen = Screen(self.wiki, self.catalogue, self.window, funnel)
        tally = _Tally(self.wiki, recipe.main_pages + recipe.disjoint_pages)
        for pages in self._pages_by_round(screen, tally, funnel):
            found = joined_candidates(pages, self.catalogue, self.window, funnel)
            allowed = [candidate for candidate in found if is_allowed(candidate.item, recipe.exclusions, funnel)]
            kept = list(with_wiki_aliases(self.wiki, self.wikidata, funnel, allowed))
            yield from kept
            tally.end_round(kept)
            if tally.is_full and not self.exhaustive:
                break
        for title in screen.put_off.values():
            funnel.drop_page("put_off", title)

    def splits(self, recipe: Recipe, funnel: Funnel) -> Splits:
        began = date.fromisoformat(next(self.wiki.query(meta="siteinfo")).acquired)
        return draw_splits(self._items(recipe, funnel), began, recipe, funnel)
