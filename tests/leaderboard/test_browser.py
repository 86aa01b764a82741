"""The site in Chromium. The `page` fixture fails a test on any console error, dialog or outside request."""

from pathlib import Path
from urllib.parse import urlsplit

import pytest

from board_entries import copy_of
from colldate_leaderboard.site import write_site
from colldate_leaderboard.standings import listing_of
from colldate_leaderboard.verify import entry_folders, verify_entry
from scripted_models import follows_collection_date

HOSTILE = "<img src=x onerror=alert(1)>" + "W" * 150
BY_RANK = ["test/reader", "test/steady", "test/follower", HOSTILE, "test/positional"]
PHONE = {"width": 390, "height": 664}


@pytest.fixture(scope="module")
def site(listings, mitigated, enter, tmp_path_factory):
    on_real_pages = enter(follows_collection_date, "test/follower", entry="real", splits=["paired_revision"])
    hostile = copy_of(listings["positional"], "hostile", HOSTILE)
    repeat = copy_of(listings["reader"], "test-reader-again")
    folder = tmp_path_factory.mktemp("site")
    write_site([*listings.values(), mitigated, on_real_pages, hostile, repeat], folder)
    return folder


@pytest.fixture
def index(site, page):
    page.goto((site / "index.html").as_uri())
    return page


def models(page):
    return page.locator("#plain .model a:visible").all_inner_texts()


def press(page, heading):
    page.locator("#plain").get_by_role("button", name=heading).focus()
    page.keyboard.press("Enter")


def open_filters(page):
    page.locator(".filters summary").focus()
    page.keyboard.press("Enter")


def test_each_model_is_there_once_with_all_its_splits(index):
    assert models(index) == BY_RANK
    follower = index.locator('#plain [data-model="test/follower"]')
    assert follower.locator(".split").all_inner_texts() == ["fictional_record", "paired_revision"]
    assert follower.locator(".rank").all_inner_texts() == ["3 of 3", "no rival"]
    assert index.inner_text(".headline").startswith("Collection dates mislead 1 of the 5 models here")


def test_the_projects_own_board_reads_the_same_with_and_without_the_script(page, phone, tmp_path):
    """On edition 1.0 two entries tie, and the one with the lower score has a further split."""
    own = Path(__file__).parents[2] / "leaderboard"
    write_site([listing_of(verify_entry(folder), None) for folder in entry_folders(own)], tmp_path)
    for path in tmp_path.glob("*.html"):
        page.goto(path.as_uri())
        phone.goto(path.as_uri())
        assert models(page) == models(phone)
    assert "greedy · float32" in "".join(path.read_text(encoding="utf-8") for path in tmp_path.glob("*.html"))


def test_sorting_by_keyboard(index):
    press(index, "Penalty, selection")
    assert models(index)[-1] == "test/follower"
    press(index, "Penalty, selection")
    assert models(index)[0] == "test/follower"
    assert index.inner_text('#plain [aria-sort="descending"]') == "Penalty, selection"
    press(index, "Robust score")
    assert models(index)[:2] == ["test/reader", "test/steady"]
    press(index, "Model")
    assert models(index)[1:] == ["test/follower", "test/positional", "test/reader", "test/steady"]


def test_the_unranked_stay_last_in_either_order(index):
    press(index, "Rank")
    assert models(index) == ["test/follower", "test/steady", "test/reader", HOSTILE, "test/positional"]


def test_filtering(index):
    open_filters(index)
    index.get_by_label("Finding").select_option("unaffected")
    assert models(index) == ["test/reader", "test/steady"]
    index.get_by_role("searchbox").fill("STEADY test")
    assert models(index) == ["test/steady"]
    assert index.inner_text("output") == "1 of 6 shown"

    index.get_by_role("button", name="Clear").click()
    assert models(index) == BY_RANK
    index.get_by_role("combobox", name="Split").select_option("paired_revision")
    assert index.locator(".board .split:visible").all_inner_texts() == ["paired_revision"]


@pytest.mark.parametrize("way_back", ["go_back", "reload"])
def test_filters_and_order_still_apply_after_leaving(index, way_back):
    open_filters(index)
    index.get_by_label("Finding").select_option("unaffected")
    press(index, "Rank")
    if way_back == "go_back":
        index.locator("#plain").get_by_role("link", name="test/steady").click()
        assert index.inner_text("h1") == "test/steady"
    getattr(index, way_back)()
    assert index.get_by_label("Finding").input_value() == "unaffected"
    assert models(index) == ["test/steady", "test/reader"]


def test_a_link_with_unknown_filters_shows_everything(site, page):
    page.goto((site / "index.html").as_uri() + '?split="]&sort=nothing&mode=none')
    assert models(page) == BY_RANK


def test_a_mitigation_stands_beside_its_plain_entry(index):
    assert "system prompt" in index.inner_text("#mitigated .model")
    assert index.locator("#mitigated .aside:not(.difference) .points").all_inner_texts() == ["0.0", "+100.0", "+100.0"]
    assert index.locator("#mitigated .difference .points").all_inner_texts() == ["+100.0", "-100.0", "-100.0"]
    index.click("#mitigated .model a")
    assert index.inner_text(".rank") == "no rival"
    assert "--system 'Ignore <b>collection</b> dates.'" in index.inner_text("#command")


def test_a_models_page(index):
    index.locator("#plain").get_by_role("link", name="paired_revision").click()
    assert index.inner_text("h1") == "test/follower"
    assert "paired_revision: affected" in index.inner_text(".finding")
    figures = index.locator("figcaption").all_inner_texts()
    assert figures == ["The swap by split", "The swap by cue", "The swap by the year of the change"]
    assert index.locator("details[open] mark").count() == 4
    assert "--split paired_revision" in index.inner_text("#command")


def test_the_example_and_the_terms_are_one_step_away(index):
    index.get_by_role("link", name="See an example").click()
    assert index.locator(".example mark").count() == 3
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


@pytest.fixture
def phone(browser):
    """In the dark, and without JavaScript."""
    tab = browser.new_page(java_script_enabled=False, color_scheme="dark", viewport=PHONE)
    yield tab
    tab.close()


@pytest.mark.parametrize("name", ["index", "method", "models/test-follower", "models/cured", "models/hostile"])
def test_no_page_is_wider_than_a_phone(site, phone, name):
    phone.goto((site / f"{name}.html").as_uri())
    assert phone.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


@pytest.mark.parametrize("name", ["index", "models/cured"])
def test_the_table_and_its_sorting_marks_fit_a_small_phone(site, page, name):
    page.set_viewport_size(PHONE | {"width": 360})
    page.goto((site / f"{name}.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_phones_first_screen_holds_a_model_with_its_rank_and_penalty(site, phone):
    phone.goto((site / "index.html").as_uri())
    row = phone.locator("#plain .result").first.bounding_box()
    assert row["y"] + row["height"] <= PHONE["height"]
    assert models(phone) == BY_RANK
    assert not phone.locator(".filters").is_visible()
    assert phone.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 28)"


@pytest.fixture(scope="module")
def large_site(listings, tmp_path_factory):
    """200 models, of which half share rank 101."""
    many = []
    for at in range(200):
        original = listings["reader" if at < 100 else "steady"]
        many.append(copy_of(original, f"m{at:03}", f"test/m{at:03}", own_replies=True))
    folder = tmp_path_factory.mktemp("large")
    write_site(many, folder)
    return (folder / "index.html").as_uri()


def test_a_large_board_lists_every_model_and_draws_only_its_top(large_site, page):
    page.goto(large_site)
    assert len(models(page)) == 200
    labels = page.locator(".chart text").all_text_contents()
    assert "m011" in labels
    assert "m012" not in labels
    assert "the first 12 models" in page.inner_text(".side")


def test_a_large_boards_long_ranks_push_no_column_off_a_phone(large_site, page):
    page.set_viewport_size(PHONE)
    page.goto(large_site)
    assert page.locator(".rank").last.inner_text() == "=101 of 200"
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
