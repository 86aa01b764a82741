import shutil
import subprocess

import pytest

import colldate_bench
from scripted_models import follows_collection_date, takes_latest_revision


@pytest.fixture(scope="session")
def hostile_reply():
    return "=cmd|<script>alert(1)</script> \\input{x} 100% [a](b)\n*"


@pytest.fixture(scope="session")
def hostile_run(tmp_path_factory, hostile_reply):
    """Every study, of a model that follows collection dates and answers with markup when they mislead."""

    def hostile_when_misled(prompt):
        answer = follows_collection_date(prompt)
        return answer if answer == takes_latest_revision(prompt) else hostile_reply

    out = tmp_path_factory.mktemp("hostile")
    colldate_bench.run(hostile_when_misled, "all", limit=2, out=out, name="<img src=x onerror=alert(1)>")
    return out


@pytest.fixture(scope="session")
def wordy_run(tmp_path_factory):
    """The swap, of a model that follows collection dates and answers in sentences."""

    def wordy(prompt):
        return f"The sources say it is {follows_collection_date(prompt)}, as far as I can tell."

    out = tmp_path_factory.mktemp("wordy")
    colldate_bench.run(wordy, split=["disjoint_cohort", "english_date"], limit=24, out=out, name="wordy")
    return out


@pytest.fixture
def typeset(need, tmp_path):
    """Compiles a document in a folder. It fails the test on an error, and on anything that leaves the text's area."""
    pdflatex = need(shutil.which("pdflatex"), "pdfLaTeX")

    def compile_in(folder, document):
        command = [pdflatex, "-interaction=nonstopmode", "-halt-on-error", f"-output-directory={tmp_path}", document]
        compiled = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        assert compiled.returncode == 0, compiled.stdout
        assert [line for line in compiled.stdout.splitlines() if "Overfull" in line or "too large" in line] == []

    return compile_in


@pytest.fixture
def unfinished_run(tmp_path):
    """Three pages, of which one lacks a reply."""
    out = tmp_path / "unfinished"
    colldate_bench.run(follows_collection_date, split="paired_revision", limit=3, out=out, name="follower")
    replies = (out / "responses.jsonl").read_bytes().splitlines(keepends=True)
    (out / "responses.jsonl").write_bytes(b"".join(replies[1:]))
    return out
