"""Decides, for every command, whether an output folder is ours and which files in it we may replace."""

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec

from colldate_builder.errors import InputError, option
from colldate_builder.support.files import clear_drafts, pretty_json, read_stored, write_atomically
from colldate_builder.support.locks import locked

LEDGER = ".colldate-files.json"
_LEDGER_FORMAT = 1


class FolderKind(NamedTuple):
    """A folder is of this kind if its file `marker` is a JSON object with a `format` and all of `keys`.

    `own_files` are the other names that the kind's format reserves, and that its command writes without asking.
    """

    name: str
    marker: str
    keys: tuple[str, ...]
    own_files: tuple[str, ...] = ()


class _Ledger(msgspec.Struct):
    """The digest of each file that we wrote. While a write is under way, a file has its old digest and its new one."""

    files: dict[str, list[str]]
    format: int = _LEDGER_FORMAT


def _is_marker(path: Path, kind: FolderKind) -> bool:
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        return False
    if not isinstance(content, dict) or not isinstance(content.get("format"), int):
        return False
    return all(key in content for key in kind.keys)


def check_folder(folder: Path, kind: FolderKind) -> bool:
    """True for a folder of this kind, and False for a new or empty one. Any other is refused, and nothing changes."""
    if not folder.exists():
        return False
    advice = f"Give {option('out')} a new or empty folder."
    if not folder.is_dir():
        raise InputError(f"{folder} is a file. {advice}")
    marker = folder / kind.marker
    if marker.is_file():
        if not _is_marker(marker, kind):
            raise InputError(f"{marker} is damaged, or another program's, so {folder} was left as it is. {advice}")
        return True
    # Hidden files, such as .git or the draft of a killed write, are never in the way of ours.
    if any(not path.name.startswith(".") for path in folder.iterdir()):
        raise InputError(f"{folder} holds other files and no {kind.name} of colldate's. {advice}")
    return False


@contextmanager
def claimed(folder: Path, kind: FolderKind, wait: float = 0) -> Iterator[None]:
    """Holds a folder that is new, empty or of this kind, for this process alone. Write its marker first."""
    check_folder(folder, kind)
    with locked(folder, wait):
        check_folder(folder, kind)  # Another process may have filled it meanwhile.
        yield
        # Only now, since a command that refuses the folder must leave it as it was.
        clear_drafts(folder, (kind.marker, *kind.own_files))


def _digest(content: bytes) -> str:
    # git may change a text's line ends, which is no edit.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:32]


def _present(folder: Path, names: Collection[str]) -> dict[str, str]:
    """The digest of each of these files that exists. A name that leads out of the folder is not ours."""
    inside = [name for name in names if ".." not in Path(name).parts and not Path(name).is_absolute()]
    return {name: _digest((folder / name).read_bytes()) for name in inside if (folder / name).is_file()}


def written_files(folder: Path) -> dict[str, list[str]] | None:
    """What `replace_files` wrote here. None for a folder from before it kept a ledger, or copied without one."""
    if not (folder / LEDGER).is_file():
        return None
    return read_stored(folder / LEDGER, _Ledger, _LEDGER_FORMAT).files


def _refuse(folder: Path, names: Collection[str]) -> None:
    if names:
        raise InputError(
            f"{folder} holds {', '.join(sorted(names))}, which colldate did not write in this form and would replace, "
            "so it was left as it is. Move that away or delete it, or write to another folder."
        )


def check_unedited(folder: Path) -> None:
    """Refuses before long work what `replace_files` would refuse after it."""
    written = written_files(folder) or {}
    _refuse(folder, [name for name, digest in _present(folder, written).items() if digest not in written[name]])


def replace_files(folder: Path, files: Mapping[str, bytes | str], presumed_ours: Collection[str] = ()) -> None:
    """Writes these files in their order, and removes those of the last write that are not among them.

    A file that we did not write, or that was edited since, is never removed, and to replace one is refused.
    In a folder without a ledger, the files in `presumed_ours` count as ours. The caller holds the folder's lock.
    """
    contents = {name: content.encode() if isinstance(content, str) else content for name, content in files.items()}
    new = {name: _digest(content) for name, content in contents.items()}
    written = written_files(folder)
    if written is None:
        written = {name: [digest] for name, digest in _present(folder, presumed_ours).items()}
    present = _present(folder, {*written, *new})
    ours = {name: digest for name, digest in present.items() if digest in written.get(name, ())}
    _refuse(folder, [name for name in new if name in present and name not in ours and present[name] != new[name]])

    # A write that is killed leaves each file old or new, so the ledger first owns up to both.
    either = {name: [digests[name] for digests in (ours, new) if name in digests] for name in ours | new}
    write_atomically(folder / LEDGER, pretty_json(_Ledger(either)))
    for name, content in contents.items():
        write_atomically(folder / name, content)
    for name in ours.keys() - new.keys():
        (folder / name).unlink()
    write_atomically(folder / LEDGER, pretty_json(_Ledger({name: [digest] for name, digest in new.items()})))
    clear_drafts(folder, (LEDGER, *either))
