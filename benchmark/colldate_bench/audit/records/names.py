"""The names that logs give to things. Names ignore case and punctuation."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Literal, NamedTuple

from colldate_bench.audit.records.options import LogOptions

Role = Literal["collection", "revision", "publication", "unclear"]


# In order of preference.
_SYNONYMS = {
    "question_key": "question query querystr userquery userinput input q querytext inputtext",
    "question_date_key": "questiondate querydate askedat askedon questiontime querytime asof asofdate",
    "documents_key": "documents docs retrieveddocuments retrieveddocs sourcedocuments sourcenodes nodes contexts "
    "retrievedcontexts context passages chunks sources retrieved results hits retrievalcontext searchresults "
    "retrievedchunks organic",
    "answer_key": "goldanswer expectedanswer referenceanswer groundtruth groundtruths expectedoutput gold expected "
    "answer answers reference",
    "text_key": "text pagecontent content documenttext doctext body passage chunk snippet document "
    "chunktext pagesnippet documentcontent rawcontent markdown excerpt",
    "group_by": "url sourceurl pageurl uri sourceuri xamzbedrockkbsourceuri link sourceid filepath path source "
    "pageid documentid docid refdocid filename",
}
# On a record these date the question; on a row of a table they may as well date the document.
RECORD_DATES = ("timestamp", "date", "createdat", "time", "ts", "starttime")
RECORD_IDS = ("recordid", "questionid", "queryid", "traceid", "requestid", "qid")
PROMPTS = ("prompt", "finalprompt", "renderedprompt", "messages")
# What the model said. Unlike these, `answer` may as well be a gold answer.
REPLIES = ("response", "actualoutput", "completion", "reply", "modelanswer", "generatedanswer", "finalanswer", "output")
IN_TEXT = " (in the text)"  # Ends the name of a field that is written in a document's text.
VERSION_NUMBERS = ("version", "revision", "revisionid", "revid", "versionnumber")

_ROLES: dict[Role, re.Pattern[str]] = {
    "collection": re.compile(
        "fetch|crawl|retriev|collect|scrap|ingest|index|download|acquir|access|captur|sync|cache|added|seen|snapshot|loaded"
    ),
    "revision": re.compile("modif|updat|revis|edited|changed|lastmod|moddate|mtime|^when$|^pageage$"),
    "publication": re.compile("publi|pubdate|posted|issued|released?|effective"),
}
_DATE_LIKE = re.compile(
    "(ed|seen)(at|on)(utc|ms)?$|date|time(stamp)?(utc|ms)?$|^(ts|when|lastmod|lastmodified|lastaccessed)$"
    "|^(last)?[a-z]+ed$|^last(crawl|fetch|sync|update|edit)$"
)
_DAY_COUNT = re.compile("dayssince|daysago|age(in)?days")
_CERTAIN = re.compile("(ed|seen)(at|on)$|(?<!up)date|timestamp$|^last(mod|modified|updated)$")


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


@lru_cache(maxsize=64)
def names_for(what: str, options: LogOptions) -> tuple[str, ...]:
    chosen = getattr(options, what)
    return (fold(chosen),) if chosen else tuple(_SYNONYMS[what].split())


class FieldKind(NamedTuple):
    """`role` is None for an ignored field. A `certain` field must hold dates; any other counts only where it does."""

    role: Role | None
    certain: bool
    takes_epochs: bool
    counts_days: bool = False  # As `days_since_crawl` does.


def _named_kind(keys: Collection[str], options: LogOptions) -> FieldKind | None:
    if any(fold(name) in keys for name in options.ignore_field):
        return FieldKind(None, False, False)
    for role in _ROLES:
        if any(fold(name) in keys for name in getattr(options, f"{role}_field")):
            return FieldKind(role, True, True, any("days" in key for key in keys))
    return None


@lru_cache(maxsize=4096)
def kind_of(key: str, options: LogOptions) -> FieldKind:
    """What a folded name says of its field."""
    if named := _named_kind([key], options):
        return named
    guess = next((role for role, pattern in _ROLES.items() if pattern.search(key)), None)
    if guess == "collection" and options.collection_field:
        guess = None
    # "retrieval_time" may be a duration, "indexed" a flag and "updated_by" a name.
    certain = bool(guess and _CERTAIN.search(key))
    return FieldKind(guess or "unclear", certain, bool(_DATE_LIKE.search(key)), bool(guess and _DAY_COUNT.search(key)))


@lru_cache(maxsize=4096)
def last_part(name: str) -> str:
    """Folded: "fetchedat" for `crawl.fetched_at`, and for "Fetched at" in a text."""
    return fold(name.removesuffix(IN_TEXT).rpartition(".")[2])


@lru_cache(maxsize=4096)
def spellings(name: str) -> frozenset[str]:
    """The folded names by which a flag may mean a document's field."""
    whole = fold(name)
    return frozenset({whole, last_part(name), f"metadata{whole}", f"meta{whole}"})


@lru_cache(maxsize=4096)
def kind_of_field(name: str, options: LogOptions) -> FieldKind:
    """The last part of a path decides, as in `crawl.last_modified`, unless it says as little as in `crawl.date`."""
    if named := _named_kind(spellings(name), options):
        return named
    kind = kind_of(last_part(name), options)
    if kind.role == "unclear" and kind.takes_epochs and "." in name:
        return kind_of(fold(".".join(name.split(".")[-2:])), options)
    return kind
