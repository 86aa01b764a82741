import csv
import io
import random

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import colldate_bench
from colldate_bench.report.latex import as_latex
from colldate_bench.report.table import Table
from colldate_bench.report.table_files import as_csv, as_markdown
from colldate_bench.studies.builtin import STUDIES
from scripted_models import follows_collection_date

ALL_FORMATS = ("--export", "csv", "--export", "markdown", "--export", "latex")


def test_exports_keep_replies_as_text(bench, hostile_run, hostile_reply):
    bench("report", hostile_run, *ALL_FORMATS)
    tables = hostile_run / "tables"
    assert set(pd.read_csv(tables / "flips.csv")["Reply, older matches"]) == {f"'{hostile_reply}"}
    assert r"=cmd\|\<script\>alert(1)\</script\> \\input{x} 100% \[a\](b) \* |" in (tables / "flips.md").read_text(
        "utf-8"
    )
    latex = (tables / "flips.tex").read_text("utf-8").replace(r"\allowbreak{}", "")
    assert r"\textbackslash{}input\{x\} 100\% {[}a{]}(b) {*}" in latex
    assert "+100.0 [+100.0, +100.0]" in (tables / "swap.md").read_text("utf-8")


def article_of(folder, size):
    inputs = "".join(rf"\input{{{path.name}}}" for path in sorted(folder.glob("*.tex")))
    (folder / "article.ltx").write_text(rf"\documentclass[{size}]{{article}}\begin{{document}}{inputs}\end{{document}}")
    return "article.ltx"


@pytest.mark.parametrize("size", ["10pt", "11pt"])
def test_every_table_of_a_run_fits_a_plain_article(bench, hostile_run, typeset, size):
    if not list(hostile_run.glob("tables/*.tex")):
        bench("report", hostile_run, "--export", "latex")
    typeset(hostile_run / "tables", article_of(hostile_run / "tables", size))


def test_any_table_fits_a_plain_article_and_keeps_each_figure(typeset, tmp_path):
    dice = random.Random(0)
    words = ["a", "football_club.manager", "W" * 60, "通义千问", "Příloha", "100%", "<b>", "@" * 9, "of the", "1,234"]

    def text():
        return " ".join(dice.choices(words, k=dice.choice([0, 1, 1, 3, 40])))

    for number in range(12):
        texts, figures = dice.randint(1, 4), dice.randint(0, 12)
        header = [dice.choice(words) for _ in range(texts + figures)]
        cells = ["-100.0 [-100.0, -88.8]"] * figures
        rows = [[*(text() for _ in range(texts)), *cells] for _ in range(dice.choice([0, 3, 50]))]
        latex = as_latex(Table("any", "", header, rows, texts))
        assert latex.count("88.8") == figures * len(rows)
        (tmp_path / f"{number}.tex").write_text(latex, encoding="utf-8")
    typeset(tmp_path, article_of(tmp_path, "10pt"))


def test_csv_holds_numbers_as_numbers(bench, wordy_run):
    bench("report", wordy_run, "--export", "csv")
    swap = pd.read_csv(wordy_run / "tables/swap.csv", index_col="Split")
    assert swap.loc["english_date", "Selection penalty, low"] == 100
    assert set(swap.select_dtypes(exclude="number")) == {"Finding", "EM is informative", "Intervals resample"}
    contrasts = pd.read_csv(wordy_run / "tables/contrasts-swap.csv")
    assert list(contrasts.select_dtypes(exclude="number")) == ["Split", "Contrast"]
    assert 0 < contrasts["Selection, clustered p"][0] < 0.001


def test_every_export_of_an_unfinished_run_says_so(bench, unfinished_run):
    assert bench("report", unfinished_run, *ALL_FORMATS).status == 1
    exported = {path.name: path.read_text("utf-8") for path in (unfinished_run / "tables").glob("[!.]*")}
    assert "swap.tex" in exported
    assert [name for name, text in exported.items() if "Incomplete run" not in text] == []


@pytest.mark.parametrize("names", [("日期", "来源"), ("My study", "my-study")])
def test_studies_export_to_files_of_their_own(bench, tmp_path, names):
    swap = STUDIES["swap"]
    studies = [colldate_bench.Study(name, swap.conditions, swap.contrasts) for name in names]
    colldate_bench.run(follows_collection_date, studies, limit=1, out=tmp_path, name="follower")
    bench("report", tmp_path, "--export", "csv")
    assert len(list(tmp_path.glob("tables/contrasts*.csv"))) == 2


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")))
def test_any_text_stays_one_cell(text):
    table = Table("any", "", ["Reply", "Next"], [[text, "end"]], text_columns=2)
    _, row = csv.reader(io.StringIO(as_csv(table), newline=""))
    assert row in ([text, "end"], [f"'{text}", "end"])
    assert len(as_markdown(table).splitlines()) == 3
