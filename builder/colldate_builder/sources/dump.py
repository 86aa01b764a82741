"""Streams MediaWiki XML exports, one revision in memory at a time."""

import bz2
import gzip
import lzma
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import chain, groupby
from pathlib import Path
from typing import IO, Any

from lxml import etree

from colldate_builder.errors import InputError, first_line
from colldate_builder.sources.page import Page, SavedText

_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {b"\xfd7zXZ": lzma.open, b"BZh": bz2.open, b"\x1f\x8b": gzip.open}
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")

_PageKey = tuple[int, str, str | None]


def article_base(main_page_url: str) -> str:
    """`https://host/wiki/Main_Page` without its title."""
    return re.sub(r"(?<=[/=])[^/=]*$", "", main_page_url)


def _elements(file: IO[bytes], path: Path) -> Iterator[Any]:
    magic = file.read(6)
    file.seek(0)
    if magic.startswith(b"7z"):
        raise InputError(f"{path} is a 7z archive. Unpack it first, or use the bzip2 export.")
    stream = next((opener(file) for start, opener in _OPENERS.items() if magic.startswith(start)), file)
    tags = ("{*}base", "{*}revision", "{*}page")
    parser: Any = etree.iterparse(stream, tag=tags, huge_tree=True, resolve_entities=False)
    for _, element in parser:
        yield element
    if etree.QName(parser.root).localname != "mediawiki":
        raise ValueError("its root element is not <mediawiki>")


def _revisions(path: Path, acquired: str, progress: Callable[[int], None]) -> Iterator[tuple[_PageKey, SavedText]]:
    base, done = None, 0
    try:
        with path.open("rb") as file:
            for element in _elements(file, path):
                name, parent = etree.QName(element).localname, element.getparent()
                if name == "base":
                    base = article_base(element.text or "")
                elif name == "revision" and parent.findtext("{*}ns", "0") == "0":
                    page_id, title = parent.findtext("{*}id"), parent.findtext("{*}title")
                    number, timestamp = element.findtext("{*}id"), element.findtext("{*}timestamp", "").strip()
                    if not (
                        page_id and title and _TIMESTAMP.fullmatch(timestamp) and datetime.fromisoformat(timestamp)
                    ):
                        raise ValueError(f"line {element.sourceline}: a page id, title or timestamp is missing or bad")
                    saved = SavedText(
                        int(number) if number else None, timestamp, acquired, element.findtext("{*}text", "")
                    )
                    yield (int(page_id), title, base), saved
                if parent is not None:
                    element.clear()  # Removing a full element would copy its namespaces, which is slow.
                    parent.remove(element)
                progress(file.tell() - done)
                done = file.tell()
    except FileNotFoundError:
        raise
    except (etree.XMLSyntaxError, EOFError, lzma.LZMAError, OSError, ValueError) as error:
        raise InputError(f"{path} is not a whole MediaWiki XML export: {first_line(error)}") from None


def read_dumps(
    paths: Sequence[Path], acquired: str, progress: Callable[[int], None] = lambda _: None
) -> Iterator[Page]:
    """The articles of the files. A history that runs on from one file into the next is joined on its page id."""
    revisions = (entry for path in paths for entry in _revisions(path, acquired, progress))
    for _, entries in groupby(revisions, key=lambda entry: entry[0][0]):
        yield _page(entries)


def _page(entries: Iterator[tuple[_PageKey, SavedText]]) -> Page:
    key, first = next(entries)
    return Page(*key, chain([first], (revision for _, revision in entries)))
