"""The opening paragraphs of a wiki's pages, as documents."""

from colldate_builder.funnel import Funnel
from colldate_builder.records.prose import Document, Wording
from colldate_builder.records.recipe import ProseRule
from colldate_builder.sources.page import Page, SavedText, moment_of
from colldate_builder.wikitext.infobox import lead_section, running_text
from colldate_builder.wikitext.rendering import readable_text


def _wording(page: Page, revision: SavedText) -> Wording:
    saved = moment_of(revision.timestamp)
    url = page.url(revision.revision_id, saved)
    lines = running_text(lead_section(revision.text)).splitlines()
    return Wording(saved, revision.revision_id, url, page.title, {"": tuple(lines)})


def lead_document(page: Page, rule: ProseRule, funnel: Funnel) -> Document:
    """The page must come in one piece."""
    history = [_wording(page, revision) for revision in page.revisions if revision.text]
    history.sort(key=lambda wording: wording.saved)
    return Document(f"wikipedia/{page.title}", history, lambda line: [readable_text(line)], rule, funnel)
