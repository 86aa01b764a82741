"""Finds the pages of a live wiki whose facts changed, and fetches only the revisions that can show it."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import chain, pairwise

from colldate_builder.facts.catalogue import Catalogue
from colldate_builder.facts.readings import read_page_facts
from colldate_builder.funnel import Dropped, Funnel
from colldate_builder.item import question_date
from colldate_builder.pairs.timeline import identity_of
from colldate_builder.sources.page import Page, SavedText, Window
from colldate_builder.sources.wiki import wiki_article_base
from colldate_builder.sources.wiki_client import WikiClient
from colldate_builder.sources.wiki_edits import WikiEdit, edits_in_window, latest_edits, leads_of
from colldate_builder.wikitext.infobox import find_infobox

# A revision saved this soon after the window still tells whether the page had any fact at its end.
_SOON_AFTER = timedelta(days=90)

Facts = dict[str, object]


def _facts_in(lead: SavedText, catalogue: Catalogue) -> Facts | None:
    """The readable values by predicate, or None where the text is hidden or broken."""
    if not lead.text:
        return None
    try:
        infobox = find_infobox(lead.text, catalogue.by_template)
    except Dropped:
        return None
    if not infobox:
        return {}
    readings = read_page_facts(infobox, catalogue, question_date(lead.timestamp))
    return {predicate: identity_of(reading) for predicate, reading in readings.items() if reading.value}


class _Leads:
    """The lead sections fetched so far, and their facts."""

    def __init__(self, wiki: WikiClient, catalogue: Catalogue) -> None:
        self._wiki = wiki
        self._catalogue = catalogue
        self._texts: dict[int | None, SavedText] = {}
        self._facts: dict[int, Facts | None] = {}

    def fetch(self, edits: Iterable[WikiEdit]) -> None:
        missing = dict.fromkeys(edit for edit in edits if edit.revision_id not in self._texts)
        for lead in leads_of(self._wiki, missing):
            self._texts[lead.revision_id] = lead

    def facts(self, edit: WikiEdit) -> Facts | None:
        if edit.revision_id not in self._facts:
            lead = self._texts.get(edit.revision_id)
            self._facts[edit.revision_id] = _facts_in(lead, self._catalogue) if lead else None
        return self._facts[edit.revision_id]

    def may_differ(self, older: WikiEdit, newer: WikiEdit) -> bool:
        return self.facts(older) is None or self.facts(older) != self.facts(newer)

    def names_no_year_of(self, edit: WikiEdit, window: Window) -> bool:
        lead = self._texts.get(edit.revision_id)
        if not lead or not window.since:
            return False
        years = range(window.since.year, window.until.year + 1)
        return not any(str(year) in lead.text for year in years)

    def texts(self, edits: Iterable[WikiEdit]) -> list[SavedText]:
        return [self._texts[edit.revision_id] for edit in edits if edit.revision_id in self._texts]


def _checkpoints(history: list[WikiEdit]) -> list[int]:
    """The places of the first revision, and of the last before each question date: an item can show no others."""
    last_before = {edit.question_date: place for place, edit in enumerate(history)}
    return sorted({0, *last_before.values()})


def _around_changes(history: list[WikiEdit], leads: _Leads) -> Iterator[WikiEdit]:
    """Every revision between two checkpoints that differ, so that the rules can tell how long each value stood."""
    for first, last in pairwise(_checkpoints(history)):
        if leads.may_differ(history[first], history[last]):
            yield from history[first + 1 : last]


class Screen:
    """Each test costs more than the one before, and is made on all remaining pages at once, in shared requests."""

    def __init__(self, wiki: WikiClient, catalogue: Catalogue, window: Window, funnel: Funnel) -> None:
        self._wiki = wiki
        self._catalogue = catalogue
        self._window = window
        self._funnel = funnel
        self._article_base = wiki_article_base(wiki)
        self.put_off: dict[int, str] = {}

    def _edited(self, titles: dict[int, str]) -> Iterator[WikiEdit]:
        latest = latest_edits(self._wiki, titles)
        for page_id, title in titles.items():
            if page_id not in latest:
                self._funnel.drop_page("missing_page", title)
            elif self._window.opens_after(latest[page_id].saved):
                self._funnel.drop_page("not_edited", title)
            else:
                yield latest[page_id]

    def _with_facts(self, titles: dict[int, str], latest: list[WikiEdit], leads: _Leads) -> Iterator[WikiEdit]:
        leads.fetch(edit for edit in latest if edit.saved.date() <= self._window.until + _SOON_AFTER)
        for edit in latest:
            if leads.facts(edit) == {}:
                self._funnel.drop_page("no_catalogued_fact", titles[edit.page_id])
            else:
                yield edit

    def _promising(self, titles: dict[int, str], latest: list[WikiEdit], leads: _Leads) -> Iterator[WikiEdit]:
        """A change nearly always leaves its year in the lead, if only in a reference."""
        for edit in latest:
            if leads.names_no_year_of(edit, self._window):
                self.put_off[edit.page_id] = titles[edit.page_id]
            else:
                yield edit

    def _changed(self, titles: dict[int, str], latest: list[WikiEdit], leads: _Leads) -> Iterator[list[WikiEdit]]:
        edited = []
        for page_id, history in edits_in_window(self._wiki, latest, self._window).items():
            if len(history) > 1:
                edited.append(history)
            else:
                self._funnel.drop_page("not_edited", titles[page_id])
        leads.fetch(chain.from_iterable((history[0], history[-1]) for history in edited))
        for history in edited:
            if leads.may_differ(history[0], history[-1]):
                yield history
            else:
                self._funnel.drop_page("same_at_both_ends", titles[history[0].page_id])

    def changed_pages(self, titles: dict[int, str], may_put_off: bool) -> Iterator[Page]:
        """Of these pages, by id, those whose facts differ between the window's two ends.

        The rest are counted in the funnel, or wait in `put_off` where a change is only unlikely.
        """
        leads = _Leads(self._wiki, self._catalogue)
        latest = list(self._edited(titles))
        latest = list(self._with_facts(titles, latest, leads))
        if may_put_off:
            latest = list(self._promising(titles, latest, leads))
        histories = list(self._changed(titles, latest, leads))
        leads.fetch(history[place] for history in histories for place in _checkpoints(history))
        leads.fetch(edit for history in histories for edit in _around_changes(history, leads))
        for history in histories:
            page_id = history[0].page_id
            yield Page(page_id, titles[page_id], self._article_base, leads.texts(history))
