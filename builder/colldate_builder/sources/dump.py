"""Streams MediaWiki XML exports, one revision in memory at a time."""

import bz2
import gzip
import lzma
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import chain, groupby
from pathlib import Path
from typing import IO, Any, NamedTuple

from lxml import etree

from colldate_builder.errors import InputError, first_line
from colldate_builder.sources.page import Page, SavedText

_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {b"\xfd7zXZ": lzma.open, b"BZh": bz2.open, b"\x1f\x8b": gzip.open}
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")


class _Row(NamedTuple):
    """One revision, with the page that it belongs to."""

    page_id: int
    title: str
    article_base: str | None
    revision: SavedText


def article_base(main_page_url: str) -> str:
    """`https://host/wiki/Main_Page` without its title."""
    return re.sub(r"(?<=[/=])[^/=]*$", "", main_page_url)


def _unpacked(file: IO[bytes], path: Path) -> Any:
    magic = file.read(6)
    file.seek(0)
    if magic.startswith(b"7z"):
        raise InputError(f"{path} is a 7z archive. Unpack it first, or use the bzip2 export.")
    for start, opener in _OPENERS.items():
        if magic.startswith(start):
            return opener(file)
    return file


def _elements(stream: IO[bytes]) -> Iterator[Any]:
    """Each element is forgotten when the next is asked for."""
    tags = ("{*}base", "{*}revision", "{*}page")
    parser: Any = etree.iterparse(stream, tag=tags, huge_tree=True, resolve_entities=False)
    for _, element in parser:
        yield element
        parent = element.getparent()
        if parent is not None:
            element.clear()  # Removing a full element would copy its namespaces, which is slow.
            parent.remove(element)
    if etree.QName(parser.root).localname != "mediawiki":
        raise ValueError("its root element is not <mediawiki>")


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
    return _Row(int(page_id), title, base, SavedText(revision_id, timestamp, acquired, text))


def _rows(path: Path, acquired: str, progress: Callable[[int], None]) -> Iterator[_Row]:
    base = None
    bytes_read = 0
    with path.open("rb") as file:
        try:
            for element in _elements(_unpacked(file, path)):
                name = etree.QName(element).localname
                if name == "base":
                    base = article_base(element.text or "")
                elif name == "revision" and element.getparent().findtext("{*}ns", "0") == "0":
                    yield _row(element, base, acquired)
                progress(file.tell() - bytes_read)
                bytes_read = file.tell()
        except (etree.XMLSyntaxError, EOFError, lzma.LZMAError, OSError, ValueError) as error:
            raise InputError(f"{path} is not a whole MediaWiki XML export: {first_line(error)}") from None


def read_dumps(
    paths: Sequence[Path], acquired: str, progress: Callable[[int], None] = lambda _: None
) -> Iterator[Page]:
    """The articles of the files. A history that runs on from one file into the next is joined on its page id."""
    rows = chain.from_iterable(_rows(path, acquired, progress) for path in paths)
    for _, page_rows in groupby(rows, key=lambda row: row.page_id):
        yield _page(page_rows)


def _page(rows: Iterator[_Row]) -> Page:
    first = next(rows)
    revisions = (row.revision for row in chain([first], rows))
    return Page(first.page_id, first.title, first.article_base, revisions)
