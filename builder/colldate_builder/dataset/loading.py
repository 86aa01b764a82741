"""Finds and reads a dataset folder. It uses pyarrow directly, since `datasets` is slow to import and caches by name."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec

from colldate_builder.dataset.editions import editions
from colldate_builder.errors import InputError, first_line
from colldate_builder.item import Item, Splits
from colldate_builder.support.files import digest, read_stored

FORMAT = 1
NAME = "colldate-swap"
MANIFEST = "manifest.json"


class SplitEntry(msgspec.Struct, frozen=True):
    path: Annotated[str, msgspec.Meta(pattern=r"^data/[\w.-]+$")]
    pages: int
    hash: str


class Manifest(msgspec.Struct, frozen=True):
    format: int
    edition: str
    acquired: str
    hash: str
    splits: dict[str, SplitEntry]


class Dataset(msgspec.Struct, frozen=True):
    manifest: Manifest
    splits: dict[str, list[Item]]
    folder: Path


def split_hash(items: Sequence[Item]) -> str:
    """Over the rows, not the Parquet bytes, which change with pyarrow's version."""
    return digest(items)


def content_hash(splits: Splits) -> str:
    return digest({name: split_hash(items) for name, items in splits.items()})


def shipped(relative: str) -> Path:
    """A checkout reads its own files: in an editable install the packaged ones are a frozen copy."""
    package = Path(__file__).resolve().parents[1]
    in_checkout = package.parent.name == "builder" and (package.parents[1] / "pyproject.toml").is_file()
    return (package.parents[1] if in_checkout else package) / relative


def _download(hub_id: str) -> Path:
    from huggingface_hub import snapshot_download

    repo, _, revision = hub_id.partition("@")
    try:
        return Path(snapshot_download(repo, repo_type="dataset", revision=revision or None))
    except Exception as error:  # The client's errors share no base class.
        raise InputError(f"{hub_id} is neither a folder nor a dataset on the Hub: {first_line(error)}") from error


def locate(source: str | Path | None) -> Path:
    """The folder of a path, a Hub id (`owner/name[@revision]`), an edition's name, or by default the latest edition."""
    if source is not None and Path(source).exists():
        return Path(source)
    if source is None or source == NAME:
        return shipped(NAME)
    if edition := editions().get(str(source)):
        return shipped(edition.folder)
    if isinstance(source, str) and source.count("/") == 1 and source[0].isalnum():
        return _download(source)
    raise InputError(f"There is no dataset at {source}. Give a folder that colldate-build wrote, or OWNER/NAME.")


def _read_split(path: Path) -> list[Item]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        return msgspec.convert(pq.ParquetFile(path).read().to_pylist(), list[Item])
    except (pa.ArrowException, OSError, msgspec.ValidationError) as error:
        raise InputError(f"{path} does not hold colldate items: {first_line(error)}") from None


def hash_problems(dataset: Dataset) -> list[str]:
    problems = [
        f"{entry.path} differs from its hash in {MANIFEST}"
        for name, entry in dataset.manifest.splits.items()
        if (split_hash(dataset.splits[name]), len(dataset.splits[name])) != (entry.hash, entry.pages)
    ]
    if not problems and content_hash(dataset.splits) != dataset.manifest.hash:
        problems.append(f"the splits differ from the dataset's hash in {MANIFEST}")
    return problems


def load(source: str | Path | None = None, *, check_hashes: bool = True) -> Dataset:
    """Read every split of a dataset; by default, of the shipped edition."""
    folder = locate(source)
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} has no {MANIFEST}. Give a folder that colldate-build wrote.")
    manifest = read_stored(folder / MANIFEST, Manifest, FORMAT)
    dataset = Dataset(manifest, {name: _read_split(folder / s.path) for name, s in manifest.splits.items()}, folder)
    if check_hashes and (problems := hash_problems(dataset)):
        raise InputError(f"{folder} was changed after it was built: {problems[0]}. Build or export it again.")
    return dataset
