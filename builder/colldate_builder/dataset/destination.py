"""What a build or an export may replace in its output folder."""

import logging
from collections.abc import Collection
from pathlib import Path

from colldate_builder.dataset.editions import UNOFFICIAL, edition_of
from colldate_builder.dataset.loading import MANIFEST, Manifest, locate, read_manifest
from colldate_builder.errors import InputError, option
from colldate_builder.support.files import digest, pretty_json, write_atomically
from colldate_builder.support.folders import (
    FolderKind,
    check_folder,
    check_unedited,
    claimed,
    replace_files,
    written_files,
)

CARD, FUNNEL, DROPPED = "README.md", "funnel.json", "dropped.jsonl.gz"

_DATASET = FolderKind("dataset", MANIFEST, ("edition", "acquired", "hash", "splits"))
_WAIT = 60.0  # Seconds. Another build holds the folder only while it writes, and ours may have taken hours.

_logger = logging.getLogger(__name__)


def file_names(manifest: Manifest) -> list[str]:
    """Every file that such a dataset may have."""
    splits = [entry.path for entry in manifest.splits.values()]
    training = [entry.path for entry in manifest.training_entries]
    return [*splits, *manifest.prompts.values(), *training, CARD, FUNNEL, DROPPED, MANIFEST]


def _previous(folder: Path) -> Manifest | None:
    if not check_folder(folder, _DATASET):
        return None
    check_unedited(folder)
    return read_manifest(folder)


def _refuse_to_lose(folder: Path, names: Collection[str]) -> None:
    if names:
        raise InputError(
            f"{folder} holds {', '.join(names)}, which would be lost, so it was left as it is. "
            f"Give {option('out')} another folder."
        )


def check_replaceable(folder: Path, split_names: Collection[str]) -> Manifest | None:
    """The dataset that is in the folder, if any. A build replaces splits of its own names, and deletes no other."""
    previous = _previous(folder)
    if previous:
        _refuse_to_lose(folder, [name for name in previous.splits if name not in split_names])
    return previous


def _shipped_folder(manifest: Manifest) -> Path | None:
    edition = edition_of(manifest.hash)
    return None if edition == UNOFFICIAL else locate(edition)


def _keep_old_card(folder: Path, previous: Manifest, new_card: bytes | None) -> None:
    """Without a ledger, nothing shows whether the user has edited the card."""
    if written_files(folder) is not None or not (folder / CARD).is_file():
        return
    card = (folder / CARD).read_bytes()
    shipped = _shipped_folder(previous)
    if card == new_card or (shipped and card == (shipped / CARD).read_bytes()):
        return
    kept = folder / f"README-{digest(card.hex())[:8]}.md"
    write_atomically(kept, card)
    _logger.warning("the earlier card is kept as %s, in case you had edited it.", kept)


def _replace(folder: Path, previous: Manifest | None, manifest: Manifest, files: dict[str, bytes]) -> None:
    marker = {MANIFEST: pretty_json(manifest)}
    if previous is None:
        replace_files(folder, marker | files)
        return
    _keep_old_card(folder, previous, files.get(CARD))
    # The manifest goes last, so that the old dataset opens until the new one is whole.
    replace_files(folder, files | marker, presumed_ours=file_names(previous))


def write_built(folder: Path, manifest: Manifest, files: dict[str, bytes]) -> None:
    with claimed(folder, _DATASET, _WAIT):
        previous = check_replaceable(folder, manifest.splits)
        if previous:
            _refuse_to_lose(folder, [name for name in previous.training if name not in manifest.training])
        _replace(folder, previous, manifest, files)


def write_copy(folder: Path, manifest: Manifest, files: dict[str, bytes]) -> None:
    """A copy replaces only what can be copied again: the same dataset, or a copy of an edition."""
    with claimed(folder, _DATASET, _WAIT):
        previous = _previous(folder)
        if previous and previous != manifest:
            shipped = _shipped_folder(previous)
            if shipped is None or shipped.samefile(folder):
                _refuse_to_lose(folder, [*previous.splits, *previous.training])
        _replace(folder, previous, manifest, files)
