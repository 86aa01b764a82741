"""batches.json: the requests that a provider has been given as a batch, and whose replies are not yet stored."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Protocol, runtime_checkable

import msgspec

from colldate_builder.support.files import read_stored, write_atomically

BATCHES = "batches.json"
_FORMAT = 1


class Batch(msgspec.Struct):
    """It is stored before the provider is asked to start it. `id` follows once the provider has answered.

    `mark` starts the name of each of its requests, and `receipt` is what finds the batch again without its id.
    `cap`, `refused` and `highest_cap` say how its requests were sent. `keys` are those still to be collected.
    """

    mark: str
    receipt: str | None
    size: int
    cap: int
    refused: frozenset[str]
    highest_cap: int | None
    keys: list[str]
    id: str | None = None


class _Stored(msgspec.Struct):
    batches: list[Batch]
    format: int = _FORMAT


class BatchJournal:
    """`answered` gives the keys of the replies that are safely on disk."""

    def __init__(self, folder: Path, answered: Callable[[], Collection[str]]) -> None:
        self.path = folder / BATCHES
        self.batches = read_stored(self.path, _Stored, _FORMAT).batches if self.path.exists() else []
        self._answered = answered

    @property
    def keys(self) -> set[str]:
        return {key for batch in self.batches for key in batch.keys}

    def save(self) -> None:
        self.batches = [batch for batch in self.batches if batch.keys]
        if self.batches:
            write_atomically(self.path, msgspec.json.encode(_Stored(self.batches)))
        else:
            self.path.unlink(missing_ok=True)

    def forget(self, batch: Batch, keys: Collection[str]) -> None:
        """Forgets these keys, and those that are answered. The rest wait for a command that asks for them."""
        done = {*keys, *self._answered()}
        batch.keys = [key for key in batch.keys if key not in done]
        self.save()


@runtime_checkable
class Batching(Protocol):
    """An engine that asks through batches, and so needs a place for what it has paid for."""

    def keep_batches_in(self, journal: BatchJournal) -> None: ...
