import json
import re
import shutil
import subprocess

import pytest

import colldate_bench
from scripted_models import chance, follows_collection_date, takes_latest_fetch, takes_latest_revision
from scripted_runs import write_run


def open_report(page, folder):
    page.goto((folder / "report.html").as_uri())


@pytest.mark.parametrize("width", [1280, 360])
def test_the_report_in_a_browser(page, hostile_run, width):
    page.set_viewport_size({"width": width, "height": 800})
    open_report(page, hostile_run)
    assert page.inner_text("h1") == "<img src=x onerror=alert(1)>"
    headings = set(page.locator("h2").all_inner_texts())
    assert {"Verdict", "Contrasts", "The date grid", "Effect against distance"} <= headings
    first, second, third, fourth = page.locator("#flips details[open] mark").all_inner_texts()
    assert (first, second) == (fourth, third)
    assert first != second
    assert "<script>alert(1)</script>" in page.inner_text("details[open]")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_report_leads_with_each_finding_and_explains_its_terms(page, wordy_run):
    open_report(page, wordy_run)
    assert page.locator("h2").first.inner_text() == "Verdict"
    first, second = page.locator(".finding").all_inner_texts()
    assert first.startswith("disjoint_cohort: affected, robust score 0.0")
    assert "question date in words" in second
    assert {"Selection", "Exact match (EM)", "Robust score"} <= set(page.locator("dt").all_inner_texts())


def test_selection_sees_the_penalty_that_exact_match_misses(page, wordy_run):
    open_report(page, wordy_run)
    assert "+100.0 [+100.0, +100.0]" in page.inner_text("tbody tr:has-text('Selection penalty')")
    assert "+0.0 [+0.0, +0.0]" in page.inner_text("tbody tr:has-text('EM penalty')")


def test_a_swap_has_one_sign_all_through_the_page(page, hostile_run):
    open_report(page, hostile_run)
    for title in ("The swap by split", "The prompts study", "The swap by distance"):
        drawn = page.locator("figure", has_text=title).text_content()
        assert "+100.0" in drawn
        assert "−100.0" not in drawn
    assert "+100.0" in page.locator("details", has_text="swap: contrasts").locator("tbody tr").first.text_content()


def test_no_caption_names_a_difference_whose_negative_is_drawn(page, hostile_run):
    open_report(page, hostile_run)
    assert "Shared against question-matched" in page.locator("figure", has_text="The roles study").text_content()
    assert " minus " not in " ".join(page.locator("figure p").all_text_contents())


def test_the_report_shows_no_code(page, hostile_run):
    open_report(page, hostile_run)
    shown = " ".join(page.locator("figure, table").all_text_contents()).replace("True collection", "")
    assert [jargon for jargon in ("(c,c)", "Decoding(", "True", "['", "{'") if jargon in shown] == []


def test_a_page_that_flips_in_two_splits_counts_once(wordy_run):
    titles = {row["title"] for row in colldate_bench.read_rows(wordy_run)}
    assert len(titles) < 48
    assert f"On {len(titles)} pages, the model gave another answer" in (wordy_run / "report.html").read_text("utf-8")


def test_a_reworded_reply_is_no_flip(tmp_path):
    def wordy_when_misled(prompt):
        answer = takes_latest_revision(prompt)
        return answer if answer == follows_collection_date(prompt) else f"It is {answer}."

    colldate_bench.run(wordy_when_misled, split="fictional_record", limit=4, out=tmp_path, name="wordy")
    assert "On 0 pages, the model gave another answer" in (tmp_path / "report.html").read_text("utf-8")


def test_the_penalty_is_drawn_by_year(page, tmp_path):
    colldate_bench.run(follows_collection_date, split="paired_revision", limit=100, out=tmp_path, name="follower")
    open_report(page, tmp_path)
    items = colldate_bench.load_items("paired_revision", limit=100)
    in_2024 = sum(item.newer.timestamp.startswith("2024") for item in items)
    assert f"2024 ({in_2024})" in page.locator("figure", has_text="year of the change").text_content()


def test_a_figure_can_be_saved(page, wordy_run):
    open_report(page, wordy_run)
    with page.expect_download() as saving:
        page.click("figure a.save")
    assert saving.value.suggested_filename == "figure-penalty.svg"
    assert b"disjoint_cohort" in saving.value.path().read_bytes()


def test_the_printout_keeps_its_bars_and_heat_colours(page, hostile_run, need, tmp_path):
    open_report(page, hostile_run)
    page.emulate_media(color_scheme="dark")
    page.pdf(path=tmp_path / "report.pdf", print_background=False)
    converter = need(shutil.which("pdftoppm"), "pdftoppm")
    pixels = subprocess.run([converter, "-r", "60", tmp_path / "report.pdf"], capture_output=True, check=True).stdout
    selection_mark, full_cell = bytes.fromhex("1758b8"), bytes.fromhex("083c7d")
    assert selection_mark in pixels
    assert full_cell * 10 in pixels


def test_the_contents_lead_to_every_heading(page, hostile_run):
    open_report(page, hostile_run)
    links = page.locator(".contents a").evaluate_all("links => links.map(link => [link.hash, link.textContent])")
    assert links == page.locator("h2").evaluate_all("all => all.map(one => ['#' + one.id, one.textContent])")


def test_every_table_can_be_saved_as_it_is_exported(page, bench, wordy_run):
    bench("report", wordy_run, "--export", "csv", "--export", "latex", "--export", "markdown")
    open_report(page, wordy_run)
    assert page.locator("p.save a").count() == 3 * page.locator("table").count()
    for name in ("swap.csv", "swap.tex", "swap.md"):
        with page.expect_download() as saving:
            page.click(f'[download="{name}"]')
        assert saving.value.path().read_bytes() == (wordy_run / "tables" / name).read_bytes()


def test_every_table_is_printed_within_the_page(page, hostile_run):
    a4_text_width = 680  # Pixels, within the margins.
    page.set_viewport_size({"width": a4_text_width, "height": 900})
    page.emulate_media(media="print")
    open_report(page, hostile_run)
    edges = page.locator("table").evaluate_all(
        "tables => tables.map(table => table.checkVisibility() ? table.getBoundingClientRect().right : 0)"
    )
    assert len(edges) > 20
    assert [edge for edge in edges if not 0 < edge <= a4_text_width] == []


def test_a_group_of_few_pages_has_no_interval(bench, tmp_path):
    colldate_bench.run(follows_collection_date, split="paired_revision", limit=1, out=tmp_path, name="follower")
    bench("report", tmp_path, "--export", "markdown")
    assert [path.name for path in tmp_path.glob("tables/*.md") if ".0 [" in path.read_text("utf-8")] == []


@pytest.mark.parametrize("protocol", [1, 2])
def test_a_model_that_takes_the_latest_fetch_never_reads_unaffected(bench, page, tmp_path, protocol):
    def on_some_pages(prompt):
        title = re.search("title: .*", prompt)[0]
        return takes_latest_fetch(prompt) if chance(title) < 1 / 3 else takes_latest_revision(prompt)

    bench("report", write_run(tmp_path, on_some_pages, "fetcher", protocol=protocol))
    open_report(page, tmp_path)
    assert page.inner_text(".finding").startswith("fictional_record: affected")
    assert "latest fetch" in page.inner_text(".finding")
    assert "unaffected" not in " ".join(page.locator("table").all_text_contents())


def test_no_id_stands_twice(hostile_run):
    ids = re.findall(r' id="([^"]+)"', (hostile_run / "report.html").read_text("utf-8"))
    assert len(ids) == len(set(ids)) > 0


def test_report_rescoring_ignores_an_edited_result(bench, wordy_run):
    before = (wordy_run / "results.json").read_text()
    (wordy_run / "results.json").write_text("{}")
    assert bench("report", wordy_run).status == 0
    assert json.loads((wordy_run / "results.json").read_text()) == json.loads(before)
