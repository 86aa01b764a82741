"""Set COLLDATE_DUMP to a MediaWiki export. The larger inputs are made from it, for timing only."""

import lzma
import os
import re
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from measuring import cost_of, once

PARSE_ONLY = """
import lzma, sys
from lxml import etree
source = (lzma.open if sys.argv[1].endswith(".xz") else open)(sys.argv[1], "rb")
for _, element in etree.iterparse(source, tag="{*}revision", huge_tree=True):
    element.findtext("{*}text")
    element.clear()
"""


@pytest.fixture(scope="module")
def dump():
    return Path(os.environ.get("COLLDATE_DUMP") or pytest.skip("COLLDATE_DUMP is not set"))


@pytest.fixture(scope="module")
def unpacked(dump, tmp_path_factory):
    path = tmp_path_factory.mktemp("dump") / "dump.xml"
    with (lzma.open if dump.suffix == ".xz" else open)(dump, "rb") as source, path.open("wb") as target:
        shutil.copyfileobj(source, target)
    yield path
    path.unlink()


def build(tmp_path, *files):
    return ("colldate-build", "dump", *files, "--out", tmp_path / "out")


@pytest.mark.parametrize("form", ["dump", "unpacked"])
def test_against_the_xml_parser_alone(benchmark, request, tmp_path, form):
    path = request.getfixturevalue(form)
    parse, cost = cost_of("python", "-c", PARSE_ONLY, path), once(benchmark, *build(tmp_path, path))
    print(f"\n{path.name}: parser {parse}; build {cost}; {cost.seconds / parse.seconds:.1f} times")
    if form == "dump":  # The aim is for the file as given. Unpacked, the parser alone is much faster.
        assert cost.seconds <= 4 * parse.seconds
    assert cost.megabytes < 500


def test_ten_times_the_pages(benchmark, unpacked, tmp_path):
    xml, copies = unpacked.read_bytes(), [tmp_path / f"{copy}.xml" for copy in range(10)]
    for copy, path in enumerate(copies):
        path.write_bytes(re.sub(rb"</title>(\s*<ns>0</ns>\s*<id>\d+)", rb" %d</title>\g<1>%d" % (copy, copy), xml))
    one, ten = cost_of(*build(tmp_path, copies[0])), once(benchmark, *build(tmp_path, *copies))
    for path in copies:
        path.unlink()
    print(f"\nthe pages once: {one}; ten times: {ten}")
    assert ten.seconds < 12 * one.seconds
    assert ten.megabytes < 1.5 * one.megabytes


def long_history(path, revisions):
    with path.open("w") as file:
        file.write("<mediawiki><page><title>Busy</title><ns>0</ns><id>1</id>")
        for edit in range(revisions):
            fields = (
                f"|num_employees={1000 + 97 * (edit // 50):,}|revenue={{{{US$|{edit + 1} million}}}}|owner=Edit {edit}"
            )
            saved = (datetime(2005, 1, 1) + timedelta(hours=8 * edit)).isoformat()
            text = f"{{{{Infobox company{fields}}}}}{'Prose. ' * 3000}"
            file.write(f"<revision><timestamp>{saved}Z</timestamp><text>{text}</text></revision>")
        file.write("</page></mediawiki>")
    return path


def test_one_page_with_20000_revisions(benchmark, tmp_path):
    short = cost_of(*build(tmp_path, long_history(tmp_path / "busy.xml", 2000)))
    long = once(benchmark, *build(tmp_path, long_history(tmp_path / "busy.xml", 20_000)))
    (tmp_path / "busy.xml").unlink()
    print(f"\n2,000 revisions: {short}; 20,000: {long}")
    assert long.seconds < 12 * short.seconds
    assert long.megabytes < 1.5 * short.megabytes
