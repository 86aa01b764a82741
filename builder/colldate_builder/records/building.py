"""A git history in, candidates out."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

from colldate_builder.errors import InputError
from colldate_builder.funnel import Funnel
from colldate_builder.pairs.candidates import Candidate
from colldate_builder.records.changes import RecordChanges
from colldate_builder.records.recipe import RecordRecipe
from colldate_builder.records.revisions import record_histories
from colldate_builder.sources.git import Change, History, open_history
from colldate_builder.sources.page import Window
from colldate_builder.support.terminal import progress


def _with_progress(history: History) -> Iterator[tuple[Change, bytes | None]]:
    with progress("Changed files", history.length) as advance:
        for changed in history:
            yield changed
            advance(1)


def record_candidates(
    clone: Path, commit: str, recipe: RecordRecipe, window: Window, acquired: date, funnel: Funnel
) -> Iterator[Candidate]:
    """For each fact of each record, the latest change that passes every rule."""
    changes = RecordChanges(recipe, window, acquired, funnel)
    with open_history(clone, commit, lambda path: bool(recipe.kind_of(path))) as history:
        if not history.length:
            patterns = ", ".join(pattern for kind in recipe.records.values() for pattern in kind.files)
            raise InputError(f"No file in the history of {clone} matches the recipe's files: {patterns}")
        for record, revisions in record_histories(_with_progress(history), recipe, funnel):
            for item in changes.items(record, revisions):
                yield Candidate(item, ("", ""))
