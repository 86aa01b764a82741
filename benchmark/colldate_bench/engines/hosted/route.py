"""The way to a server: its address, the credentials that may go there, and the proxy between."""

import ipaddress
import os
import re
import socket
import urllib.request
from typing import NamedTuple
from urllib.parse import urlsplit

from colldate_bench.engines.address import address_of, is_providers
from colldate_bench.engines.backends import BACKENDS
from colldate_bench.engines.secrets import Scrubber, basic_login
from colldate_bench.engines.settings import EngineSettings
from colldate_builder.errors import InputError, option

# Some servers want the header, although they check no key.
_NO_KEY = "no-key"


class Proxy(NamedTuple):
    address: str
    variable: str


def _read_key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"The key in {variable} holds an invisible or non-ASCII character. Copy it again.")
    if key:
        return key
    # Whatever does not look like a variable's name may be the key, and so is not repeated.
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,40}", variable):
        raise InputError(
            f"{option('api_key_env')} takes the name of an environment variable that is set, not the key itself."
        )
    raise InputError(
        f"No API key. Set {variable} in the environment, or give {option('base_url')} for a server of your own."
    )


def is_this_machine(host: str) -> bool:
    if f".{host}".endswith(".localhost") or host == socket.gethostname().lower():
        return True
    try:
        family = socket.AF_INET6 if ipaddress.ip_address(host).version == 6 else socket.AF_INET
        # Only the machine's own addresses can be bound. Nothing listens, and nothing is sent.
        with socket.socket(family) as trial:
            trial.bind((host, 0))
    except (ValueError, OSError):
        return False
    return True


def proxy_for(address: str) -> Proxy | None:
    """The environment's proxy for an address. None stands between us and a server on this machine."""
    parts = urlsplit(address)
    proxies = urllib.request.getproxies()
    kind = parts.scheme if parts.scheme in proxies else "all"
    if kind not in proxies or is_this_machine(parts.hostname or "") or urllib.request.proxy_bypass(parts.netloc):
        return None
    variable = f"{kind}_proxy" if f"{kind}_proxy" in os.environ else f"{kind.upper()}_PROXY"
    proxy = proxies[kind] if "://" in proxies[kind] else f"http://{proxies[kind]}"
    if not proxy.lower().startswith(("http://", "https://")):
        raise InputError(
            f"{variable} names a SOCKS or other proxy, and only HTTP proxies are supported. Set "
            f"{parts.scheme}_proxy to an http:// one, or add {parts.hostname} to NO_PROXY to connect directly."
        )
    return Proxy(proxy, variable)


class Route:
    """A provider's key goes to the provider. Any other server gets only the key that the user names for it."""

    def __init__(self, engine: str, settings: EngineSettings) -> None:
        provider = BACKENDS[engine].provider
        address = address_of(engine, settings.base_url)
        assert provider and address
        parts = urlsplit(address)
        self.host = parts.netloc.rpartition("@")[2]
        self.address = parts._replace(netloc=self.host, fragment="").geturl()
        self.is_providers = is_providers(engine, address)
        self.proxy = proxy_for(self.address)

        self._providers_variable = provider.key_variable
        self._key_variable = settings.api_key_env or (provider.key_variable if self.is_providers else None)
        self.key = _read_key(self._key_variable) if self._key_variable else _NO_KEY
        login = basic_login(address)
        self.authorization = f"Basic {login}" if login else f"Bearer {self.key}"
        self._has_login = login is not None
        self.scrubber = Scrubber(settings, *([self.key] if self._key_variable else []), address=address)

    def key_advice(self) -> str:
        """What to tell a user whose request was not let in."""
        if self._has_login:
            return f"{self.host} refused the login in its address."
        if self._key_variable:
            return f"{self.host} refused the key. Check the one in {self._key_variable}."
        return (
            f"{self.host} wants a key. Name the variable that holds it with {option('api_key_env')}. "
            f"Unless you name it, {self._providers_variable} goes to its provider alone."
        )
