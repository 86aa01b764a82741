"""A local model's checkpoint: which weights it is, and what can be read without loading them."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from colldate_bench.engines.local.adapter import ADAPTER_CONFIG, Adapter, fetch_adapter
from colldate_bench.engines.local.chat_template import ChatTemplate, Job
from colldate_bench.engines.local.model_files import (
    VOCABULARY_FILES,
    checkpoint_files,
    find_file,
    fingerprint,
    optional_file,
    read_config,
)
from colldate_bench.engines.local.waiting import explaining_hub_locks
from colldate_bench.engines.protocol import Reply, Request
from colldate_bench.engines.secrets import Scrubber
from colldate_bench.engines.settings import EngineSettings
from colldate_builder.errors import InputError, option

_RECURRENT_LAYER = re.compile("mamba|linear_attention|conv")
_OTHER_HEAD = re.compile("Classification$|MaskedLM$|QuestionAnswering$|RewardModel$")
# A tokenizer that finds no vocabulary loads without an error, and knows only a few marks of its own.
_FEWEST_WORD_PIECES = 16


def _subfolder(settings: EngineSettings) -> str:
    """Where transformers' argument of that name puts the model, and so where all its files are read."""
    return str(settings.engine_args.get("subfolder") or "")


def _place(settings: EngineSettings, name: str) -> str:
    return str(PurePosixPath(_subfolder(settings), name))


def _no_model_in(model: str) -> InputError:
    inner = sorted(path.parent for path in Path(model).glob("*/*config.json") if "token" not in path.name)
    advice = f"one of the folders in it, such as {inner[-1]}" if inner else "a folder that `save_pretrained` wrote"
    return InputError(f"{model} has no config.json. Give {advice}.")


def _check_writes_text(model: str, config: Path) -> None:
    """With tied embeddings, such a model would load as a language model without a tensor missing."""
    for name in read_config(config).get("architectures") or ():
        if _OTHER_HEAD.search(str(name)):
            raise InputError(f"{model} is a {name}, which writes no replies. Give a causal language model.")


def _check_saved_once(folder: Path) -> None:
    """transformers would read the single file, and vLLM the shards."""
    index = folder / "model.safetensors.index.json"
    if not (index.is_file() and (folder / "model.safetensors").is_file()):
        return
    if "model.safetensors" not in read_config(index).get("weight_map", {}).values():
        raise InputError(
            f"{folder} holds the weights of two saves: model.safetensors, and the files that {index.name} lists. "
            "Remove the older."
        )


def resolve_weights(settings: EngineSettings) -> str:
    """The commit behind a name, or a folder's fingerprint, so that new weights never inherit old replies."""
    model, config_name = settings.model, _place(settings, "config.json")
    config = find_file(model, config_name, settings.revision)
    has_adapter = optional_file(model, _place(settings, ADAPTER_CONFIG), settings.revision)
    if has_adapter and config is None:
        raise InputError(
            f"{model} is an adapter. Give it as {option('adapter')}, "
            f"and the model it was trained on as {option('model')}."
        )
    if has_adapter:
        # transformers would apply it, even to weights that it is merged into, and vLLM would not.
        raise InputError(
            f"{model} holds both a model's config.json and an adapter, which may or may not be merged into it. "
            f"Move the adapter's files to a folder of their own, and give that as {option('adapter')} unless it is."
        )
    if config is None:
        raise _no_model_in(model)
    _check_writes_text(model, config)
    if Path(model).is_dir():
        _check_saved_once(config.parent)
        return fingerprint(checkpoint_files(config.parent))
    snapshot = config.parents[config_name.count("/")]
    return snapshot.name


def recommended_sampling(settings: EngineSettings, weights: str | None) -> dict[str, Any]:
    path = optional_file(settings.model, _place(settings, "generation_config.json"), weights)
    config = read_config(path) if path else {}
    if not config.get("do_sample"):
        return {}
    return {name: config[name] for name in ("temperature", "top_p", "top_k") if (config.get(name) or 0) > 0}


def _template_file(folder: Path) -> str | None:
    """The chat template of a folder that holds no whole tokenizer."""
    if (folder / "chat_template.jinja").is_file():
        return (folder / "chat_template.jinja").read_text(encoding="utf-8")
    config = folder / "tokenizer_config.json"
    return read_config(config).get("chat_template") if config.is_file() else None


class Checkpoint:
    """A model together with its adapter, if the settings name one."""

    def __init__(self, settings: EngineSettings, weights: str | None) -> None:
        self._settings = settings
        self.name = f"{settings.model} with the adapter {settings.adapter}" if settings.adapter else settings.model
        self.commit = weights if weights and re.fullmatch("[0-9a-f]{40}", weights) else None

    def file(self, name: str) -> Path | None:
        return optional_file(self._settings.model, _place(self._settings, name), self.commit)

    @cached_property
    def adapter(self) -> Adapter | None:
        if not self._settings.adapter:
            return None
        return fetch_adapter(self._settings.adapter, self._settings.model)

    def cause(self, error: BaseException) -> str:
        """A library's error in one line, without any secret that it repeats."""
        first, *rest = str(error).strip().splitlines() or [type(error).__name__]
        is_heading = first.endswith(":") or "validation error" in first  # pydantic gives the reason on the next line.
        cause = " ".join([first, *rest[:1]]) if is_heading else first
        return Scrubber(self._settings).message(cause.partition(" [type=")[0]).removesuffix(".")

    def _load_from(self, source: str, auto_class: Any, **options: Any) -> Any:
        options = {"trust_remote_code": self._settings.trust_remote_code} | options
        try:
            with explaining_hub_locks():
                return auto_class.from_pretrained(source, **options)
        except Exception as error:  # For a damaged file, each of half a dozen libraries raises its own.
            needs_trust = "trust_remote_code" in str(error)
            hint = f" If you trust its code, add {option('trust_remote_code', True)}." if needs_trust else ""
            raise InputError(f"Cannot load {source}: {self.cause(error)}.{hint}") from error

    def load(self, auto_class: Any, **options: Any) -> Any:
        place = {"revision": self.commit, "subfolder": _subfolder(self._settings)}
        return self._load_from(self._settings.model, auto_class, **place | options)

    def _own_tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        # Beside tekken.json, transformers picks a class without chat templates if mistral-common is installed.
        # This option gets the ordinary one, with Mistral's own splitting pattern. It would damage other tokenizers.
        options = {"fix_mistral_regex": True} if self.file("tekken.json") else {}
        no_vocabulary = InputError(
            f"{self._settings.model} has no vocabulary file, such as tokenizer.json. "
            "Save its tokenizer there with `tokenizer.save_pretrained`."
        )
        try:
            tokenizer = self.load(AutoTokenizer, **options)
        except InputError:
            if any(map(self.file, VOCABULARY_FILES)):
                raise
            raise no_vocabulary from None
        if len(tokenizer) - len(tokenizer.added_tokens_decoder) < _FEWEST_WORD_PIECES:
            raise no_vocabulary
        if not tokenizer.chat_template and (path := self.file("chat_template.json")):
            # Multimodal checkpoints may keep it in their processor's file alone.
            tokenizer.chat_template = read_config(path).get("chat_template")
        return tokenizer

    def _adapters_tokenizer(self, folder: Path) -> Any:
        """The tokenizer and the template that an adapter was trained with, as far as its folder has them."""
        from transformers import AutoTokenizer

        if any((folder / name).is_file() for name in VOCABULARY_FILES):
            tokenizer = self._load_from(str(folder), AutoTokenizer, config=self.config)
            if not tokenizer.chat_template and self.file("tokenizer_config.json"):
                tokenizer.chat_template = self._own_tokenizer().chat_template
            return tokenizer
        tokenizer = self._own_tokenizer()
        tokenizer.chat_template = _template_file(folder) or tokenizer.chat_template
        return tokenizer

    @cached_property
    def template(self) -> ChatTemplate:
        tokenizer = self._adapters_tokenizer(self.adapter.folder) if self.adapter else self._own_tokenizer()
        return ChatTemplate(tokenizer, self.name)

    @cached_property
    def _embedding_rows(self) -> int:
        own_rows: int = self.config.get_text_config().vocab_size
        return (self.adapter and self.adapter.embedding_rows) or own_rows

    @cached_property
    def stop_ids(self) -> set[int]:
        """Every token that the template, the model's settings or the adapter's name as the end of a reply."""
        paths = [self.file("generation_config.json")]
        if self.adapter:
            paths += self.adapter.folder.glob("generation_config.json")
        named: list[Any] = [read_config(path).get("eos_token_id") for path in paths if path]
        if paths[0] is None:
            named.append(getattr(self.config.get_text_config(), "eos_token_id", None))
        ids: set[Any] = set(self.template.stop_ids)
        for entry in named:
            ids.update(entry if isinstance(entry, list) else [entry])
        return {index for index in ids if index is not None and 0 <= index < self._embedding_rows}

    def fitting_jobs(self, requests: Sequence[Request], context: int | None) -> tuple[list[Job], list[Reply]]:
        """As the template's method of this name, once it is sure that the model has every token that they need."""
        jobs, too_long = self.template.fitting_jobs(requests, context)
        highest = max([*self.template.stop_ids, *(max(job.ids) for job in jobs)])
        if highest >= self._embedding_rows:
            token = self.template.tokenizer.convert_ids_to_tokens(highest)
            raise InputError(
                f"The tokenizer of {self.name} gives {token!r} the id {highest:,}, but the model's embedding has only "
                f"{self._embedding_rows:,} rows. Use the tokenizer that it was trained with, or save the model after "
                "`resize_token_embeddings`."
            )
        return jobs, too_long

    @cached_property
    def config(self) -> Any:
        from transformers import AutoConfig

        return self.load(AutoConfig)

    @cached_property
    def context(self) -> int | None:
        return getattr(self.config.get_text_config(), "max_position_embeddings", None)

    @property
    def short_context(self) -> int | None:
        """For a model with `longrope`, the length beyond which it scales all positions in another way."""
        rope = getattr(self.config.get_text_config(), "rope_parameters", None) or {}
        return rope.get("original_max_position_embeddings") if rope.get("rope_type") == "longrope" else None

    @property
    def model_class(self) -> Any:
        """Some multimodal checkpoints, such as Ministral 3, have no class for their text alone."""
        import transformers

        kind = type(self.config)
        has_text_class = kind in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
        if not has_text_class and kind in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
            return transformers.AutoModelForImageTextToText
        return transformers.AutoModelForCausalLM

    @property
    def is_multimodal(self) -> bool:
        return getattr(self.config, "vision_config", None) is not None

    @property
    def is_hybrid(self) -> bool:
        """Whether some layers keep a recurrent state instead of attending, as in Qwen3.5 and Nemotron 3."""
        config = self.config.get_text_config()
        kinds = getattr(config, "layers_block_type", None) or getattr(config, "layer_types", None) or ()
        return hasattr(config, "hybrid_override_pattern") or any(map(_RECURRENT_LAYER.search, kinds))
