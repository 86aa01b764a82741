"""A git history in, candidates out."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import date, datetime, time
from itertools import groupby
from pathlib import Path, PurePosixPath

from colldate_builder.errors import InputError
from colldate_builder.funnel import Dropped, Funnel
from colldate_builder.item import Item
from colldate_builder.pairs.candidates import Candidate
from colldate_builder.records import markdown
from colldate_builder.records.changes import RecordChanges
from colldate_builder.records.documents import read_markdown
from colldate_builder.records.expressions import Finder
from colldate_builder.records.prose import Document, Wording
from colldate_builder.records.recipe import Documents, RecordRecipe
from colldate_builder.records.revisions import RecordStore, in_order_of_time
from colldate_builder.records.statements import span_of
from colldate_builder.sources.git import Change, History, open_history
from colldate_builder.sources.page import Window
from colldate_builder.support.terminal import progress

_Changed = tuple[Change, bytes | None]


def _with_progress(changes: Iterable[_Changed], length: int) -> Iterator[_Changed]:
    with progress("Changed files", length) as advance:
        for changed in changes:
            yield changed
            advance(1)


@contextmanager
def _history(clone: Path, commit: str, wanted: Callable[[str], bool], patterns: Iterable[str]) -> Iterator[History]:
    with open_history(clone, commit, wanted) as history:
        if not history.length:
            raise InputError(f"No file in the history of {clone} matches the recipe's files: {', '.join(patterns)}")
        yield history


def _record_items(
    clone: Path, commit: str, recipe: RecordRecipe, window: Window, acquired: date, funnel: Funnel
) -> Iterator[Item]:
    changes = RecordChanges(recipe, window, acquired, funnel)
    patterns = [pattern for kind in recipe.records.values() for pattern in kind.files]
    with closing(RecordStore(recipe, funnel)) as store:
        with _history(clone, commit, lambda path: bool(recipe.kind_of(path)), patterns) as history:
            store.add(_with_progress(history, history.length))
        with progress("Records", len(store)) as advance:
            for record, revisions in store.histories():
                yield from changes.items(record, revisions)
                advance(1)


def _wording(change: Change, content: bytes | None, recipe: RecordRecipe, documents: Documents) -> Wording:
    url = recipe.url_of(change.commit.id, change.path)
    if not change.blob:
        return Wording(change.commit.saved, None, url, change.path, {})
    if content is None:
        raise Dropped("file_too_large")
    front_matter, text = read_markdown(content)
    about = {"heading": markdown.first_heading(text), "path": change.path} | front_matter
    finder = Finder(recipe.tables)
    saved = change.commit.saved
    if documents.day:
        day = span_of(finder.text(documents.day, about))
        if not day or day.first != day.last:
            raise Dropped("no_day")
        saved = datetime.combine(day.first, time())
    title = finder.text(documents.title, about)
    if not title:
        raise Dropped("no_title")
    return Wording(saved, None, url, title, markdown.sections(text))


def _wordings(
    changes: Iterable[_Changed], recipe: RecordRecipe, documents: Documents, funnel: Funnel
) -> Iterator[Wording]:
    for change, content in changes:
        funnel.seen["revision"] += 1
        try:
            yield _wording(change, content, recipe, documents)
        except Dropped as dropped:
            funnel.drop("revision", dropped.reason, change.path, detail=f"{change.commit.id[:10]} {dropped.detail}")


def _document_items(
    clone: Path, commit: str, recipe: RecordRecipe, window: Window, acquired: date, funnel: Funnel
) -> Iterator[Item]:
    """One document is in memory at a time, and one that never changed is not read."""
    documents = recipe.documents
    assert documents
    with _history(clone, commit, documents.holds, documents.files) as history:
        revisions = Counter(change.path for change in history.changes())
        by_file = sorted((each for each in history.changes() if revisions[each.path] > 1), key=lambda each: each.path)
        with_content = _with_progress(history.with_content(lambda: by_file), len(by_file))
        for path, changes in groupby(with_content, lambda changed: changed[0].path):
            wordings = in_order_of_time(path, _wordings(changes, recipe, documents, funnel), window, funnel)
            name = str(PurePosixPath(path).with_suffix(""))
            yield from Document(name, wordings, markdown.paragraphs, documents, funnel).items(window, acquired)


def record_candidates(
    clone: Path, commit: str, recipe: RecordRecipe, window: Window, acquired: date, funnel: Funnel
) -> Iterator[Candidate]:
    """For each fact of each record, or each section of each document, the latest change that passes every rule."""
    items = _document_items if recipe.documents else _record_items
    return map(Candidate, items(clone, commit, recipe, window, acquired, funnel))
