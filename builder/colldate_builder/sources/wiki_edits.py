"""Lists the revisions of many pages of a live wiki without their text, and then fetches chosen ones.

The API gives a history for one page a request, but fifty revisions of any pages by their ids, each with its
parent's. So quiet pages are walked back together, a revision at a time, and only a busy one gets a request of its own.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime, time

from colldate_builder.sources.page import Saved, SavedText, Window, moment_of
from colldate_builder.sources.wiki import MOST_IDS, backwards, read_leads
from colldate_builder.sources.wiki_client import WikiClient
from colldate_builder.support.iterables import batches

_WITHOUT_TEXT = {"prop": "revisions", "rvprop": "ids|timestamp|size"}
_EDITS_TO_TELL_A_PACE = 5  # Edits come in bursts.
# The wiki parses a whole page to cut out its lead. 8 MB take over a second, after which Wikimedia asks for a pause.
_MOST_BYTES = 4_000_000


class WikiEdit(Saved, frozen=True):
    """A revision without its text. `parent_id` is 0 where the wiki names none."""

    page_id: int
    revision_id: int
    parent_id: int
    size: int


def _edits(wiki: WikiClient, **options: str) -> Iterator[WikiEdit]:
    for answer in wiki.query(**_WITHOUT_TEXT, **options):
        for page in answer.body.get("pages", []):
            for revision in page.get("revisions", []):
                saved = moment_of(revision["timestamp"])
                parent_id = revision.get("parentid", 0)
                yield WikiEdit(saved, page["pageid"], revision["revid"], parent_id, revision.get("size", 0))


def _edits_by(wiki: WikiClient, parameter: str, ids: Iterable[int]) -> Iterator[WikiEdit]:
    for batch in batches(ids, MOST_IDS):
        yield from _edits(wiki, **{parameter: "|".join(map(str, batch))})


def latest_edits(wiki: WikiClient, page_ids: Iterable[int]) -> dict[int, WikiEdit]:
    """By page id. A page that has been deleted since it was listed is absent."""
    return {edit.page_id: edit for edit in _edits_by(wiki, "pageids", page_ids)}


def _own_history(wiki: WikiClient, page_id: int, window: Window) -> Iterator[WikiEdit]:
    for edit in _edits(wiki, **backwards(page_id, window), rvlimit="max"):
        yield edit
        if window.opens_after(edit.saved):
            return


def _steps_left(trail: list[WikiEdit], window: Window) -> float:
    """How many more revisions lie between a trail's end and the window's start, at the pace so far."""
    if window.since is None:
        return float("inf")
    if len(trail) < _EDITS_TO_TELL_A_PACE:
        return _EDITS_TO_TELL_A_PACE
    covered = trail[0].saved - trail[-1].saved
    remaining = trail[-1].saved - datetime.combine(window.since, time())
    return (len(trail) - 1) * remaining.total_seconds() / max(covered.total_seconds(), 1)


def _walk_back(wiki: WikiClient, trails: list[list[WikiEdit]], window: Window) -> None:
    """Adds parents to each trail until it has left the window, or a request of its own would cost less."""
    while trails:
        unfinished = [trail for trail in trails if trail[-1].parent_id and not window.opens_after(trail[-1].saved)]
        steps_a_request = min(len(unfinished), MOST_IDS)
        walking = [trail for trail in unfinished if _steps_left(trail, window) < steps_a_request]
        wanted = [trail[-1].parent_id for trail in walking]
        parents = {edit.revision_id: edit for edit in _edits_by(wiki, "revids", wanted)}
        trails = []
        for trail in walking:
            child = trail[-1]
            parent = parents.get(child.parent_id)
            # Deleting, splitting or importing a history can break its chain of parents.
            if parent and parent.page_id == child.page_id and parent.saved <= child.saved:
                trail.append(parent)
                trails.append(trail)


def edits_in_window(wiki: WikiClient, latest: Iterable[WikiEdit], window: Window) -> dict[int, list[WikiEdit]]:
    """By page id, each page's revisions in order of time, from the one that stood when the window began."""
    trails = {edit.page_id: [edit] for edit in latest}
    _walk_back(wiki, list(trails.values()), window)
    histories = {}
    for page_id, trail in trails.items():
        is_whole = window.opens_after(trail[-1].saved)
        newest_first = trail if is_whole else list(_own_history(wiki, page_id, window))
        histories[page_id] = [edit for edit in reversed(newest_first) if edit.saved.date() <= window.until]
    return histories


def _light_batches(edits: Iterable[WikiEdit]) -> Iterator[list[WikiEdit]]:
    batch: list[WikiEdit] = []
    size = 0
    for edit in edits:
        if batch and (len(batch) == MOST_IDS or size + edit.size > _MOST_BYTES):
            yield batch
            batch = []
            size = 0
        batch.append(edit)
        size += edit.size
    if batch:
        yield batch


def leads_of(wiki: WikiClient, edits: Iterable[WikiEdit]) -> Iterator[SavedText]:
    """In any order. A revision that has been deleted since it was listed is left out."""
    for batch in _light_batches(edits):
        yield from read_leads(wiki, revids="|".join(str(edit.revision_id) for edit in batch))
