"""Which source a document comes from."""

import re
from functools import lru_cache

from rapidfuzz import fuzz

from colldate_bench.audit.records.documents import Document
from colldate_bench.audit.records.names import fold, last_part, names_for, spellings
from colldate_bench.audit.records.options import LogOptions

_URL = re.compile(
    r"https?://(?:[^/@]*@)?(?:www\.)?(?P<host>[^/#?]+)(?P<path>[^#?]*)(?:\?(?P<query>[^#]*))?(?:#.*)?", re.I
)
_TRACKING = re.compile(r"(?:utm_\w+|[gd]clid|fbclid|msclkid|srsltid|igshid|mc_[ce]id|_ga|_gl|ref_src)=", re.IGNORECASE)
# Two signed addresses of one object differ in these.
_SIGNATURE = re.compile(r"(?:[\w-]*(?:signature|token|hmac|auth)_*|sig|(?:api_?|access_?)key)=", re.IGNORECASE)
_BESIDE_A_SIGNATURE = re.compile(
    r"(?:x-(?:amz|goog|oss)-[\w-]+|\w*access\w*id|expires?|exp|policy|key-pair-id|response-[\w-]+|s[a-z]{1,4}|ts)=",
    re.IGNORECASE,
)
_LOCATOR = re.compile(r"\\|\.(?:pdf|docx?|pptx?|xlsx?|txt|md|rst|html?|csv|json)$", re.IGNORECASE)
_LEAST_RESEMBLANCE = 60  # Percent.


def canonical(value: str) -> str:
    url = _URL.fullmatch(value)
    if url is None:
        return value
    host, path, query = url.groups()
    address = host.lower() + path.removesuffix("/")
    if not query:
        return address
    parameters = [part for part in query.split("&") if part and not _TRACKING.match(part)]
    if any(map(_SIGNATURE.match, parameters)):
        parameters = [part for part in parameters if not _SIGNATURE.match(part) and not _BESIDE_A_SIGNATURE.match(part)]
    return f"{address}?{'&'.join(sorted(parameters))}" if parameters else address


@lru_cache(maxsize=256)
def naming_fields(names: tuple[str, ...], options: LogOptions) -> list[str]:
    """The fields that may name the source, the likeliest first."""
    if options.group_by:
        return [name for name in names if fold(options.group_by) in spellings(str(name))]
    wanted = names_for("group_by", options)
    found = [name for key in wanted for name in names if fold(str(name)) == key]
    # In a text's header, or nested, as in Bedrock's `location.webLocation.url`.
    return found + [name for key in wanted for name in names if last_part(str(name)) == key and name not in found]


def is_vague(name: str, value: str, options: LogOptions) -> bool:
    """Whether the source may be a whole system, such as "confluence", and not one page of it."""
    return "/" not in value and not options.group_by and last_part(name) == "source" and not _LOCATOR.search(value)


def resemble(first: str, second: str) -> bool:
    """Whether two texts could be versions of one passage."""
    return fuzz.ratio(first.split(), second.split()) >= _LEAST_RESEMBLANCE


def source_of(document: Document, options: LogOptions) -> tuple[str, str] | None:
    """The field that names the document's source, and its value without what URLs vary in."""
    fields = document.fields
    vague = None
    for name in naming_fields(tuple(fields), options):
        value = fields[name]
        if value in (None, "") or isinstance(value, dict):
            continue
        text = str(value).strip()
        if is_vague(name, text, options):
            vague = vague or (name, text)
        else:
            # An id is unique only within its system.
            return name, f"{vague[1]}/{canonical(text)}" if vague else canonical(text)
    if options.group_by in ("id", "_id") and isinstance(document.logged, dict):
        logged_id = document.logged.get(options.group_by)
        return None if logged_id is None else (options.group_by, str(logged_id))
    return vague
