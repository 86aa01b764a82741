"""The site in Chromium. The `page` fixture fails a test on any console error, dialog or outside request."""

import re
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from board_entries import copy_of
from colldate_leaderboard.cache import verified_once
from colldate_leaderboard.site import write_site
from colldate_leaderboard.verify import entry_folders

HOSTILE = "<img src=x onerror=alert(1)>" + "W" * 150
AS_WRITTEN = ["reader", "wavering", HOSTILE, "follower", "positional", "steady", "shortcut"]
PHONE = {"width": 390, "height": 664}


@pytest.fixture(scope="module")
def site(listings, wavering, shortcut, mitigated, on_real_pages, tmp_path_factory):
    hostile = copy_of(listings["positional"], "hostile", HOSTILE)
    repeat = copy_of(listings["reader"], "test-reader-again")
    folder = tmp_path_factory.mktemp("site")
    write_site([*listings.values(), wavering, shortcut, mitigated, on_real_pages, hostile, repeat], folder)
    return folder


@pytest.fixture
def index(site, page):
    page.goto((site / "index.html").as_uri())
    return page


@pytest.fixture
def phone(browser):
    """In the dark, and without JavaScript."""
    tab = browser.new_page(java_script_enabled=False, color_scheme="dark", viewport=PHONE)
    yield tab
    tab.close()


def models(page, split="#fictional_record"):
    return page.locator(f"{split} .result a:visible").all_inner_texts()


def press(page, heading):
    page.locator("#fictional_record").get_by_role("button", name=heading).focus()
    page.keyboard.press("Enter")


def open_filters(page):
    page.locator(".filters summary").focus()
    page.keyboard.press("Enter")


def test_only_models_that_do_the_task_under_protocol_2_have_a_rank(index):
    assert models(index) == AS_WRITTEN
    assert index.locator(".rank").all_inner_texts() == ["1", "2"]
    assert "but often wrong" in index.inner_text('[data-name="steady"]')
    assert "not measured" in index.inner_text(".unscored .result")
    assert index.locator("#fictional_record .reported [data-model]").count() == 5


def test_the_sentence_the_figure_and_the_table_give_the_same_numbers(wavering, page, tmp_path):
    write_site([wavering], tmp_path)
    page.goto((tmp_path / "index.html").as_uri())
    said = re.findall(r"\d+\.\d", page.inner_text(".headline"))
    older, newer, penalty, low, high, *_ = re.findall(r"\d+\.\d", page.inner_text(".result"))
    assert said == [newer, older, penalty, low, high]
    scale = page.locator(".result .scale").bounding_box()
    mark = page.locator(".result .scale .older").bounding_box()
    assert 100 * (mark["x"] - scale["x"]) / scale["width"] == pytest.approx(float(older), abs=1)


def test_a_board_of_protocol_1_alone_shows_no_score_and_no_rank(shortcut, page, tmp_path):
    write_site([shortcut], tmp_path)
    page.goto((tmp_path / "index.html").as_uri())
    assert "Robust score" not in page.inner_text("thead")
    assert page.locator(".rank").count() == 0


def test_the_projects_own_board_reads_the_same_with_and_without_the_script(page, phone, tmp_path):
    own = Path(__file__).parents[2] / "leaderboard"
    write_site([verified_once(folder) for folder in entry_folders(own)], tmp_path)
    page.goto((tmp_path / "index.html").as_uri())
    phone.goto((tmp_path / "index.html").as_uri())
    assert models(page, ".split") == models(phone, ".split") != []
    assert page.locator(".split .result").first.bounding_box()["y"] < 500


def test_the_switch_swaps_the_dates_and_the_stored_replies(index):
    def shown():
        days = index.locator(".revision [data-state]:visible").all_inner_texts()
        return days, index.locator(".outcome:visible").all_inner_texts()

    days, outcomes = shown()
    assert outcomes == ["right"]
    index.get_by_role("switch").focus()
    index.keyboard.press("Space")
    assert shown() == (days[::-1], ["outdated"])
    assert index.inner_text(".said:visible") in index.locator(".revision", has_text="Older").inner_text()


def test_without_the_script_both_states_are_shown(site, phone):
    phone.goto((site / "index.html").as_uri())
    assert phone.locator(".outcome:visible").all_inner_texts() == ["right", "outdated"]
    assert phone.locator(".revision [data-state]:visible").count() == 4
    assert not phone.locator(".switch").is_visible()


def test_sorting_by_keyboard_keeps_the_groups_apart(index):
    press(index, "Penalty")
    assert models(index) == ["reader", "wavering", HOSTILE, "positional", "steady", "follower", "shortcut"]
    press(index, "Penalty")
    assert models(index)[:3] == ["wavering", "reader", "follower"]
    assert index.inner_text('#fictional_record [aria-sort="descending"] button') == "Penalty"
    press(index, "Penalty")
    assert models(index) == AS_WRITTEN
    press(index, "Right answers")
    assert models(index)[2] == "steady"


def test_filtering_takes_the_figure_along(index):
    open_filters(index)
    index.get_by_role("combobox", name="Finding").select_option("unaffected")
    assert models(index) == ["reader", "steady", "shortcut"]
    index.get_by_role("searchbox").fill("STEADY test")
    assert models(index) == ["steady"]
    assert index.locator(".scale:visible").count() == 1
    assert index.inner_text("output") == "1 of 9 results shown"

    index.get_by_role("button", name="Clear").click()
    assert models(index) == AS_WRITTEN
    index.get_by_role("combobox", name="Split").select_option("paired_revision")
    assert index.locator(".split:visible").count() == 1


@pytest.mark.parametrize("way_back", ["go_back", "reload"])
def test_filters_and_order_still_apply_after_leaving(index, way_back):
    open_filters(index)
    index.get_by_role("combobox", name="Split").select_option("fictional_record")
    press(index, "Penalty")
    press(index, "Penalty")
    if way_back == "go_back":
        index.get_by_role("link", name="steady").click()
        assert index.inner_text("h1") == "test/steady"
    getattr(index, way_back)()
    assert models(index, ".split")[:2] == ["wavering", "reader"]


def test_a_link_with_unknown_filters_shows_everything(site, page):
    page.goto((site / "index.html").as_uri() + '?split="]&sort=nothing&mode=none')
    assert models(page) == AS_WRITTEN


@pytest.fixture
def served(site):
    """Chromium saves a linked file only from a server."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_the_downloads(site, served, browser):
    tab = browser.new_page()
    tab.goto(served)
    for kind in ("csv", "json"):
        with tab.expect_download() as saving:
            tab.get_by_role("link", name=kind).click()
        assert saving.value.path().read_bytes() == (site / f"leaderboard.{kind}").read_bytes()
    tab.close()


def test_a_mitigation_is_shown_by_its_text_beside_its_plain_entry(index):
    assert index.inner_text(".mitigation .change") == "System message: Ignore <b>collection</b> dates."
    assert index.locator(".mitigation .points").all_inner_texts() == [
        *("+100.0", "0.0"),
        *("+0.0", "100.0"),
        *("-100.0", "+100.0"),
    ]
    index.click(".mitigation h3 a")
    assert "--system 'Ignore <b>collection</b> dates.'" in index.inner_text("#command")


def test_a_models_page(index):
    index.click("#paired_revision .result a")
    assert index.inner_text("h1") == "test/follower"
    assert "paired_revision: affected" in index.inner_text(".finding")
    assert index.locator(".folded summary").all_inner_texts()[1:] == ["The swap by cue", "The swap by year"]
    assert index.locator("details[open] mark").count() == 4
    assert "--split paired_revision" in index.inner_text("#command")


def test_the_terms_and_the_papers_figures_are_one_step_away(index):
    index.get_by_role("link", name="Terms").click()
    assert "Robust score" in index.locator(".terms dt").all_inner_texts()
    assert "+40.1 [+30.6, +49.4]" in index.inner_text(".paper")


def test_every_link_within_the_site_leads_somewhere(site, page):
    targets = set()
    for path in site.rglob("*.html"):
        page.goto(path.as_uri())
        targets.update(page.evaluate("[...document.links].map(link => link.href)"))
    inner = [urlsplit(target) for target in targets if target.startswith("file:")]
    assert len(inner) > 20
    assert [link for link in inner if not Path(link.path).is_file()] == []
    anchored = [link for link in inner if link.fragment]
    assert [link for link in anchored if f'id="{link.fragment}"' not in Path(link.path).read_text()] == []


@pytest.mark.parametrize("name", ["index", "method", "submit", "models/cured", "models/hostile"])
def test_no_page_is_wider_than_a_small_phone(site, page, name):
    page.set_viewport_size(PHONE | {"width": 360})
    page.goto((site / f"{name}.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_on_a_phone_each_figure_of_a_row_has_its_label(site, page):
    page.set_viewport_size(PHONE)
    page.goto((site / "index.html").as_uri())
    cells = page.locator(".ranked .result").first.locator("td:not(.drop)")
    labels = cells.evaluate_all("cells => cells.map(cell => getComputedStyle(cell, '::before').content)")
    assert labels == ['"Penalty"', '"Robust score"', '"Finding"']


def test_a_large_board_lists_every_model(listings, wavering, page, tmp_path):
    originals = [listings["reader"]] * 30 + [wavering] * 30
    many = [copy_of(each, f"m{at:02}", f"test/m{at:02}", own_replies=True) for at, each in enumerate(originals)]
    write_site(many, tmp_path)
    page.goto((tmp_path / "index.html").as_uri())
    assert page.locator(".rank").all_inner_texts() == ["=1"] * 30 + ["=31"] * 30
    assert "the table's first 8 models" in page.inner_text(".demo")


def printed_sheets(page, need, path, **paper):
    page.pdf(path=path, **paper)
    command = [need(shutil.which("pdftotext"), "pdftotext"), "-layout", path, "-"]
    return subprocess.check_output(command, text=True).split("\f")


@pytest.mark.parametrize("inches", [9, 11])
def test_a_printed_table_that_fits_a_sheet_stays_with_its_heading(index, need, tmp_path, inches):
    sheets = printed_sheets(index, need, tmp_path / "board.pdf", height=f"{inches}in")
    headings = [len(re.findall("Wikipedia pages, shown|Invented records, which", sheet)) for sheet in sheets]
    last_rows = [sheet.count("Qwen2.5-72B") for sheet in sheets]
    assert sum(last_rows) == 2
    assert headings == last_rows


def test_a_mitigations_table_repeats_its_headings_on_the_next_sheet(index, need, tmp_path):
    index.add_style_tag(content=".mitigation .difference { break-before: page; }")
    sheets = printed_sheets(index, need, tmp_path / "board.pdf")
    [continued] = [sheet for sheet in sheets if "Paired difference" in sheet]
    assert "With the mitigation" not in continued
    assert re.match(r"\s*Entry +Right answers, % +Penalty", continued)
