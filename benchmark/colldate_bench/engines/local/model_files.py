"""The files of a checkpoint or an adapter, in a folder or on the Hub."""

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from colldate_bench.engines.local.waiting import explaining_hub_locks
from colldate_builder.errors import InputError, option
from colldate_builder.support.hub import check_hub_proxy

VOCABULARY_FILES = ("tokenizer.json", "tokenizer.model", "vocab.json", "vocab.txt", "tekken.json", "spiece.model")
_SAMPLES, _SAMPLE_BYTES = 256, 1 << 16
_TOKENIZER = re.compile(
    r"(tokenizer(_config)?|special_tokens_map|added_tokens|vocab|tekken|chat_template)\.json"
    r"|(vocab|merges)\.txt|chat_template\.jinja|.*\.(model|tiktoken)"
)
_CONFIGURATION = re.compile(r"(config|generation_config|params|(hf_)?quant\w*_config)\.json")
_WEIGHTS = re.compile(r"(?!optimizer).*\.safetensors(\.index\.json)?|pytorch_model.*\.bin(\.index\.json)?")


def _files_named(pattern: re.Pattern[str], folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if pattern.fullmatch(path.name) and path.is_file()]


def weight_files(folder: Path) -> list[Path]:
    return _files_named(_WEIGHTS, folder)


def tokenizer_files(folder: Path) -> list[Path]:
    return _files_named(_TOKENIZER, folder) + list(folder.glob("additional_chat_templates/default.jinja"))


def checkpoint_files(folder: Path) -> list[Path]:
    """The files that decide a model's replies. A trainer's state and logs may lie beside them, and come and go."""
    files = weight_files(folder) + tokenizer_files(folder) + _files_named(_CONFIGURATION, folder)
    if "auto_map" in read_config(folder / "config.json"):  # The model brings its own code.
        files += folder.glob("*.py")
    return files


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

    check_hub_proxy()
    try:
        with explaining_hub_locks():
            return Path(hf_hub_download(source, name, revision=revision))
    except errors.GatedRepoError:
        raise InputError(f"{source} is gated. Accept its terms on its Hub page, then run `hf auth login`.") from None
    except errors.RevisionNotFoundError:
        raise InputError(f"{source} has no revision {revision!r}. Check {option('revision')}.") from None
    except errors.RemoteEntryNotFoundError:
        return None
    except (errors.HfHubHTTPError, errors.EntryNotFoundError, OSError, ValueError):
        raise InputError(
            f"Cannot get {source} from the Hub, and it is no folder here. Check the name and your connection; "
            f"for a private model run `hf auth login`; for an API give {option('engine')} or {option('base_url')}."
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
