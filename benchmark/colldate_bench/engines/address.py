"""Where a hosted model's requests go. The address is part of a run's identity: two servers may use one model name."""

import logging
import os
from urllib.parse import parse_qsl, urlencode, urlsplit, urlunsplit

from colldate_bench.engines.backends import BACKENDS
from colldate_bench.engines.secrets import is_secret
from colldate_bench.engines.setup import Observed, Setup, mark_of
from colldate_builder.errors import InputError, option

logger = logging.getLogger(__name__)

_USUAL_PORTS = {"http": ":80", "https": ":443"}
_EXAMPLE = "http://localhost:8000/v1"


def check_address(address: str, source: str) -> None:
    """`source` is the setting or variable that gave it. No message repeats the address, which may hold a password."""
    if not address.lower().startswith(("http://", "https://")):
        raise InputError(f"{source} must start with http:// or https://, as in {_EXAMPLE}.")
    if not address.isprintable() or " " in address:
        raise InputError(f"{source} holds a space or an invisible character. Type it again.")
    try:
        parts = urlsplit(address)
        is_whole = bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_whole = False
    if not is_whole:
        raise InputError(f"{source} needs a host, and any port must be 1 to 65535, as in {_EXAMPLE}.")


def address_of(engine: str, base_url: str | None) -> str | None:
    """The user's address, else the one in the variable that the provider's SDK reads, else the provider's own."""
    provider = BACKENDS[engine].provider
    if base_url or provider is None:
        return base_url
    if from_environment := os.environ.get(provider.address_variable, "").strip():
        check_address(from_environment, provider.address_variable)
        return from_environment
    return provider.address


def is_providers(engine: str, address: str) -> bool:
    """Whether the address is the provider's own, or one of its regions, such as eu.api.openai.com."""
    provider = BACKENDS[engine].provider
    parts = urlsplit(address)
    if provider is None or parts.scheme != "https":
        return False
    return f".{parts.hostname}".endswith(f".{urlsplit(provider.address).hostname}")


def _recorded_query(query: str) -> str:
    """A query may choose the model or hold a key. Its values are therefore told apart by a mark, and not shown."""
    recorded = []
    for name, value in sorted(parse_qsl(query)):
        if name == "api-version":
            recorded.append((name, value))
        elif not is_secret(name):
            recorded.append((name, mark_of(value)))
    return urlencode(recorded)


def recorded_address(address: str) -> str:
    """The address without credentials, in one spelling."""
    parts = urlsplit(address)
    host = parts.netloc.rpartition("@")[2].lower().removesuffix(_USUAL_PORTS[parts.scheme])
    return urlunsplit((parts.scheme, host, parts.path.rstrip("/"), _recorded_query(parts.query), ""))


def check_same_server(
    place: object, stored: Setup, observed: Observed, asked: Setup, *, same_model: bool, is_resumed: bool = False
) -> None:
    """Refuses the replies in `place` if another server gave them, unless the user says that the model has moved.

    Entries, and folders from before addresses were recorded, say only whether the server was the provider's.
    """
    if same_model or stored.server == asked.server:
        return
    if stored.server is None and asked.server is not None:
        was_providers = not observed.notes.get("own_server")
        if was_providers and is_providers(asked.engine, asked.server):
            return
        if is_resumed and not was_providers:
            # Its owner is going on with their own folder, and nothing in it speaks against this address.
            logger.warning("%s did not record its server, and belongs to %s from now on.", place, asked.server)
            return
    unrecorded = "a server whose address is not recorded"
    raise InputError(
        f"{place} holds replies from {stored.server or unrecorded}, not from {asked.server or unrecorded}. "
        f"If both serve the very same model, add {option('same_model', True)}. "
        "Otherwise keep their replies in separate folders."
    )
