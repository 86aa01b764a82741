"""No command of the benchmark or the audit destroys what it did not write."""

import errno
import fcntl

import pytest

from colldate_bench.report.table import Table
from colldate_bench.report.table_files import export_tables
from colldate_builder.support.folders import LEDGER
from example_log import LOG
from folders import files_in

SMALL = ("--split", "fictional_record", "--limit", 2)


def test_exported_tables_are_never_stale_and_the_users_files_stay(ask, bench, tmp_path):
    tables = tmp_path / "run/tables"
    ask(*SMALL)
    bench("report", tmp_path / "run", "--export", "csv")
    before = {path.name: path.read_text() for path in tables.glob("*.csv")}
    (tables / "mine.csv").write_text("mine")

    ask("--split", "fictional_record", "--limit", 3)
    assert bench("report", tmp_path / "run", "--export", "latex").status == 0
    now = {path.name: path.read_text() for path in tables.glob("*.csv")}

    assert now.pop("mine.csv") == "mine"
    assert now != before
    assert {name.removesuffix(".csv") for name in now} == {path.stem for path in tables.glob("*.tex")}


def test_a_table_that_is_gone_leaves_no_file(tmp_path):
    first, second = (Table(name, name, ["a"], [["1"]]) for name in ("first", "second"))
    export_tables([first, second], ["csv", "markdown"], tmp_path)
    export_tables([second], ["csv"], tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"second.csv", "second.md", LEDGER}


def test_a_papers_edited_table_is_not_replaced(ask, bench, tmp_path):
    ask(*SMALL)
    assert bench("paper", tmp_path / "run", "--out", tmp_path / "paper").status == 0
    (tmp_path / "paper/all.tex").write_text("my paper")
    before = files_in(tmp_path / "paper")
    assert "holds all.tex" in bench("paper", tmp_path / "run", "--out", tmp_path / "paper").err
    assert files_in(tmp_path / "paper") == before


@pytest.fixture
def commands(ask, bench, audit, tmp_path):
    """Each writes to the folder that it is given, and is named by the file that marks that folder."""

    def merge(out):
        ask(*SMALL, "--shard", "1/1")
        return bench("merge", tmp_path / "run", "--out", out)

    def paper(out):
        ask(*SMALL)
        return bench("paper", tmp_path / "run", "--out", out)

    return {
        ("run", "run.json"): lambda out: ask(*SMALL, "--out", out),
        ("merge", "run.json"): merge,
        ("paper", "paper.json"): paper,
        ("audit", "audit.json"): lambda out: audit(LOG, "--out", out),
    }


WRITERS = [("run", "run.json"), ("merge", "run.json"), ("paper", "paper.json"), ("audit", "audit.json")]


@pytest.mark.parametrize("writer", WRITERS, ids=str)
def test_another_programs_folder_is_refused_and_left_as_it_was(commands, tmp_path, writer):
    out = tmp_path / "theirs"
    out.mkdir()
    for name in (writer[1], "results.json", "report.html", "index.html", ".results.json.7.tmp"):
        (out / name).write_text('{"format": 1, "tool": "another"}')
    before = files_in(out)
    assert commands[writer](out).status == 2
    assert files_in(out) == before


@pytest.mark.parametrize("writer", WRITERS, ids=str)
def test_it_runs_on_a_file_system_without_flock(commands, tmp_path, monkeypatch, writer):
    def no_flock(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", no_flock)
    assert commands[writer](tmp_path / "out").status == 0
    assert (tmp_path / "out" / writer[1]).is_file()
