"""The opening paragraphs of a wiki's pages, as documents."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime

from msgspec.structs import replace

from colldate_builder.funnel import Dropped, Funnel
from colldate_builder.pairs.candidates import Candidate
from colldate_builder.records.prose import Document, Wording
from colldate_builder.records.recipe import ProseRule
from colldate_builder.sources.page import Page, SavedText, Window
from colldate_builder.wikitext.infobox import lead_section, running_text
from colldate_builder.wikitext.rendering import plain_text


def _paragraphs(line: str) -> list[str]:
    """No text where a template's appearance is unknown."""
    with suppress(Dropped):
        return [plain_text(line)]
    return []


def _wording(page: Page, revision: SavedText) -> Wording:
    saved = datetime.fromisoformat(revision.timestamp.removesuffix("Z"))
    lines = running_text(lead_section(revision.text)).splitlines()
    wording = Wording(saved, revision.revision_id, None, page.title, {"": tuple(lines)})
    return replace(wording, url=page.url(wording))


def lead_candidates(
    pages: Iterable[Page], rule: ProseRule, window: Window, acquired: date, funnel: Funnel
) -> Iterator[Candidate]:
    """Each page must come in one piece."""
    for page in pages:
        history = [_wording(page, revision) for revision in page.revisions if revision.text]
        history.sort(key=lambda wording: wording.saved)
        document = Document(f"wikipedia/{page.title}", history, _paragraphs, rule, funnel)
        yield from map(Candidate, document.items(window, acquired))
