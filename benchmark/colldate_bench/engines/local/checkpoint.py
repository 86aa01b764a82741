"""A local model's checkpoint: which weights it is, and what can be read without loading them."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

from colldate_bench.engines.local import adapter
from colldate_bench.engines.local.chat_template import ChatTemplate
from colldate_bench.engines.local.model_files import find_file, fingerprint, optional_file, read_config
from colldate_bench.engines.secrets import Scrubber
from colldate_bench.engines.settings import EngineSettings
from colldate_builder.errors import InputError

_MODEL_FILES = (".safetensors", ".bin", ".pt", ".gguf", ".json", ".jinja", ".model", ".txt")
_RECURRENT_LAYER = re.compile("mamba|linear_attention|conv")


def resolve_weights(settings: EngineSettings) -> str:
    """The commit behind a name, so that new weights never inherit old replies."""
    model = settings.model
    config = find_file(model, "config.json", settings.revision)
    if config is None and optional_file(model, adapter.CONFIG, settings.revision):
        raise InputError(f"{model} is an adapter. Give it as --adapter, and the model it was trained on as --model.")
    if config is None:
        raise InputError(f"{model} has no config.json. Give a folder that `save_pretrained` wrote.")
    if Path(model).is_dir():
        return fingerprint(path for path in Path(model).iterdir() if path.suffix in _MODEL_FILES)
    return config.parent.name


def recommended_sampling(settings: EngineSettings, weights: str | None) -> dict[str, Any]:
    path = optional_file(settings.model, "generation_config.json", weights)
    config = read_config(path) if path else {}
    if not config.get("do_sample"):
        return {}
    return {name: config[name] for name in ("temperature", "top_p", "top_k") if (config.get(name) or 0) > 0}


class Checkpoint:
    def __init__(self, settings: EngineSettings, weights: str | None) -> None:
        self._settings = settings
        self.commit = weights if weights and re.fullmatch("[0-9a-f]{40}", weights) else None

    def cause(self, error: BaseException) -> str:
        """A library's error in one line, without any secret that it repeats."""
        first, *rest = str(error).strip().splitlines() or [type(error).__name__]
        is_heading = first.endswith(":") or "validation error" in first  # pydantic gives the reason on the next line.
        cause = " ".join([first, *rest[:1]]) if is_heading else first
        return Scrubber(self._settings).message(cause.partition(" [type=")[0]).removesuffix(".")

    def load(self, auto_class: Any, **options: Any) -> Any:
        model, trusted = self._settings.model, self._settings.trust_remote_code
        try:
            return auto_class.from_pretrained(model, revision=self.commit, trust_remote_code=trusted, **options)
        except (OSError, ValueError, ImportError) as error:
            hint = " If you trust its code, add --trust-remote-code." if "trust_remote_code" in str(error) else ""
            raise InputError(f"Cannot load {model}: {self.cause(error)}.{hint}") from error

    @cached_property
    def template(self) -> ChatTemplate:
        from transformers import AutoTokenizer

        # Beside tekken.json, transformers picks a class without chat templates if mistral-common is installed.
        # This option gets the ordinary one, with Mistral's own splitting pattern. It would damage other tokenizers.
        is_tekken = optional_file(self._settings.model, "tekken.json", self.commit)
        options = {"fix_mistral_regex": True} if is_tekken else {}
        tokenizer = self.load(AutoTokenizer, **options)
        if not tokenizer.chat_template:
            # Multimodal checkpoints may keep it in their processor's file alone.
            path = optional_file(self._settings.model, "chat_template.json", self.commit)
            tokenizer.chat_template = read_config(path).get("chat_template") if path else None
        return ChatTemplate(tokenizer, self._settings.model)

    @cached_property
    def config(self) -> Any:
        from transformers import AutoConfig

        return self.load(AutoConfig)

    @cached_property
    def context(self) -> int | None:
        return getattr(self.config.get_text_config(), "max_position_embeddings", None)

    @property
    def is_multimodal(self) -> bool:
        return getattr(self.config, "vision_config", None) is not None

    @property
    def is_hybrid(self) -> bool:
        """Whether some layers keep a recurrent state instead of attending, as in Qwen3.5 and Nemotron 3."""
        config = self.config.get_text_config()
        kinds = getattr(config, "layers_block_type", None) or getattr(config, "layer_types", None) or ()
        return hasattr(config, "hybrid_override_pattern") or any(map(_RECURRENT_LAYER.search, kinds))
