"""Says whether two excerpts tell by themselves which is newer, so that a model needs no metadata to order them."""

from colldate_builder.facts.dates import written_dates
from colldate_builder.item import Cue


def shows_later_date(older_text: str, newer_text: str, older_year: int = 0) -> bool:
    """Compares the dates of the two texts from the latest down. The first two that differ decide.

    A text without dates stands for `older_year`, when it was saved, so that a founding date in the other is no cue.
    """
    older_dates = sorted(written_dates(older_text), reverse=True)
    newer_dates = sorted(written_dates(newer_text), reverse=True)
    if not older_dates:
        return any(newer.last.year >= older_year for newer in newer_dates)
    for older, newer in zip(older_dates, newer_dates, strict=False):
        if newer.first > older.last:
            return True
        if newer.last < older.first:
            return False
    return False


def cue_of(older_text: str, newer_text: str, ordered: bool = False, older_year: int = 0) -> Cue:
    """`ordered` says that the answers have a known order: versions, a count that only grows, a status."""
    if shows_later_date(older_text, newer_text, older_year):
        return "date"
    if ordered:
        return "value"
    return "none"
