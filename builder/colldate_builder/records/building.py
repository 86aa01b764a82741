"""A git history in, items out."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time
from itertools import groupby
from pathlib import Path, PurePosixPath

from colldate_builder.errors import InputError
from colldate_builder.funnel import Dropped, Funnel
from colldate_builder.item import Item
from colldate_builder.records import markdown
from colldate_builder.records.changes import record_items
from colldate_builder.records.documents import read_markdown
from colldate_builder.records.expressions import Finder
from colldate_builder.records.prose import Document, Wording
from colldate_builder.records.recipe import Documents, RecordRecipe, file_pattern
from colldate_builder.records.revisions import in_order_of_time
from colldate_builder.records.statements import span_of
from colldate_builder.sources.git import Change, History, open_history
from colldate_builder.sources.page import Window
from colldate_builder.support.terminal import with_progress


def _wording(change: Change, recipe: RecordRecipe, documents: Documents) -> Wording:
    url = recipe.url_of(change.commit.id, change.path)
    if not change.blob:
        return Wording(change.commit.saved, None, url, change.path, {})
    front_matter, text = read_markdown(change.read())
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
    changes: Iterable[Change], recipe: RecordRecipe, documents: Documents, funnel: Funnel
) -> Iterator[Wording]:
    for change in changes:
        funnel.seen["revision"] += 1
        try:
            yield _wording(change, recipe, documents)
        except Dropped as dropped:
            funnel.drop("revision", dropped.reason, change.path, detail=f"{change.commit.id[:10]} {dropped.detail}")


def _documents(
    history: History, recipe: RecordRecipe, documents: Documents, window: Window, funnel: Funnel
) -> Iterator[Document]:
    """One document is in memory at a time, and one that never changed is not read."""
    revisions = Counter(change.path for change in history)
    by_file = sorted((change for change in history if revisions[change.path] > 1), key=lambda change: change.path)
    with_content = with_progress("Changed files", history.with_content(by_file), len(by_file))
    for path, changes in groupby(with_content, lambda change: change.path):
        wordings = in_order_of_time(path, _wordings(changes, recipe, documents, funnel), window, funnel)
        name = str(PurePosixPath(path).with_suffix(""))
        yield Document(name, wordings, markdown.paragraphs, documents, funnel)


def history_items(
    clone: Path, commit: str, recipe: RecordRecipe, window: Window, acquired: date, funnel: Funnel
) -> Iterator[Item]:
    """For each fact of each record, or each section of each document, the latest change that passes every rule."""
    with open_history(clone, commit, file_pattern(recipe.files).match) as history:
        if not history.length:
            raise InputError(f"No file in the history of {clone} matches the recipe's files: {', '.join(recipe.files)}")
        if recipe.documents:
            for document in _documents(history, recipe, recipe.documents, window, funnel):
                yield from document.items(window, acquired)
        else:
            changes = with_progress("Changed files", history.with_content(history), history.length)
            yield from record_items(changes, recipe, window, acquired, funnel)
