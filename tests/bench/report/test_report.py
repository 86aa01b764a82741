import csv
import json

import pytest

import colldate_bench
from colldate_bench.studies.builtin import STUDIES
from scripted_models import follows_collection_date, takes_latest_revision

HOSTILE = "=cmd|<script>alert(1)</script> \\input{x} 100% [a](b)\n*"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    def hostile_when_misled(prompt):
        answer = follows_collection_date(prompt)
        return answer if answer == takes_latest_revision(prompt) else HOSTILE

    out = tmp_path_factory.mktemp("run")
    colldate_bench.run(hostile_when_misled, "all", limit=2, out=out, name="<img src=x onerror=alert(1)>")
    return out


@pytest.mark.parametrize("width", [1280, 360])
def test_the_report_in_a_browser(page, folder, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto((folder / "report.html").as_uri())
    assert page.inner_text("h1") == "<img src=x onerror=alert(1)>"
    assert {"Verdict", "Contrasts", "The date grid", "Effect against distance"} <= set(
        page.locator("h2").all_inner_texts()
    )
    assert page.locator(".heat tbody td").all_inner_texts() == ["100.0", "0.0", "0.0"] + ["100.0"] * 6
    first, second, third, fourth = page.locator("details[open] mark").all_inner_texts()
    assert (first, second) == (fourth, third)
    assert first != second
    assert "<script>alert(1)</script>" in page.inner_text("details[open]")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_report_rescoring_ignores_an_edited_result(bench, folder):
    before = (folder / "results.json").read_text()
    (folder / "results.json").write_text("{}")
    assert bench("report", folder).status == 0
    assert json.loads((folder / "results.json").read_text()) == json.loads(before)


def test_exports_keep_replies_as_text(bench, folder):
    bench("report", folder, "--export", "csv", "--export", "markdown", "--export", "latex")
    with (folder / "tables/flips.csv").open(newline="", encoding="utf-8") as file:
        assert {row[-1] for row in list(csv.reader(file))[1:]} == {f"'{HOSTILE}"}
    markdown, latex = ((folder / f"tables/flips.{suffix}").read_text(encoding="utf-8") for suffix in ("md", "tex"))
    assert r"=cmd\|\<script\>alert(1)\</script\> \\input{x} 100% \[a\](b) \* |" in markdown
    assert r"\textbackslash{}input\{x\} 100\% {[}a{]}(b) {*} \\" in latex
    assert "+100.0 [+100.0, +100.0]" in (folder / "tables/swap.md").read_text()


@pytest.mark.parametrize("names", [("日期", "来源"), ("My study", "my-study")])
def test_studies_export_to_files_of_their_own(bench, tmp_path, names):
    swap = STUDIES["swap"]
    studies = [colldate_bench.Study(name, swap.conditions, swap.contrasts) for name in names]
    colldate_bench.run(follows_collection_date, studies, limit=1, out=tmp_path, name="follower")
    bench("report", tmp_path, "--export", "csv")
    assert len(list(tmp_path.glob("tables/contrasts*.csv"))) == 2
