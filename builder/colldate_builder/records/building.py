"""A git history in, candidates out."""

from collections.abc import Iterator
from contextlib import closing
from datetime import date
from pathlib import Path

from colldate_builder.errors import InputError
from colldate_builder.funnel import Funnel
from colldate_builder.pairs.candidates import Candidate
from colldate_builder.records.changes import RecordChanges
from colldate_builder.records.recipe import RecordRecipe
from colldate_builder.records.revisions import RecordStore
from colldate_builder.sources.git import Change, History, open_history
from colldate_builder.sources.page import Window
from colldate_builder.support.terminal import progress


def _with_progress(history: History) -> Iterator[tuple[Change, bytes | None]]:
    with progress("Changed files", history.length) as advance:
        for changed in history:
            yield changed
            advance(1)


def _read_history(clone: Path, commit: str, recipe: RecordRecipe, store: RecordStore) -> None:
    with open_history(clone, commit, lambda path: bool(recipe.kind_of(path))) as history:
        if not history.length:
            patterns = ", ".join(pattern for kind in recipe.records.values() for pattern in kind.files)
            raise InputError(f"No file in the history of {clone} matches the recipe's files: {patterns}")
        store.add(_with_progress(history))


def record_candidates(
    clone: Path, commit: str, recipe: RecordRecipe, window: Window, acquired: date, funnel: Funnel
) -> Iterator[Candidate]:
    """For each fact of each record, the latest change that passes every rule."""
    changes = RecordChanges(recipe, window, acquired, funnel)
    with closing(RecordStore(recipe, funnel)) as store:
        _read_history(clone, commit, recipe, store)
        with progress("Records", len(store)) as advance:
            for record, revisions in store.histories():
                for item in changes.items(record, revisions):
                    yield Candidate(item, ("", ""))
                advance(1)
