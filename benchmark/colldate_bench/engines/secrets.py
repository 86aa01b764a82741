"""Keeps keys and passwords out of everything that is stored or shown."""

import base64
import html
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from colldate_bench.engines.settings import EngineSettings
from colldate_builder.support.text import one_line

HIDDEN = "[hidden]"

_SECRET_NAME = re.compile(r"(token|key|secret|password|passwd|auth|authorization|cookie|credentials?)$", re.IGNORECASE)
# A tokenizer's tokens are settings, and change replies.
_VOCABULARY_NAME = re.compile(r"(^|_)(bos|eos|eot|pad|unk|sep|cls|mask|stop|start|end)_token$", re.IGNORECASE)
_LOGIN_IN_URL = re.compile(r"(?<=://)[^/\s@]+(?=@)")
_KEY_BY_ITS_LOOKS = re.compile(r"\b(sk-[\w*-]{6,}|hf_[A-Za-z0-9]{20,})")
_NOTHING = "(?!)"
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


def _spellings(character: str) -> str:
    """A server may echo a value inside JSON, a Python repr, an address or a page, and one of those inside another."""
    if character.isascii() and character.isalnum():
        return character
    escapes = [f"\\u{ord(character):04x}", json.dumps(character)[1:-1], repr(character)[1:-1]]
    tails = dict.fromkeys(re.escape(escape[1:]) for escape in escapes if escape.startswith("\\"))
    in_address = "".join(f"%(?:25)*{byte:02x}" for byte in character.encode(errors="replace"))
    in_page = f"&#0*{ord(character)};|&#x0*{ord(character):x};|{re.escape(html.escape(character))}"
    # A backslash is doubled at each level. The bound keeps a long row of them from taking quadratic time.
    in_code = r"\\{1,31}(?:" + "|".join(tails) + r")|\\{0,31}" + re.escape(character)
    return f"(?i:{in_address}|{in_page}|{in_code})"


def _pattern(secrets: Iterable[str], shortest: int) -> re.Pattern[str]:
    # The longest go first, so that one which holds another leaves no remainder.
    long_enough = sorted({secret for secret in secrets if len(secret) >= shortest}, key=len, reverse=True)
    patterns = ["".join(map(_spellings, secret)) for secret in long_enough]
    return re.compile("|".join(patterns) or _NOTHING)


class Scrubber:
    """Knows the secrets of one model's settings, any further `keys`, and those in the server's `address`."""

    def __init__(self, settings: EngineSettings, *keys: str, address: str | None = None) -> None:
        secrets = [*keys, *_secret_values(settings.engine_args), *_secrets_of_address(address)]
        self._in_message = _pattern(secrets, _SHORTEST_SECRET)
        self._in_reply = _pattern(secrets, _SHORTEST_SECRET_IN_A_REPLY)

    def message(self, text: str) -> str:
        """A server's or a library's words as one short line, safe to store and to print."""
        hidden = self._in_message.sub(HIDDEN, text)
        return one_line(_KEY_BY_ITS_LOOKS.sub(HIDDEN, hidden), _LONGEST_MESSAGE)

    def reply(self, text: str) -> str:
        """A model's words, otherwise unchanged."""
        return self._in_reply.sub(HIDDEN, text)
