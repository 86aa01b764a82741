"""Finds and reads a dataset folder. It uses pyarrow directly, since `datasets` is slow to import and caches by name."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec

from colldate_builder.dataset.editions import editions, latest_edition
from colldate_builder.dataset.formats import COLUMNS, FORMAT, stored_rows
from colldate_builder.errors import InputError, first_line, unknown
from colldate_builder.item import Item
from colldate_builder.support.files import digest, read_stored
from colldate_builder.support.hub import check_hub_proxy

NAME = "colldate-swap"
MANIFEST = "manifest.json"


class SplitEntry(msgspec.Struct, frozen=True):
    path: Annotated[str, msgspec.Meta(pattern=r"^data/[\w.-]+$")]
    pages: int
    hash: str


class TrainingEntry(msgspec.Struct, frozen=True):
    path: Annotated[str, msgspec.Meta(pattern=r"^training/[\w.-]+$")]
    rows: int
    hash: str


class Manifest(msgspec.Struct, frozen=True, omit_defaults=True):
    """`prompts` has each split's file of ready prompts, and `training` each training configuration's splits.

    `hash` leaves out both, since no result depends on them.
    """

    format: int
    edition: str
    acquired: str
    hash: str
    splits: dict[str, SplitEntry]
    prompts: dict[str, Annotated[str, msgspec.Meta(pattern=r"^prompts/[\w.-]+$")]] = {}
    training: dict[str, dict[str, TrainingEntry]] = {}

    @property
    def training_entries(self) -> list[TrainingEntry]:
        return [entry for splits in self.training.values() for entry in splits.values()]


class Dataset(msgspec.Struct, frozen=True):
    manifest: Manifest
    splits: dict[str, list[Item]]
    folder: Path


def split_hash(items: Sequence[Item], format: int) -> str:
    """Over the rows, not the Parquet bytes, which change with pyarrow's version."""
    return digest(stored_rows(items, format))


def content_hash(entries: dict[str, SplitEntry]) -> str:
    return digest({name: entry.hash for name, entry in entries.items()})


def shipped(relative: str) -> Path:
    """A checkout reads its own files: in an editable install the packaged ones are a frozen copy."""
    package = Path(__file__).resolve().parents[1]
    checkout = package.parents[1]
    if package.parent.name == "builder" and (checkout / "pyproject.toml").is_file():
        return checkout / relative
    return package / relative


def _download(hub_id: str) -> Path:
    from huggingface_hub import snapshot_download

    check_hub_proxy()
    repo, _, revision = hub_id.partition("@")
    try:
        return Path(snapshot_download(repo, repo_type="dataset", revision=revision or None))
    except Exception as error:  # The client's errors share no base class.
        raise InputError(f"{hub_id} is neither a folder nor a dataset on the Hub: {first_line(error)}") from error


def locate(source: str | Path | None) -> Path:
    """The folder of a path, a Hub id (`owner/name[@revision]`), an edition's name, or by default the latest edition.

    A string that names an edition always means that edition; a folder of the same name is `./1.0`.
    """
    if isinstance(source, str) and source in editions():
        return shipped(editions()[source].folder)
    if source is not None and Path(source).exists():
        return Path(source)
    if source is None or source == NAME:
        return locate(latest_edition())
    if str(source) in editions():
        return locate(str(source))
    if isinstance(source, str) and source.count("/") == 1 and source[0].isalnum():
        return _download(source)
    raise InputError(
        f"There is no dataset at {source}. Give a folder that colldate-build wrote, OWNER/NAME, "
        f"or an edition: {', '.join(editions())}."
    )


def read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} has no {MANIFEST}. Give a folder that colldate-build wrote.")
    return read_stored(folder / MANIFEST, Manifest, FORMAT)


def _read_split(path: Path, format: int) -> list[Item]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        # Any further column lies outside the format's hash, so it is not read.
        table = pq.ParquetFile(path).read(columns=list(COLUMNS[format]))
        return msgspec.convert(table.to_pylist(), list[Item])
    except (pa.ArrowException, OSError, msgspec.ValidationError) as error:
        raise InputError(f"{path} does not hold colldate items: {first_line(error)}") from None


def hash_problems(dataset: Dataset) -> list[str]:
    manifest = dataset.manifest
    problems = []
    for name, entry in manifest.splits.items():
        items = dataset.splits[name]
        if len(items) != entry.pages or split_hash(items, manifest.format) != entry.hash:
            problems.append(f"{entry.path} differs from its hash in {MANIFEST}")
    if not problems and content_hash(manifest.splits) != manifest.hash:
        problems.append(f"the splits differ from the dataset's hash in {MANIFEST}")
    return problems


def load(source: str | Path | None = None, *, check_hashes: bool = True) -> Dataset:
    """Read every split of a dataset; by default, of the latest edition."""
    folder = locate(source)
    manifest = read_manifest(folder)
    splits = {}
    for name, entry in manifest.splits.items():
        splits[name] = _read_split(folder / entry.path, manifest.format)
    dataset = Dataset(manifest, splits, folder)
    if check_hashes and (problems := hash_problems(dataset)):
        raise InputError(f"{folder} was changed after it was built: {problems[0]}. Build or export it again.")
    return dataset


def load_edition(name: str) -> Dataset:
    """Read a released edition, and check that its rows have the released hash."""
    if name not in editions():
        raise unknown("edition", name, editions())
    dataset = load(name)
    if dataset.manifest.hash != editions()[name].hash:
        raise InputError(f"{dataset.folder} no longer holds edition {name}. Restore it, or install colldate again.")
    return dataset
