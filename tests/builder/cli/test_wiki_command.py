import json
import re
import shutil
import sqlite3
import threading
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import pairwise
from urllib.parse import unquote_plus
from xml.sax.saxutils import escape

import pytest
import requests
from msgspec.structs import replace

from colldate_builder import live
from colldate_builder.dataset import store
from colldate_builder.funnel import Funnel
from colldate_builder.item import PAIRED, today
from colldate_builder.sources import wiki_client
from colldate_builder.sources.wiki import Sources, listed_pages
from colldate_builder.sources.wiki_client import WikiClient
from histories import ACQUIRED, CATALOGUE, EXPORT, cohort_items, funnel_of
from local_wiki import MEDIAWIKI, local_wiki

XML = EXPORT.read_text(encoding="utf-8")
TITLES = re.findall("<title>(.*)</title>", XML)
CONTACT = "tests@example.org"
QUIET_TEAMS = 20
TEAMS_IN_2021 = ("--category", "Invented teams", "--since", "2021-01-01", "--until", "2021-12-31")


def page_xml(title, *edits):
    revisions = "".join(
        f"<revision><timestamp>{when:%Y-%m-%dT%H:%M:%SZ}</timestamp><contributor><username>T</username></contributor>"
        f"<model>wikitext</model><format>text/x-wiki</format><text>{escape(text)}</text></revision>"
        for when, text in edits
    )
    return f"<page><title>{title}</title><ns>0</ns>{revisions}</page>"


def team_xml(title, *coaches):
    """Each edit is a day and a coach, or None for a team that has none."""
    edits = []
    for day, coach in coaches:
        field = f"| coach = {coach}" if coach else ""
        text = f"{{{{Infobox NHL team\n{field}\n}}}}\nA skating side on {day}.\n[[Category:Invented teams]]"
        edits.append((datetime.fromisoformat(day), text))
    return page_xml(title, *edits)


def teams():
    """Most pages of a wiki are like the quiet ones here. The window of their tests is 2021."""
    days = ("2020-06-03", "2021-02-03", "2021-05-03", "2021-09-03")
    old, new = "Ivo Renn", "Tam Orr"
    yield from (team_xml(f"Quiet {number}", *((day, old) for day in days)) for number in range(QUIET_TEAMS))
    yield team_xml("Changed", *zip(days, (old, old, new, new), strict=True))
    yield team_xml("Broken chain", *zip(days, (old, new, new, new), strict=True))
    yield team_xml("Changed too late", (days[0], old), (days[1], old), ("2022-08-03", new))
    yield team_xml("Untouched", (days[0], old))
    yield team_xml("Folded", (days[0], old), (days[1], None))
    yield team_xml("Founded", (days[1], old), (days[3], new))
    # The rumour stands on a question date, and only the revisions between two such dates show how briefly.
    rumour = [("2021-03-14", "Cy Odell"), ("2021-03-18", new), ("2021-03-30", new)]
    yield team_xml("Rumour", (days[0], old), *rumour, (days[3], new))


def clubs_and_redirects():
    def club(manager, edit=0):
        return f"{{{{Infobox football club\n| manager = [[{manager}]]\n}}}}\nEdit {edit}.\n[[Category:Invented clubs]]"

    start = datetime(2020, 1, 1)
    busy = [(start + timedelta(3 * edit), club("Ana Voss" if edit < 10 else "Ben Tarn", edit)) for edit in range(120)]
    pages = [
        page_xml("Harbor Gulls", *busy),
        page_xml("Ridge Wolves", (start, club("Cy Odell")), (start + timedelta(99), club("The Gaffer"))),
        page_xml("Ben Tarn", (start, "A coach.")),
        page_xml("Cy Odell", (start, "A coach.")),
        page_xml("Benjamin Tarn", (start, "#REDIRECT [[Ben Tarn]]")),
        page_xml("Tarn's dog", (start, "#REDIRECT [[Ben Tarn#Pets]]")),
        page_xml("The Gaffer", (start, "#REDIRECT [[Cy Odell]]")),
        page_xml("Old Gulls", (start, "#REDIRECT [[Harbor Gulls]]")),
        *teams(),
    ]
    return f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11">{"".join(pages)}</mediawiki>'


@pytest.fixture(scope="module")
def api(tmp_path_factory, need):
    need(shutil.which("php") and MEDIAWIKI.is_dir(), "MediaWiki")
    folder = tmp_path_factory.mktemp("wiki")
    (folder / "invented.xml").write_text(clubs_and_redirects())
    with local_wiki(folder, EXPORT, folder / "invented.xml") as address:
        with closing(sqlite3.connect(folder / "db/wiki.sqlite")) as database, database:
            database.execute("UPDATE revision SET rev_deleted = 1 WHERE rev_timestamp = '20200313000000'")
            database.execute(
                "UPDATE revision SET rev_parent_id = 999999 "
                "WHERE rev_id = (SELECT page_latest FROM page WHERE page_title = 'Broken_chain')"
            )
            database.execute(
                "INSERT INTO page_props (pp_page, pp_propname, pp_value) "
                "SELECT page_id, 'wikibase_item', 'Q7' FROM page WHERE page_title = 'Ben_Tarn'"
            )
        yield address


@pytest.fixture
def proxy(api):
    """Stands before the wiki. `fault(number, path)` may answer instead, with a status, headers and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.seen.append((time.monotonic(), self.path, self.headers["user-agent"]))
            if not (answer := server.fault(len(server.seen), self.path)):
                real = requests.get(
                    api.removesuffix("/api.php") + server.rewrite(len(server.seen), self.path), timeout=30
                )
                lag = {name: real.headers[name] for name in ("Retry-After", "X-Database-Lag") if name in real.headers}
                answer = real.status_code, lag and lag | {"Retry-After": "1"}, real.text
            self.send_response(answer[0])
            for header in answer[1].items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(answer[2].encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.fault, server.rewrite = [], lambda *_: None, lambda _, path: path
        server.api = f"http://127.0.0.1:{server.server_port}/api.php"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def from_wiki(build, tmp_path):
    def run(address, *more):
        window = ("--since", "2004-01-01", "--until", "2025-12-31")
        places = ("--cache", tmp_path / "cache", "--out", tmp_path / "wiki")
        return build("wiki", "--api", address, "--contact", CONTACT, "--rate", 60_000, *window, *places, *more)

    return run


def real_items(folder):
    return list(cohort_items(folder).values())


def test_the_wiki_gives_the_items_that_the_dump_gives(api, from_wiki, build, tmp_path):
    def without_addresses(item):  # An import renumbers pages and revisions.
        older, newer = (replace(r, revision_id=None, url=None, acquired="") for r in (item.older, item.newer))
        return replace(item, id="", page_id=None, older=older, newer=newer)

    (tmp_path / "titles.txt").write_text("\r\n".join(TITLES) + "\r\n\r\n", encoding="utf-8-sig")
    assert from_wiki(api, "--titles", tmp_path / "titles.txt").status == 0
    build("dump", EXPORT, "--out", tmp_path / "dump", "--acquired", ACQUIRED)
    live, dumped = real_items(tmp_path / "wiki"), real_items(tmp_path / "dump")
    assert len(live) == 15
    assert list(map(without_addresses, live)) == list(map(without_addresses, dumped))
    assert abs(datetime.fromisoformat(live[0].newer.acquired).date() - datetime.now(UTC).date()) <= timedelta(1)


@pytest.mark.parametrize(
    "source",
    [
        ("--category", "Invented clubs"),
        ("--infobox", "Infobox football club", "--since", "2020-01-14", "--until", "2021-01-01"),
        ("--title", "Old Gulls", "--title", "Ridge_Wolves"),
    ],
)
def test_sources_continuation_and_redirects(api, from_wiki, tmp_path, source):
    from_wiki(api, *source)
    (item,) = real_items(tmp_path / "wiki")
    assert item.title == "Harbor Gulls"
    assert item.earlier_answer == "Ana Voss"
    assert item.later_aliases == ("Ben Tarn", "Tarn", "Benjamin Tarn")
    funnel = funnel_of(tmp_path / "wiki")
    assert funnel["revision"]["hidden_or_empty_text"] == 1
    assert funnel["pair"]["same_link_target"] == 1


def test_screening_finds_what_reading_everything_finds_in_fewer_requests(proxy, from_wiki, tmp_path):
    from_wiki(proxy.api, *TEAMS_IN_2021)
    screened_requests = len(proxy.seen)
    from_wiki(proxy.api, *TEAMS_IN_2021, "--exhaustive", "--out", tmp_path / "all", "--cache", tmp_path / "other")
    exhaustive_requests = len(proxy.seen) - screened_requests
    items = cohort_items(tmp_path / "wiki")
    assert set(items) == {"Changed", "Broken chain", "Founded", "Rumour"}
    assert items["Rumour"].earlier_answer == "Ivo Renn"
    assert items == cohort_items(tmp_path / "all")
    assert screened_requests < exhaustive_requests / 2
    assert funnel_of(tmp_path / "wiki")["page"] == {
        "seen": QUIET_TEAMS + 7,
        "same_at_both_ends": QUIET_TEAMS + 1,
        "not_edited": 1,
        "no_catalogued_fact": 1,
    }


def test_it_stops_when_the_cohorts_are_full_and_says_how_far_it_is(api, from_wiki, tmp_path, monkeypatch):
    monkeypatch.setattr(live, "FIRST_ROUND", 2)
    monkeypatch.setattr(live, "LATER_ROUNDS", 2)
    named = ("--title", "Untouched", "--title", "Folded", "--title", "Changed", "--title", "Rumour")
    result = from_wiki(api, *named, *TEAMS_IN_2021, "--main-pages", 1, "--disjoint-pages", 1, "--rate", 6000)
    notes = re.findall("Kept .*", result.err)
    assert re.fullmatch(r"Kept 1 of 2 pages \(50.0%\). About 0:00:\d\d left to 2, if the sources last.", notes[0])
    assert notes[1:] == ["Kept 2 of 4 pages (50.0%). The cohorts are full."]
    assert funnel_of(tmp_path / "wiki")["page"]["seen"] == 4


@pytest.mark.parametrize(("wanted", "titles"), [(1, {"Changed"}), (2, {"Changed", "Harbor Gulls"})])
def test_a_page_that_names_no_year_of_the_window_is_read_only_if_needed(api, from_wiki, tmp_path, wanted, titles):
    pages = ("--title", "Harbor Gulls", "--title", "Changed", "--main-pages", wanted, "--disjoint-pages", 0)
    from_wiki(api, *pages, "--since", "2020-01-14", "--until", "2021-12-31")
    assert set(cohort_items(tmp_path / "wiki")) == titles
    assert funnel_of(tmp_path / "wiki")["page"].get("put_off", 0) == 2 - wanted


def test_sources_give_pages_in_turn(api):
    sources = Sources(titles=["Changed"], categories=["Invented teams", "Invented clubs"], pages_per_source=3)
    titles = [title for _, title in listed_pages(WikiClient(api, CONTACT, rate=60_000), sources, Funnel())]
    assert titles == ["Changed", "Broken chain", "Harbor Gulls", "Ridge Wolves", "Changed too late"]


def test_a_search_chooses_pages(api, from_wiki, tmp_path):
    from_wiki(api, "--search", "skating Orr", "--since", "2021-01-01", "--until", "2021-12-31")
    assert set(cohort_items(tmp_path / "wiki")) == {"Changed", "Broken chain", "Founded", "Rumour"}
    assert funnel_of(tmp_path / "wiki")["page"]["seen"] == 5


def test_all_infoboxes_of_the_catalogue_are_read(proxy, from_wiki, tmp_path):
    from_wiki(proxy.api, "--infobox", "all")
    asked = unquote_plus(" ".join(path for _, path, _ in proxy.seen))
    assert [name for name, family in CATALOGUE.families.items() if family.templates[0] not in asked] == []
    assert {"Harbor Gulls", "Norland", "Quillpad"} <= set(cohort_items(tmp_path / "wiki"))


def test_a_source_gives_no_more_pages_than_asked(api, from_wiki, tmp_path):
    from_wiki(api, "--infobox", "Infobox company", "--pages-per-source", 1)
    assert funnel_of(tmp_path / "wiki")["page"]["seen"] == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "Say which pages to read"),
        (("--title", "X", "--until", "2999-01-01"), "--until must be a day that is over"),
        (("--title", "X", "--rate", 0), "--rate must be above 0"),
        (("--title", "X", "--contact", "me"), "--contact must reach you"),
        (("--title", "X", "--wikidata-api", "ftp://127.0.0.1/api.php"), "is not a wiki's API"),
    ],
)
def test_bad_flags_are_refused_before_any_request(proxy, from_wiki, flags, message):
    result = from_wiki(proxy.api, *flags)
    assert result.status == 2
    assert message in result.err
    assert proxy.seen == []


def test_missing_and_moved_pages_are_counted(api, from_wiki, tmp_path):
    assert (
        from_wiki(api, "--title", "Old Gulls", "--title", "No such page", "--title", "a[b", "--category", "None").status
        == 0
    )
    pages = funnel_of(tmp_path / "wiki")["page"]
    assert pages["missing_page"] == 2
    assert pages["moved_and_followed"] == 1
    assert pages["empty_source"] == 1


def test_wikidata_aliases(proxy, from_wiki, tmp_path):
    entity = {"labels": {"mul": {"value": "B. Tarn"}}, "aliases": {"en": [{"value": "Tarnie"}, {"value": "Manager"}]}}
    proxy.fault = lambda _, path: "ids=Q7" in path and (200, {}, json.dumps({"entities": {"Q7": entity}}))
    from_wiki(proxy.api, "--title", "Harbor Gulls", "--wikidata-api", proxy.api)
    (item,) = real_items(tmp_path / "wiki")
    assert set(item.later_aliases) == {"Ben Tarn", "Tarn", "Benjamin Tarn", "B. Tarn", "Tarnie"}


def test_it_names_its_operator_and_waits_when_told(proxy, from_wiki):
    proxy.fault = lambda number, _: number == 1 and (429, {"Retry-After": "1"}, "<html>Slow down</html>")
    proxy.rewrite = lambda number, path: path.replace("maxlag=5", "maxlag=-2") if number == 3 else path
    assert from_wiki(proxy.api, "--title", "Kestrel Motors", "--rate", 300).status == 0
    times, paths, agents = zip(*proxy.seen, strict=True)
    assert all(CONTACT in agent for agent in agents)
    assert all("maxlag=5" in path for path in paths)
    assert paths[1] == paths[0]
    assert paths[3] == paths[2]
    gaps = [later - earlier for earlier, later in pairwise(times)]
    assert min(gaps[0], gaps[2]) >= 1


def test_it_keeps_its_rate(proxy, from_wiki):
    began = time.monotonic()
    from_wiki(proxy.api, "--title", "Harbor Gulls", "--rate", 200)
    assert time.monotonic() - began >= 0.3 * (len(proxy.seen) - 1) > 1


def test_an_interrupted_build_resumes_from_its_cache(proxy, from_wiki):
    proxy.fault = lambda number, _: number == 4 and (403, {}, "no")
    assert from_wiki(proxy.api, "--title", "Harbor Gulls").status == 1
    assert from_wiki(proxy.api, "--title", "Harbor Gulls").status == 0
    paths = [path for _, path, _ in proxy.seen]
    assert len(paths) == len(set(paths)) + 1
    assert "Sent 0 requests" in from_wiki(proxy.api, "--title", "Harbor Gulls").err


@pytest.mark.parametrize(("days_later", "until"), [(30, "2025-12-31"), (0, "2026-01-31")])
def test_a_later_build_asks_again_for_all_that_can_change(proxy, from_wiki, monkeypatch, days_later, until):
    from_wiki(proxy.api, "--title", "Harbor Gulls")
    first = [path for _, path, _ in proxy.seen]
    proxy.seen.clear()
    monkeypatch.setattr(wiki_client, "today", lambda: today() + timedelta(days_later))
    assert from_wiki(proxy.api, "--title", "Harbor Gulls", "--until", until).status == 0
    can_change = [path.replace("2025-12-31", until) for path in first if "revids=" not in path]
    assert [path for _, path, _ in proxy.seen] == can_change != first


def test_a_cut_cache_file_is_fetched_again(api, from_wiki, tmp_path):
    from_wiki(api, "--title", "Kestrel Motors")
    saved = next((tmp_path / "cache").rglob("*.gz"))
    saved.write_bytes(saved.read_bytes()[:20])
    result = from_wiki(api, "--title", "Kestrel Motors")
    assert result.status == 0
    assert "Sent 1 request" in result.err


def test_verify_finds_each_excerpt_and_recovers_ids_elsewhere(api, build, tmp_path):
    build("dump", EXPORT, "--out", tmp_path / "set", "--acquired", ACQUIRED)
    items = real_items(tmp_path / "set")
    options = ("--api", api, "--contact", CONTACT, "--rate", 60_000, "--recovered", tmp_path / "ids.json")
    result = build("verify", tmp_path / "set", *options)
    assert result.status == 0
    assert "30 of 30 excerpts" in result.out
    lacking = [r for item in items for r in (item.older, item.newer) if r.revision_id is None]
    assert len(json.loads((tmp_path / "ids.json").read_text())["revisions"]) == len(lacking) > 0
    forged = replace(items[0], older=replace(items[0].older, raw="| motto = Invented"))
    store.write_dataset(tmp_path / "forged", {PAIRED: [forged]}, str(ACQUIRED))
    assert "the excerpt is not in it" in build("verify", tmp_path / "forged", *options).out
