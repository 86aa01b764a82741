"""Exports as they really come: in pieces, old, packed, piped and damaged."""

import gzip
import os
import threading

import pyarrow
import pytest

from histories import ACQUIRED, DATA, cohort_items, funnel_of

EXPORTS = DATA / "exports"
FIVE_CLUBS = (EXPORTS / "interleaved-pages.xml").read_bytes()


@pytest.fixture
def dump(build, tmp_path):
    return lambda *files: build("dump", *files, "--out", tmp_path / "out", "--acquired", ACQUIRED, "--fictional", 1)


def changes_in(folder):
    return [(item.earlier_answer, item.later_answer) for item in cohort_items(folder).values()]


@pytest.mark.parametrize(
    ("names", "pages"),
    [
        (["interleaved-pages.xml"], 5),
        (["interleaved-revert.xml"], 0),
        (["two-dumps-2022.xml", "two-dumps-2024.xml"], 2),
        (["two-dumps-2024.xml", "two-dumps-2022.xml"], 2),
        (["no-ns-element.xml"], 0),
    ],
)
def test_the_pieces_of_articles_are_joined(dump, tmp_path, names, pages):
    assert dump(*(EXPORTS / name for name in names)).status == 0
    assert changes_in(tmp_path / "out") == [("Ivo Renn", "Tam Orr")] * pages


def test_files_of_two_wikis_are_refused(dump, tmp_path):
    page = "<page><title>A</title><id>1</id><revision><timestamp>2023-02-03T00:00:00Z</timestamp></revision></page>"
    for host in ("a.example", "b.example"):
        site = f"<siteinfo><base>https://{host}/wiki/Main_Page</base></siteinfo>"
        (tmp_path / host).write_text(f"<mediawiki>{site}{page}</mediawiki>")
    assert "two wikis, a.example and b.example" in dump(tmp_path / "a.example", tmp_path / "b.example").err


def test_zstd_is_read(dump, tmp_path):
    (tmp_path / "dump.zst").write_bytes(pyarrow.compress(FIVE_CLUBS, "zstd", asbytes=True))
    dump(tmp_path / "dump.zst")
    assert len(changes_in(tmp_path / "out")) == 5


def test_a_pipe_is_read(dump, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=(gzip.compress(FIVE_CLUBS),), daemon=True).start()
    dump(pipe)
    assert len(changes_in(tmp_path / "out")) == 5


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ((EXPORTS / "html-entity.xml").read_bytes(), "Entity 'nbsp' not defined"),
        (gzip.compress(FIVE_CLUBS)[:40] + bytes(200), "is not a whole MediaWiki XML export"),
        (gzip.compress(FIVE_CLUBS)[:-30], "is not a whole MediaWiki XML export"),
        (b"7z\xbc\xaf\x27\x1c", "is a 7z archive. Unpack it first"),
    ],
    ids=["entity", "corrupt", "cut", "7z"],
)
def test_the_cause_of_an_unreadable_file_is_named(dump, tmp_path, content, message):
    (tmp_path / "bad").write_bytes(content)
    result = dump(tmp_path / "bad")
    assert result.status == 2
    assert message in result.err


def test_half_characters_cost_only_their_value(dump, tmp_path):
    (tmp_path / "dump.xml").write_bytes(FIVE_CLUBS.replace(b"Tam Orr]]", b"Tam Orr]] &amp;#55357;&amp;#56832;", 1))
    assert dump(tmp_path / "dump.xml").status == 0
    assert len(changes_in(tmp_path / "out")) == 4


@pytest.mark.parametrize("opening", [b"&lt;!--", b"&lt;ref&gt;", b"{{"])
def test_markup_that_never_closes_costs_only_its_page(dump, tmp_path, opening):
    (tmp_path / "dump.xml").write_bytes(FIVE_CLUBS.replace(b"Tam Orr]]", b"Tam Orr]] " + opening * 20_000, 1))
    assert dump(tmp_path / "dump.xml").status == 0
    assert len(changes_in(tmp_path / "out")) == 4
    assert funnel_of(tmp_path / "out")["page"]["no_usable_change"] == 1
