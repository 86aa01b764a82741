"""Invented page histories for the builder's tests."""

import json
from datetime import date
from pathlib import Path

from colldate_builder import dataset
from colldate_builder.facts.catalogue import Catalogue
from colldate_builder.funnel import Funnel
from colldate_builder.item import DISJOINT, PAIRED
from colldate_builder.pairs.candidates import joined_candidates
from colldate_builder.sources.page import Page, SavedText, Window

DATA = Path(__file__).parents[1] / "data"
EXPORT = DATA / "invented-pages.xml"
ACQUIRED = date(2026, 12, 25)
CATALOGUE = Catalogue()


def cases(name):
    return [json.loads(line) for line in (DATA / name).read_text(encoding="utf-8").split("\n") if line]


def history(infobox, *edits, catalogue=CATALOGUE, title="Example"):
    """Each edit is a day and the infobox's fields. Returns the items, and the names of the filters that dropped any."""
    revisions = []
    for number, (day, fields) in enumerate(edits, 1):
        text = fields and f"{{{{Infobox {infobox}\n{fields}\n}}}}"
        revisions.append(SavedText(number, f"{day}T12:00:00Z", str(ACQUIRED), text))
    funnel = Funnel()
    found = joined_candidates([Page(1, title, None, revisions)], catalogue, Window(None, ACQUIRED), funnel)
    items = [candidate.item for candidate in found]
    return items, {reason for unit, reason in funnel.dropped if unit != "page"}


def change(infobox, older, newer, **options):
    return history(infobox, ("2012-03-05", older), ("2014-03-05", newer), **options)


def answers(items):
    return [[item.earlier_answer, item.later_answer] for item in items]


def cohort_items(folder):
    """The items of a built dataset's two cohorts, by title."""
    splits = dataset.load(folder).splits
    return {item.title: item for item in splits.get(PAIRED, []) + splits.get(DISJOINT, [])}


def funnel_of(folder):
    return json.loads((folder / "funnel.json").read_text())
