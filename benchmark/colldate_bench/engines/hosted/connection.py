"""Posts requests to a chat API.

It uses aiohttp itself. The providers' SDKs spend several times as long on each request, which fills a core before a
fast server is busy, and they add credentials from the environment whatever the address.
"""

import ssl
from contextlib import suppress
from typing import NamedTuple

import aiohttp
import httpx2
import msgspec

from colldate_bench.engines.hosted.api import Api, Body
from colldate_bench.engines.hosted.faults import TryAgain
from colldate_builder.errors import InputError, option

_LONGEST_RETRY_AFTER = 600.0
_LONGEST_CONNECT = 20.0
_REDIRECTS = range(300, 400)


class Response(NamedTuple):
    """`retry_after` is the pause that the server asks for, in seconds."""

    status: int
    content: bytes
    retry_after: float | None = None

    @property
    def text(self) -> str:
        return self.content.decode(errors="replace")


def _retry_after(response: aiohttp.ClientResponse) -> float | None:
    with suppress(ValueError):
        if asked := response.headers.get("retry-after"):
            return max(0.0, min(float(asked), _LONGEST_RETRY_AFTER))
    return None


def _could_not_connect(error: BaseException) -> bool:
    """A line that was reset during the handshake did reach a server."""
    if isinstance(error, aiohttp.ClientConnectorError):
        return not isinstance(error.os_error, ConnectionResetError | ssl.SSLEOFError)
    return isinstance(error, aiohttp.ConnectionTimeoutError | aiohttp.ClientHttpProxyError)


class Connection:
    """For `async with`, any number of times."""

    def __init__(self, api: Api) -> None:
        self._route = api.route
        self._timeout = api.settings.timeout
        self._url = api.url
        self._headers = api.headers() | {"Content-Type": "application/json"}
        self._reached = False

    async def __aenter__(self) -> None:
        proxy, timeout = self._route.proxy, self._timeout
        # The same certificates are trusted as by the SDKs and by the Hub's client.
        trusted = httpx2.create_ssl_context() if self._url.startswith("https") else True
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=trusted),
            proxy=proxy.address if proxy else None,
            # The limit is on the whole request, since gateways send blanks to keep a line open.
            timeout=aiohttp.ClientTimeout(total=timeout, sock_connect=min(timeout, _LONGEST_CONNECT)),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    def _unreachable(self, error: BaseException) -> InputError:
        host, proxy = self._route.host, self._route.proxy
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            return InputError(f"The certificate of {host} is not trusted. Name its authority's file in SSL_CERT_FILE.")
        if proxy:
            return InputError(f"Cannot reach {host} through the proxy in {proxy.variable}. Check it, or set NO_PROXY.")
        return InputError(f"Cannot connect to {host}. Start the server, or check {option('base_url')}.")

    async def post(self, body: Body) -> Response:
        """The response, whatever its status. Raises `TryAgain` where none came."""
        # Headers go with the request, since aiohttp would show a session's own to the proxy too.
        request = self._session.post(
            self._url, data=msgspec.json.encode(body), headers=self._headers, allow_redirects=False
        )
        try:
            async with request as response:
                content = await response.read()
        except aiohttp.InvalidURL:
            raise InputError(f"The address of the server or proxy is not valid. Check {option('base_url')}.") from None
        except (aiohttp.ClientError, TimeoutError) as error:
            if not self._reached and _could_not_connect(error):
                raise self._unreachable(error) from None
            if isinstance(error, TimeoutError):
                raise TryAgain(f"no whole reply within {self._timeout:g} s ({option('timeout')})") from None
            raise TryAgain(f"the connection failed ({type(error).__name__})") from None
        self._reached = True
        if response.status in _REDIRECTS:
            # To follow it would take the key, and the run, to an address that nobody named.
            target = self._route.scrubber.message(response.headers.get("location", "another address"))
            raise InputError(f"{self._route.host} redirects to {target}. Give {option('base_url')} the final address.")
        return Response(response.status, content, _retry_after(response))
