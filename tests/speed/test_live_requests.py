"""Counts the requests of a live build, on a local MediaWiki that holds the lead sections of COLLDATE_DUMP.

The dump's histories are sparse, so edits that change nothing are added at assumed rates. Set COLLDATE_BASELINE to the
`builder` folder of another checkout to count its requests too.
"""

import os
import random
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from xml.sax.saxutils import escape

import pytest

from colldate_builder.sources.dump import read_dumps
from colldate_builder.wikitext.infobox import lead_section, template_key
from histories import CATALOGUE, cohort_items
from local_wiki import local_wiki

YEAR = 2024
MEDIAN_EDITS = (3, 10, 50)  # A page and year. Each page's own rate is log-normal around the median, with sigma 1.
BUILD = "import sys; from colldate_builder.cli import main; sys.exit(main(sys.argv[1:]))"
_COPIED_WITH_A_REVISION = {"slots": "slot_revision_id", "revision_comment_temp": "revcomment_rev"}
_LINK_PARENTS = """
    UPDATE revision SET rev_parent_id = parent FROM (
        SELECT rev_id AS child, lag(rev_id, 1, 0) OVER (PARTITION BY rev_page ORDER BY rev_timestamp, rev_id) AS parent
        FROM revision
    ) WHERE rev_id = child;
    UPDATE page SET page_latest = (
        SELECT rev_id FROM revision WHERE rev_page = page_id ORDER BY rev_timestamp DESC, rev_id DESC
    );
"""


def has_catalogued_infobox(text):
    return any(template_key(name) in CATALOGUE.by_template for name in re.findall(r"\{\{([^|{}<\n]+)", text))


def leads_of_the_year(dump):
    """By title, for the pages that `--infobox all` would list: the year's revisions and the one before them."""
    leads = {}
    for page in read_dumps([dump], ""):
        revisions = sorted((saved.timestamp, lead_section(saved.text)) for saved in page.revisions)
        before = [revision for revision in revisions if revision[0] < str(YEAR)]
        kept = before[-1:] + [revision for revision in revisions if revision[0].startswith(str(YEAR))]
        if kept and has_catalogued_infobox(kept[-1][1]):
            leads[page.title] = kept
    return leads


def write_export(leads, path):
    with path.open("w", encoding="utf-8") as file:
        file.write('<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11">')
        for title, revisions in leads.items():
            file.write(f"<page><title>{escape(title)}</title><ns>0</ns>")
            for timestamp, text in revisions:
                file.write(f"<revision><timestamp>{timestamp}</timestamp>")
                file.write("<contributor><username>T</username></contributor>")
                file.write(f"<model>wikitext</model><format>text/x-wiki</format><text>{escape(text)}</text></revision>")
            file.write("</page>")
        file.write("</mediawiki>")


def copy_row(database, table, key, value, changes):
    row = database.execute(f"SELECT * FROM {table} WHERE {key} = ?", (value,)).fetchone()
    values = list((dict(row) | changes).values())
    return database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", values).lastrowid


def add_idle_edits(path, more_at_the_median):
    """Copies of whichever revision stood at the time, written straight to the database: an import would take hours."""
    rates, moments = random.Random(0), random.Random(more_at_the_median)
    with closing(sqlite3.connect(path)) as database, database:
        database.row_factory = sqlite3.Row
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        for (page_id,) in database.execute("SELECT page_id FROM page ORDER BY page_id").fetchall():
            for _ in range(round(more_at_the_median * rates.lognormvariate(0, 1))):
                moment = f"{datetime(YEAR, 1, 1) + timedelta(days=moments.uniform(0, 365)):%Y%m%d%H%M%S}"
                standing = database.execute(
                    "SELECT rev_id FROM revision WHERE rev_page = ? AND rev_timestamp < ? ORDER BY rev_timestamp DESC",
                    (page_id, moment),
                ).fetchone()
                if not standing:
                    continue
                copy = copy_row(database, "revision", "rev_id", standing[0], {"rev_id": None, "rev_timestamp": moment})
                for table, key in _COPIED_WITH_A_REVISION.items():
                    if table in tables:
                        copy_row(database, table, key, standing[0], {key: copy})
        database.executescript(_LINK_PARENTS)


def requests_and_pages(api, titles, folder, *flags, builder=None):
    window = ("--since", f"{YEAR}-01-01", "--until", f"{YEAR + 1}-01-01")
    places = ("--titles", titles, "--cache", folder / "cache", "--out", folder / "out")
    arguments = ("wiki", "--api", api, "--contact", "tests@example.org", "--rate", "60000", *window, *places, *flags)
    environment = os.environ | ({"PYTHONPATH": builder} if builder else {})
    process = subprocess.run([sys.executable, "-c", BUILD, *arguments], env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    sent = re.search(r"Sent ([\d,]+) request", process.stderr)[1]
    return int(sent.replace(",", "")), cohort_items(folder / "out")


def test_requests_a_kept_page(tmp_path):
    leads = leads_of_the_year(Path(os.environ.get("COLLDATE_DUMP") or pytest.skip("COLLDATE_DUMP is not set")))
    write_export(leads, tmp_path / "leads.xml")
    titles = tmp_path / "titles.txt"
    titles.write_text("\n".join(leads), encoding="utf-8")
    ways = {
        "cohorts fill": (("--main-pages", "60", "--disjoint-pages", "60"), None),
        "screened": ((), None),
        "exhaustive": (("--exhaustive",), None),
    }
    if baseline := os.environ.get("COLLDATE_BASELINE"):
        ways["baseline"] = ((), baseline)

    with local_wiki(tmp_path, tmp_path / "leads.xml", indexed=False) as api:
        for previous_median, median in zip((0, *MEDIAN_EDITS), MEDIAN_EDITS, strict=False):
            add_idle_edits(tmp_path / "db/wiki.sqlite", median - previous_median)
            found = {}
            for way, (flags, builder) in ways.items():
                folder = tmp_path / f"{way}-{median}"
                requests, found[way] = requests_and_pages(api, titles, folder, *flags, builder=builder)
                kept = len(found[way])
                print(f"{median} edits, {way}: {requests} requests, {kept} of {len(leads)} kept, {requests / kept:.2f}")
            assert found["screened"].keys() <= found["exhaustive"].keys()
            assert len(found["screened"]) >= 0.95 * len(found["exhaustive"])
