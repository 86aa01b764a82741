"""Streams MediaWiki XML exports, one revision in memory at a time."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import partial
from io import BufferedReader
from itertools import chain, groupby
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlsplit

import pyarrow
from lxml import etree

from colldate_builder.errors import InputError, first_line
from colldate_builder.sources.page import Page, SavedText

_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\xfd7zXZ": lzma.open,
    b"BZh": bz2.open,
    b"\x1f\x8b": gzip.open,
    b"\x28\xb5\x2f\xfd": partial(pyarrow.CompressedInputStream, compression="zstd"),
}
_ARCHIVES = {b"7z": "7z", b"PK\x03\x04": "zip"}
_LONGEST_MAGIC = 6
_DAMAGE = (etree.XMLSyntaxError, EOFError, lzma.LZMAError, zlib.error, OSError, ValueError)
# For an export that does not list its own.
_USUAL_NAMESPACES = (
    "Talk", "User", "Wikipedia", "Project", "File", "Image", "MediaWiki",
    "Template", "Help", "Category", "Portal", "Draft", "Module",
)  # fmt: skip
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")

_Row = tuple[Page, SavedText]  # A revision, and its page without any.


def article_base(main_page_url: str) -> str:
    """`https://host/wiki/Main_Page` without its title."""
    return re.sub(r"(?<=[/=])[^/=]*$", "", main_page_url)


def _unpacked(file: BufferedReader, path: Path) -> Any:
    magic = file.peek(_LONGEST_MAGIC)  # A pipe cannot seek back.
    for start, kind in _ARCHIVES.items():
        if magic.startswith(start):
            raise InputError(f"{path} is a {kind} archive. Unpack it first, or pipe it in as /dev/stdin.")
    for start, opener in _OPENERS.items():
        if magic.startswith(start):
            return opener(file)
    return file


def _elements(stream: IO[bytes]) -> Iterator[Any]:
    """Each element is forgotten when the next is asked for."""
    tags = ("{*}base", "{*}namespace", "{*}revision", "{*}page")
    parser: Any = etree.iterparse(stream, tag=tags, huge_tree=True, resolve_entities=False)
    try:
        for _, element in parser:
            yield element
            parent = element.getparent()
            if parent is not None:
                element.clear()  # Removing a full element would copy its namespaces, which is slow.
                parent.remove(element)
    except etree.XMLSyntaxError as error:
        # The parser goes on after an unknown entity, and its last error then hides the cause.
        for entry in parser.error_log.filter_types(etree.ErrorTypes.ERR_UNDECLARED_ENTITY):
            raise ValueError(
                f"line {entry.line}: {entry.message}. An export writes & as &amp;, so this file was edited"
            ) from error
        raise
    if etree.QName(parser.root).localname != "mediawiki":
        raise ValueError("its root element is not <mediawiki>")


def _is_article(page: Any, namespaces: set[str]) -> bool:
    """Exports before schema 0.6 have no <ns>, so there the title's prefix decides."""
    number = page.findtext("{*}ns")
    if number is not None:
        return bool(number.strip() == "0")
    prefix, colon, _ = page.findtext("{*}title", "").partition(":")
    return not colon or prefix.removesuffix(" talk") not in namespaces


def _row(revision: Any, base: str | None, acquired: str) -> _Row:
    page = revision.getparent()
    page_id = page.findtext("{*}id")
    title = page.findtext("{*}title")
    timestamp = revision.findtext("{*}timestamp", "").strip()
    if not (page_id and title and _TIMESTAMP.fullmatch(timestamp)):
        raise ValueError(f"line {revision.sourceline}: a page id, title or timestamp is missing or bad")
    datetime.fromisoformat(timestamp)  # Refuses a day that the calendar lacks.
    number = revision.findtext("{*}id")
    revision_id = int(number) if number else None
    text = revision.findtext("{*}text", "")
    return Page(int(page_id), title, base, ()), SavedText(revision_id, timestamp, acquired, text)


def _rows(path: Path, acquired: str, progress: Callable[[int], None]) -> Iterator[_Row]:
    base = None
    namespaces = set(_USUAL_NAMESPACES)
    bytes_read = 0
    with path.open("rb") as file:
        try:
            for element in _elements(_unpacked(file, path)):
                name = etree.QName(element).localname
                if name == "base":
                    base = article_base(element.text or "")
                elif name == "namespace" and element.text:
                    namespaces.add(element.text)
                elif name == "revision" and _is_article(element.getparent(), namespaces):
                    yield _row(element, base, acquired)
                if file.seekable():
                    progress(file.tell() - bytes_read)
                    bytes_read = file.tell()
        except _DAMAGE as error:
            raise InputError(f"{path} is not a whole MediaWiki XML export: {first_line(error)}") from None


def read_dumps(
    paths: Sequence[Path], acquired: str, progress: Callable[[int], None] = lambda _: None
) -> Iterator[Page]:
    """The articles of the files. A page whose revisions do not stand together comes in several pieces."""
    rows = chain.from_iterable(_rows(path, acquired, progress) for path in paths)
    hosts = set()
    for page, page_rows in groupby(rows, key=lambda row: row[0]):
        if page.article_base:
            hosts.add(urlsplit(page.article_base).netloc)
        # Pages are joined on their ids, which mean nothing on another wiki.
        if len(hosts) > 1:
            raise InputError(f"The files come from two wikis, {' and '.join(sorted(hosts))}. Build each by itself.")
        yield page._replace(revisions=(revision for _, revision in page_rows))
