import csv
import json
import re
import shlex
import shutil

import pytest

HOSTILE = "=1+1<img src=x onerror=alert(1)>"


@pytest.fixture
def site(runs, board, tmp_path):
    for name in ("follower", "steady", "positional"):
        assert board("submit", runs / name).status == 0
    board("submit", runs / "steady", "--name", "hostile", "--model-name", HOSTILE)
    assert "4 of 4 entries verified" in board("verify").out
    assert board("build", "--out", tmp_path / "site").status == 0
    return tmp_path / "site"


def test_from_a_run_to_the_page(site, page):
    page.goto((site / "index.html").as_uri())

    def models():
        return page.locator(".board tbody tr:visible th a").all_inner_texts()

    assert models() == [HOSTILE, "test/steady", "test/follower", "test/positional"]
    assert page.locator(".board tbody td:first-child").all_inner_texts() == ["1", "1", "3", "–"]
    assert "uninformative" in page.inner_text(".board tr.unranked")
    page.get_by_role("button", name="Swap penalty").focus()
    page.keyboard.press("Enter")
    assert models()[-1] == "test/follower"
    page.keyboard.press("Enter")
    assert models()[0] == "test/follower"
    page.get_by_label("Ranked only").check()
    assert "test/positional" not in models()
    page.get_by_label("Search").fill("FOLLOW")
    assert models() == ["test/follower"]
    assert page.locator(".plot a:visible").count() == 1
    assert "+40.1 [+30.6, +49.4]" in page.inner_text("#paper")
    page.click(".board tr:visible a")
    assert page.inner_text("h1") == "test/follower"
    assert "+100.0 [+100.0, +100.0]" in page.inner_text("table")
    assert page.locator("details[open] mark").count() == 4
    page.get_by_role("link", name="Submit").click()
    assert "not who wrote the replies" in page.inner_text("main")


def test_a_phone_in_the_dark_without_javascript(site, browser):
    tab = browser.new_page(java_script_enabled=False, color_scheme="dark", viewport={"width": 360, "height": 800})
    for name in ("method.html", "models/test-follower.html", "models/hostile.html", "index.html"):
        tab.goto((site / name).as_uri())
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    assert tab.locator(".board tbody tr:visible").count() == 4
    assert not tab.locator(".controls").is_visible()
    assert tab.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 28)"
    tab.close()


def test_downloads_and_a_rebuild(site, board, tmp_path):
    rows = json.loads((site / "leaderboard.json").read_text())["rows"]
    assert [(row["rank"], row["penalty"]) for row in rows] == [(1, 0), (1, 0), (3, 100), (None, 0)]
    assert next(csv.DictReader((site / "leaderboard.csv").read_text().splitlines()))["model"] == f"'{HOSTILE}"
    shutil.rmtree(tmp_path / "board/submissions/hostile")
    board("build", "--out", site)
    assert not (site / "models/hostile.html").exists()
    assert board("build", "--out", tmp_path / "board").status == 2


def test_the_published_command_asks_the_same_prompts(ask, bench, board, server, tmp_path):
    ask("--split", "fictional_record", "--temperature", 0.3, "--seeds", 5, "--max-tokens", 9, "--engine-arg", "stop=x")
    board("submit", tmp_path / "run", "--name", "warm")
    board("build", "--out", tmp_path / "site")
    page = (tmp_path / "site/models/warm.html").read_text().replace("&#39;", "'").replace("&#34;", '"')
    command = re.search("<pre>colldate-bench (.*)</pre>", page)[1].replace("YOUR_SERVER", server.url)
    server.bodies.clear()
    assert bench(*shlex.split(command), "--out", tmp_path / "run").status == 0
    assert server.bodies == []
