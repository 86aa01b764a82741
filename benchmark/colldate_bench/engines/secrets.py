"""Keeps keys and passwords out of everything that is stored or shown."""

import base64
import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from colldate_bench.engines.settings import EngineSettings
from colldate_builder.support.text import one_line

HIDDEN = "[hidden]"

_SECRET_NAME = re.compile(r"(token|key|secret|password|passwd|auth|authorization|cookie|credentials?)$", re.IGNORECASE)
# A tokenizer's tokens are settings, and change replies.
_VOCABULARY_NAME = re.compile(r"(^|_)(bos|eos|eot|pad|unk|sep|cls|mask|stop|start|end)_token$", re.IGNORECASE)
_LOGIN_IN_URL = re.compile(r"(?<=://)[^/\s@]+(?=@)")
_KEY_BY_ITS_LOOKS = re.compile(r"\b(sk-[\w*-]{6,}|hf_[A-Za-z0-9]{20,})")
_SHORTEST_SECRET = 4
# Servers without keys are given words such as "EMPTY" or "ollama", which a model may well write.
_SHORTEST_SECRET_IN_A_REPLY = 12
_LONGEST_MESSAGE = 400


def is_secret(name: object) -> bool:
    return bool(_SECRET_NAME.search(str(name))) and not _VOCABULARY_NAME.search(str(name))


def without_secrets(value: Any) -> Any:
    """Plain data without the entries, at any depth, whose names say that they are secret."""
    if isinstance(value, dict):
        return {name: without_secrets(inner) for name, inner in value.items() if not is_secret(name)}
    if isinstance(value, list | tuple):
        return [without_secrets(inner) for inner in value]
    if isinstance(value, str):
        return _LOGIN_IN_URL.sub(HIDDEN, value)
    return value


def _secret_values(value: Any, under_secret_name: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _secret_values(inner, under_secret_name or is_secret(name))
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _secret_values(inner, under_secret_name)
    elif under_secret_name and type(value) in (str, int):
        yield str(value)
        yield str(value).rpartition(" ")[2]  # What follows "Bearer".
    elif isinstance(value, str):
        yield from _LOGIN_IN_URL.findall(value)


def basic_login(base_url: str | None) -> str | None:
    """The `user:password@` of an address, as HTTP's basic authentication sends it."""
    address = urlsplit(base_url or "")
    if address.username is None:
        return None
    login = f"{unquote(address.username)}:{unquote(address.password or '')}"
    return base64.b64encode(login.encode()).decode()


def _secrets_of_address(base_url: str | None) -> list[str]:
    address = urlsplit(base_url or "")
    secrets = [unquote(address.password or ""), basic_login(base_url) or "", address.query]
    return secrets + [value for name, value in parse_qsl(address.query) if name != "api-version"]


def _spellings(secret: str) -> set[str]:
    """A server may echo a value inside JSON, a Python repr or an address."""
    in_json = json.dumps(secret)[1:-1]
    return {secret, in_json, in_json.replace("/", r"\/"), repr(secret)[1:-1], quote(secret, safe="")}


class Scrubber:
    """Knows the secrets of one model's settings, and any further `keys`."""

    def __init__(self, settings: EngineSettings, *keys: str) -> None:
        secrets = [*keys, *_secret_values(settings.engine_args), *_secrets_of_address(settings.base_url)]
        spellings: set[str] = set()
        for secret in secrets:
            spellings |= _spellings(secret)
        # The longest go first, so that one which holds another leaves no remainder.
        self._secrets = sorted(spellings, key=len, reverse=True)

    def _hide(self, text: str, shortest: int) -> str:
        for secret in self._secrets:
            if len(secret) >= shortest:
                text = text.replace(secret, HIDDEN)
        return text

    def message(self, text: str) -> str:
        """A server's or a library's words as one short line, safe to store and to print."""
        hidden = self._hide(text, _SHORTEST_SECRET)
        return one_line(_KEY_BY_ITS_LOOKS.sub(HIDDEN, hidden), _LONGEST_MESSAGE)

    def reply(self, text: str) -> str:
        """A model's words, otherwise unchanged."""
        return self._hide(text, _SHORTEST_SECRET_IN_A_REPLY)
