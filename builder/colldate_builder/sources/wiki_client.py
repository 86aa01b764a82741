"""One polite, cached connection to a MediaWiki API. It owns pacing, retries and continuation; mwclient's own
high-level calls lose the User-Agent, ignore `Retry-After` on a 429 and stop at the first continuation."""

import gzip
import re
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import SplitResult, urlsplit

import msgspec
import mwclient
import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from colldate_builder import __version__
from colldate_builder.errors import ColldateError, InputError, first_line
from colldate_builder.item import today
from colldate_builder.support.files import digest, write_atomically

FORMAT = 1
WIKIMEDIA_RATE = 180  # Requests a minute; Wikimedia allows 200 to a client that names its operator.
_WIKIMEDIA = re.compile(
    r"(^|\.)(wik(ipedia|idata|imedia|tionary|ibooks|inews|iquote|isource|iversity|ivoyage)|mediawiki)\.org$"
)
_CONTACT = re.compile(r"\S@\S+\.\S|https?://\S|User:\S")
# Seconds. Wikimedia asks for a pause after any request that was costly for it.
_SLOW_REQUEST = 1.0
_PAUSE_AFTER_SLOW = 5.0
_TIME_TO_RESUME = timedelta(days=3)


class Answer(msgspec.Struct, frozen=True):
    """`acquired` is the UTC day on which the wiki really sent this, however much later the cache is read."""

    format: int
    acquired: str
    body: dict[str, Any]


class Cache(NamedTuple):
    """A wiki's answers on disk, for a build whose window ends on `until`.

    Only a revision that is asked for by its id cannot change, so only that is kept for good. Lists of pages, latest
    edits and redirects serve for a few days, and for the same window alone, so that an interrupted build can resume.
    """

    folder: Path
    until: date

    def answer(self, api: str, action: str, parameters: dict[str, str], fetch: Callable[[], Answer]) -> Answer:
        is_final = "revids" in parameters
        key = digest([api, action, parameters] if is_final else [api, action, parameters, self.until])
        path = self.folder / key[:2] / f"{key}.json.gz"
        # A missing or damaged file is fetched again.
        with suppress(FileNotFoundError, EOFError, gzip.BadGzipFile, zlib.error, msgspec.DecodeError):
            saved = msgspec.json.decode(gzip.decompress(path.read_bytes()), type=Answer)
            if is_final or saved.acquired >= (today() - _TIME_TO_RESUME).isoformat():
                return saved
        fetched = fetch()
        write_atomically(path, gzip.compress(msgspec.json.encode(fetched)))
        return fetched


def _check_contact(contact: str) -> None:
    fits_a_header = contact.isascii() and contact.isprintable()
    if not fits_a_header or not _CONTACT.search(contact):
        raise InputError("--contact must reach you, the operator: an e-mail address, a URL or User:Name, in ASCII.")


def _connect(address: SplitResult, contact: str) -> Any:
    session = requests.Session()
    session.headers["User-Agent"] = f"colldate/{__version__} ({contact}) mwclient/{mwclient.__version__}"
    retry = Retry(total=6, connect=2, backoff_factor=1, status_forcelist=(429, 500, 502, 503, 504))
    session.mount(f"{address.scheme}://", HTTPAdapter(max_retries=retry))
    return mwclient.Site(
        address.netloc,
        path=address.path.removesuffix("api.php"),
        scheme=address.scheme,
        pool=session,
        do_init=False,
        max_retries=8,  # These are left for replication lag, each as long as the wiki's Retry-After.
        retry_timeout=0,
    )


class WikiClient:
    """`requests` counts those that the wiki answered, and `calls` those that the cache did too."""

    def __init__(
        self, api: str, contact: str, cache: Cache | None = None, rate: float = WIKIMEDIA_RATE, maxlag: int | None = 5
    ) -> None:
        address = urlsplit(api)
        if address.scheme not in ("http", "https") or not address.path.endswith("/api.php"):
            raise InputError(f"{api} is not a wiki's API. It looks like https://en.wikipedia.org/w/api.php.")
        _check_contact(contact)
        self._is_wikimedia = bool(_WIKIMEDIA.search(address.hostname or ""))
        if rate <= 0 or (self._is_wikimedia and rate > 200):
            raise InputError("--rate must be above 0, and at most 200 requests a minute for Wikimedia.")
        self._site = _connect(address, contact)
        self._api = api
        self._cache = cache
        self._maxlag = maxlag
        self._interval = 60 / rate
        self._ready_at = 0.0
        self._seconds_spent = 0.0
        self.requests = 0
        self.calls = 0

    @property
    def seconds_a_request(self) -> float:
        """So far, with the waits between them."""
        return max(self._interval, self._seconds_spent / max(self.requests, 1))

    def _send(self, action: str, parameters: dict[str, str]) -> dict[str, Any]:
        if self._maxlag is not None:
            parameters = {"maxlag": str(self._maxlag), **parameters}
        try:
            body: dict[str, Any] = self._site.get(action, formatversion=2, **parameters)
        except mwclient.errors.APIError as error:
            raise ColldateError(f"{self._api} refused a request: {error.code}: {error.info}") from error
        except mwclient.errors.InvalidResponse as error:
            raise InputError(f"{self._api} did not answer in JSON. Check --api.") from error
        except (requests.RequestException, mwclient.errors.MwClientError) as error:
            raise ColldateError(
                f"{self._api} is not answering ({first_line(error)}). Check --api; the same command resumes."
            ) from error
        return body

    def _fetch(self, action: str, parameters: dict[str, str]) -> Answer:
        time.sleep(max(0.0, self._ready_at - time.monotonic()))
        began = time.monotonic()
        body = self._send(action, parameters)
        ended = time.monotonic()
        self.requests += 1
        if self._is_wikimedia and ended - began > _SLOW_REQUEST:
            self._ready_at = ended + _PAUSE_AFTER_SLOW
        else:
            self._ready_at = began + self._interval
        self._seconds_spent += max(ended, self._ready_at) - began
        return Answer(FORMAT, today().isoformat(), body)

    def call(self, action: str, **parameters: str) -> Answer:
        self.calls += 1
        if not self._cache:
            return self._fetch(action, parameters)
        return self._cache.answer(self._api, action, parameters, lambda: self._fetch(action, parameters))

    def query(self, **parameters: str) -> Iterator[Answer]:
        """Each batch of a query, with `body` narrowed to its results. The next is fetched only when asked for."""
        position: dict[str, str] | None = {}
        while position is not None:
            answer = self.call("query", **parameters, **position)
            yield Answer(FORMAT, answer.acquired, answer.body.get("query", {}))
            position = answer.body.get("continue")
