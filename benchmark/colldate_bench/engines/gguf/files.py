"""Finds the GGUF file that a name stands for, here or on the Hub, without downloading it."""

import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from colldate_bench.engines.local.model_files import find_file, fingerprint
from colldate_bench.engines.settings import EngineSettings
from colldate_builder.errors import InputError, first_line, option
from colldate_builder.support.hub import check_hub_proxy

_HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(?::(?P<tag>[\w.-]+)|/(?P<file>.+\.gguf))?", re.IGNORECASE)
_PART = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)", re.IGNORECASE)


class GgufFile(NamedTuple):
    """A large model comes in several `parts`. `source` is a folder, or a Hub repository at `commit`."""

    source: str
    commit: str | None
    parts: tuple[str, ...]
    size: int

    @property
    def name(self) -> str:
        return f"{self.source}/{self.parts[0]}"

    @property
    def weights(self) -> str:
        return self.commit or fingerprint(Path(self.source, part) for part in self.parts)

    def download(self) -> Path:
        """The first part, which is the one that llama.cpp opens."""
        first, *_ = [find_file(self.source, part, self.commit) for part in self.parts]
        if first is None:
            raise InputError(f"{self.name} is no longer there.")
        return first


def names_gguf(model: str) -> bool:
    path = Path(model)
    if path.is_dir():
        return not (path / "config.json").exists() and any(path.glob("*.gguf"))
    on_hub = _HUB_NAME.fullmatch(model)
    is_gguf_repository = on_hub and (on_hub["tag"] or "gguf" in on_hub["repository"].lower())
    return path.suffix.lower() == ".gguf" or bool(is_gguf_repository)


def _sizes_in(folder: Path, pattern: str) -> dict[str, int]:
    return {path.relative_to(folder).as_posix(): path.stat().st_size for path in folder.glob(pattern) if path.is_file()}


def _on_hub(repository: str, revision: str | None) -> tuple[str | None, dict[str, int]]:
    """The commit, and the size of each file. Where the Hub is out of reach, those that are cached."""
    import httpx2
    from huggingface_hub import model_info, snapshot_download

    check_hub_proxy()
    try:
        info = model_info(repository, revision=revision, files_metadata=True)
    except (OSError, httpx2.HTTPError) as error:
        try:
            cached = Path(snapshot_download(repository, revision=revision, local_files_only=True))
        except OSError:
            cause = first_line(error)
            raise InputError(f"Cannot get {repository} from the Hub, and there is no such file here: {cause}") from None
        return cached.name, _sizes_in(cached, "**/*")
    return info.sha, {file.rfilename: file.size or 0 for file in info.siblings or ()}


def _models_among(source: str, commit: str | None, sizes: dict[str, int]) -> list[GgufFile]:
    parts: dict[str, list[str]] = {}
    for name in sorted(sizes):
        is_vision_tower = "mmproj" in name.lower()
        if name.lower().endswith(".gguf") and not is_vision_tower:
            parts.setdefault(_PART.sub("", name), []).append(name)
    return [GgufFile(source, commit, tuple(names), sum(map(sizes.__getitem__, names))) for names in parts.values()]


def _has_tag(file: GgufFile, tag: str) -> bool:
    stem = PurePosixPath(_PART.sub("", file.parts[0])).stem
    return bool(re.search(rf"(^|[-._]){re.escape(tag)}$", stem, re.IGNORECASE))


def _candidates(model: str, revision: str | None) -> tuple[list[GgufFile], list[GgufFile]]:
    """The files that the name could mean, and all that lie beside them."""
    path = Path(model)
    if path.exists():
        folder = path if path.is_dir() else path.parent
        files = _models_among(str(folder), None, _sizes_in(folder, "*.[gG][gG][uU][fF]"))
        return [file for file in files if path.is_dir() or path.name in file.parts], files
    name = _HUB_NAME.fullmatch(model)
    if name is None or name["repository"].lower().endswith(".gguf"):
        raise InputError(f"There is no file {model}.")
    files = _models_among(name["repository"], *_on_hub(name["repository"], revision))
    if name["tag"]:
        return [file for file in files if _has_tag(file, name["tag"])], files
    return [file for file in files if name["file"] in (None, *file.parts)], files


def find_gguf(settings: EngineSettings, commit: str | None = None) -> tuple[GgufFile, list[GgufFile]]:
    """The one file that is meant, and the other choices. A quantisation is never picked for the user."""
    meant, files = _candidates(settings.model, commit or settings.revision)
    if len(meant) == 1:
        return meant[0], files
    if not files:
        raise InputError(f"{settings.model} holds no GGUF model.")
    choices = ", ".join(f"{file.name} ({file.size / 1e9:.1f} GB)" for file in meant or files)
    raise InputError(f"{settings.model} names {len(meant)} GGUF files. Give {option('model')} one of: {choices}.")
