"""A local model's files: which weights they are, and what can be read without loading them."""

import hashlib
import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from colldate_bench.engines.local.chat_template import ChatTemplate
from colldate_bench.engines.settings import EngineSettings
from colldate_builder.errors import InputError, first_line

_MODEL_FILES = (".safetensors", ".bin", ".pt", ".gguf", ".json", ".jinja", ".model", ".txt")
_SAMPLES, _SAMPLE_BYTES = 256, 1 << 16


def _fingerprint(folder: Path) -> str:
    """Small files whole, and large ones at evenly spread places: hashing all of a 70B model takes minutes."""
    total = hashlib.sha256()
    for path in sorted(path for path in folder.iterdir() if path.suffix in _MODEL_FILES):
        size = path.stat().st_size
        total.update(f"{path.name}:{size}".encode())
        with path.open("rb") as file:
            for offset in range(0, size, max(_SAMPLE_BYTES, size // _SAMPLES)):
                file.seek(offset)
                total.update(file.read(_SAMPLE_BYTES))
    return f"files-{total.hexdigest()[:40]}"


def _file(settings: EngineSettings, name: str, revision: str | None) -> Path:
    if Path(settings.model).is_dir():
        return Path(settings.model, name)
    from huggingface_hub import errors, hf_hub_download

    model = settings.model
    try:
        return Path(hf_hub_download(model, name, revision=revision))
    except errors.GatedRepoError:
        raise InputError(f"{model} is gated. Accept its terms on its Hub page, then run `hf auth login`.") from None
    except errors.RevisionNotFoundError:
        raise InputError(f"{model} has no revision {revision!r}. Check --revision.") from None
    except (errors.HfHubHTTPError, errors.EntryNotFoundError, OSError, ValueError):
        raise InputError(
            f"Cannot get {model} from the Hub, and it is no folder here. Check the name and your connection; "
            "for a private model run `hf auth login`; for an API give --engine or --base-url."
        ) from None


def resolve_weights(settings: EngineSettings) -> str:
    """The commit behind a name, so that new weights never inherit old replies."""
    config = _file(settings, "config.json", settings.revision)
    if not config.is_file():
        raise InputError(f"{settings.model} has no config.json. Give a folder that `save_pretrained` wrote.")
    return _fingerprint(config.parent) if Path(settings.model).is_dir() else config.parent.name


def recommended_sampling(settings: EngineSettings, weights: str | None) -> dict[str, Any]:
    try:
        config = json.loads(_file(settings, "generation_config.json", weights).read_bytes())
    except (InputError, FileNotFoundError):
        return {}
    if not config.get("do_sample"):
        return {}
    return {name: config[name] for name in ("temperature", "top_p", "top_k") if (config.get(name) or 0) > 0}


class Checkpoint:
    def __init__(self, settings: EngineSettings, weights: str | None) -> None:
        self._settings = settings
        self.commit = weights if weights and re.fullmatch("[0-9a-f]{40}", weights) else None

    def load(self, auto_class: Any, **options: Any) -> Any:
        model, trusted = self._settings.model, self._settings.trust_remote_code
        try:
            return auto_class.from_pretrained(model, revision=self.commit, trust_remote_code=trusted, **options)
        except (OSError, ValueError, ImportError) as error:
            hint = " If you trust its code, add --trust-remote-code." if "trust_remote_code" in str(error) else ""
            raise InputError(f"Cannot load {model}: {first_line(error)}{hint}") from error

    @cached_property
    def template(self) -> ChatTemplate:
        from transformers import AutoTokenizer

        return ChatTemplate(self.load(AutoTokenizer), self._settings.model)

    @cached_property
    def context(self) -> int | None:
        from transformers import AutoConfig

        return getattr(self.load(AutoConfig).get_text_config(), "max_position_embeddings", None)
