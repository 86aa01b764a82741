"""A loaded GGUF model: its metadata, and its vocabulary behind the methods that `ChatTemplate` asks of a tokenizer."""

import ctypes
import weakref
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import llama_cpp
from jinja2 import TemplateError
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

from colldate_builder.errors import InputError

_ERROR_LEVEL = 4
_LONGEST_TEXT = 256  # Bytes of one token, or of a metadata value that we read.
_errors: deque[str] = deque(maxlen=20)


def _keep_errors(level: int, text: bytes, _: Any) -> None:
    if level == _ERROR_LEVEL:
        _errors.append(text.decode(errors="replace").strip())


# llama.cpp logs hundreds of lines, and reports a fault only there. The name keeps the callback alive.
_log_callback = llama_cpp.llama_log_callback(_keep_errors)


def take_error() -> str:
    """The first error since the last call; those after it only repeat that something failed."""
    first = _errors[0] if _errors else "llama.cpp gave no reason"
    _errors.clear()
    return first


class GgufModel:
    def __init__(self, path: Path, name: str, parameters: Any) -> None:
        llama_cpp.llama_log_set(_log_callback, ctypes.c_void_p(0))
        llama_cpp.llama_backend_init()
        self.name = name
        self.handle = llama_cpp.llama_model_load_from_file(bytes(path), parameters)
        if not self.handle:
            raise InputError(f"Cannot load {name}: {take_error()}")
        weakref.finalize(self, llama_cpp.llama_model_free, self.handle)
        self.context: int = llama_cpp.llama_model_n_ctx_train(self.handle)
        self.vocabulary = llama_cpp.llama_model_get_vocab(self.handle)
        self.vocabulary_size: int = llama_cpp.llama_vocab_n_tokens(self.vocabulary)

    def _metadata(self, key: str) -> str:
        buffer = ctypes.create_string_buffer(_LONGEST_TEXT)
        llama_cpp.llama_model_meta_val_str(self.handle, key.encode(), buffer, len(buffer))
        return buffer.value.decode(errors="replace")

    @property
    def quantization(self) -> str:
        """As the file states it, such as Q4_K_M."""
        prefixes = ("LLAMA_FTYPE_MOSTLY_", "LLAMA_FTYPE_ALL_")
        names = {str(value): name for name, value in vars(llama_cpp).items() if name.startswith(prefixes)}
        stated = self._metadata("general.file_type")
        return names[stated].split("_", 3)[3] if stated in names else f"GGUF type {stated or 'unstated'}"

    @property
    def short_context(self) -> int | None:
        """In a context longer than this, llama.cpp may scale every position in another way."""
        architecture = self._metadata("general.architecture")
        length = self._metadata(f"{architecture}.rope.scaling.original_context_length")
        return int(length) if length else None

    @property
    def keeps_a_state(self) -> bool:
        """A recurrent layer has no keys for each token, so a prefix cannot be taken from another prompt."""
        return bool(llama_cpp.llama_model_is_recurrent(self.handle) or llama_cpp.llama_model_is_hybrid(self.handle))


class _AddedToken(NamedTuple):
    content: str
    special: bool


class GgufTokenizer:
    def __init__(self, model: GgufModel) -> None:
        self._model, self._vocabulary = model, model.vocabulary
        template = llama_cpp.llama_model_chat_template(model.handle, None)
        self.chat_template: str | None = template.decode() if template else None
        self.bos_token_id: int = llama_cpp.llama_vocab_bos(self._vocabulary)
        self.eos_token_id: int = llama_cpp.llama_vocab_eos(self._vocabulary)
        self.bos_token = self.decode([self.bos_token_id])
        self.all_special_ids = [index for index in range(len(self)) if self._ends_a_reply(index)]
        self.added_tokens_decoder: dict[int, _AddedToken] = {}
        for index in range(len(self)):
            kind = llama_cpp.llama_vocab_get_attr(self._vocabulary, index)
            is_control = bool(kind & llama_cpp.LLAMA_TOKEN_ATTR_CONTROL)
            if is_control or kind & llama_cpp.LLAMA_TOKEN_ATTR_USER_DEFINED:
                self.added_tokens_decoder[index] = _AddedToken(self.decode([index]), is_control)
        self._formatters: dict[tuple[str, bool], Any] = {}

    def __len__(self) -> int:
        return self._model.vocabulary_size

    def _ends_a_reply(self, index: int) -> bool:
        return bool(llama_cpp.llama_vocab_is_eog(self._vocabulary, index))

    def get_added_vocab(self) -> dict[str, int]:
        return {token.content: index for index, token in self.added_tokens_decoder.items()}

    def get_chat_template(self, **_: Any) -> str | None:
        return self.chat_template

    def apply_chat_template(
        self, messages: list[Any], chat_template: str, add_generation_prompt: bool, tokenize: bool, **variables: Any
    ) -> str:
        key = (chat_template, add_generation_prompt)
        if key not in self._formatters:
            eos_token = self.decode([self.eos_token_id])
            self._formatters[key] = Jinja2ChatFormatter(chat_template, eos_token, self.bos_token, add_generation_prompt)
        try:
            text: str = self._formatters[key](messages=messages, **variables).prompt
        except ValueError as error:  # What the template's own `raise_exception` gives.
            raise TemplateError(str(error)) from None
        if llama_cpp.llama_vocab_get_add_bos(self._vocabulary):
            return self.bos_token + text.removeprefix(self.bos_token)  # As llama-server does.
        return text

    def _encode(self, text: str, add_special_tokens: bool) -> list[int]:
        content = text.encode()
        ids = (llama_cpp.llama_token * (2 * len(content) + 8))()
        count = llama_cpp.llama_tokenize(
            self._vocabulary, content, len(content), ids, len(ids), add_special_tokens, True
        )
        return list(ids[:count])

    def __call__(self, texts: str | list[str], add_special_tokens: bool = True, **_: Any) -> dict[str, Any]:
        if isinstance(texts, str):
            return {"input_ids": self._encode(texts, add_special_tokens)}
        return {"input_ids": [self._encode(text, add_special_tokens) for text in texts]}

    def _piece(self, index: int) -> bytes:
        buffer = ctypes.create_string_buffer(_LONGEST_TEXT)
        length = llama_cpp.llama_token_to_piece(self._vocabulary, index, buffer, len(buffer), 0, True)
        return buffer.raw[: max(length, 0)]

    def decode(self, ids: Sequence[int], **_: Any) -> str:
        # A vocabulary without a certain mark gives its id as -1.
        return b"".join(self._piece(index) for index in ids if index >= 0).decode(errors="replace")

    def batch_decode(self, rows: Sequence[Sequence[int]]) -> list[str]:
        return [self.decode(ids) for ids in rows]
