"""The files of a checkpoint or an adapter, in a folder or on the Hub."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from colldate_builder.errors import InputError

_SAMPLES, _SAMPLE_BYTES = 256, 1 << 16


def fingerprint(paths: Iterable[Path]) -> str:
    """Small files whole, and large ones at evenly spread places: hashing all of a 70B model takes minutes."""
    total = hashlib.sha256()
    for path in sorted(paths):
        size = path.stat().st_size
        total.update(f"{path.name}:{size}".encode())
        with path.open("rb") as file:
            for offset in range(0, size, max(_SAMPLE_BYTES, size // _SAMPLES)):
                file.seek(offset)
                total.update(file.read(_SAMPLE_BYTES))
    return f"files-{total.hexdigest()[:40]}"


def find_file(source: str, name: str, revision: str | None) -> Path | None:
    """A file of a folder or a Hub repository, or None if it has no such file."""
    if Path(source).is_dir():
        path = Path(source, name)
        return path if path.is_file() else None
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(source, name, revision=revision))
    except errors.GatedRepoError:
        raise InputError(f"{source} is gated. Accept its terms on its Hub page, then run `hf auth login`.") from None
    except errors.RevisionNotFoundError:
        raise InputError(f"{source} has no revision {revision!r}. Check --revision.") from None
    except errors.RemoteEntryNotFoundError:
        return None
    except (errors.HfHubHTTPError, errors.EntryNotFoundError, OSError, ValueError):
        raise InputError(
            f"Cannot get {source} from the Hub, and it is no folder here. Check the name and your connection; "
            "for a private model run `hf auth login`; for an API give --engine or --base-url."
        ) from None


def optional_file(source: str, name: str, revision: str | None) -> Path | None:
    """Offline, a file that is not in the cache cannot be told from one that does not exist."""
    try:
        return find_file(source, name, revision)
    except InputError:
        return None


def read_config(path: Path) -> dict[str, Any]:
    try:
        config = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}") from None
    if not isinstance(config, dict):
        raise InputError(f"{path} is damaged: it holds no JSON object.")
    return config
