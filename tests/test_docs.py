"""The manual's examples run as they are written, with a small model or a local server in place of a large one."""

import io
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path

import pytest

from gguf_files import convert
from scripted_models import TINY_MODEL

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "cards/benchmark.md"]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks_of(page):
    return BLOCK.findall((ROOT / page).read_text(encoding="utf-8"))


def readme_commands():
    lines = [line for _, code in blocks_of("README.md") for line in code.splitlines()]
    return [shlex.split(line, comments=True) for line in lines]


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """What the commands read, in a folder that they may write to."""
    for folder in ("examples", "colldate-swap", "leaderboard/submissions"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def on_a_small_model(bench, server, clone, monkeypatch, need):
    def run(words):
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        words = [server.url if word.startswith("http://") else word for word in words]
        place = words.index("--model") + 1
        if words[place].endswith(".gguf"):
            need(find_spec("llama_cpp"), "llama-cpp-python")
            convert(TINY_MODEL, clone / words[place])
        elif "/" in words[place]:
            words[place] = TINY_MODEL
        split = [] if "--split" in words else ["--split", "fictional_record"]
        outcome = bench(*words, *split, "--limit", 1, "--max-tokens", 4)
        assert outcome.status == 0, outcome.err
        assert list(clone.glob("runs/*/report.html"))

    return run


@pytest.mark.parametrize("words", readme_commands(), ids=shlex.join)
def test_each_command_of_the_readme(words, clone, on_a_small_model, monkeypatch):
    while "=" in words[0]:
        monkeypatch.setenv(*words[0].split("="))
        words = words[1:]
    environment = os.environ | {"HF_DATASETS_CACHE": str(clone / "cache")}
    match words:
        case ["pip", "install", target]:
            # An install cannot run inside the environment that it would change. `test_packaging` runs the wheel.
            extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
            assert set(re.findall(r"[\w-]+", target)) <= extras.keys()
        case ["python3", "scripts/dev.py", job]:
            script = runpy.run_path(str(ROOT / "scripts/dev.py"))
            assert f"scripts/dev.py {job} " in script["__doc__"]
            if job == "demo":  # The other job is this very run.
                on_a_small_model(script["DEMO"].split()[1:])
        case ["python", "examples/train_adapter.py", *flags]:
            small = ["--model", TINY_MODEL, "--steps", "1", "--batch-size", "1", "--validation-records", "1"]
            subprocess.run([sys.executable, words[1], *flags, *small], env=environment, check=True)
            assert list(clone.glob("adapters/*/checkpoint-1/adapter_model.safetensors"))
        case ["colldate-bench", *flags] if "--model" in flags:
            on_a_small_model(flags)
        case [program, *arguments]:
            path = shutil.which(program, path=Path(sys.executable).parent)
            assert subprocess.run([path, *arguments], env=environment, check=True, capture_output=True).stdout


def test_the_python_page_prints_what_it_shows():
    names, printed, shown = {}, io.StringIO(), ""
    for language, text in blocks_of("docs/python.md"):
        if language == "python":
            with redirect_stdout(printed):
                exec(text, names)
        else:
            shown += text
    assert printed.getvalue() == shown != ""


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    broken = []
    for link in re.findall(r"]\((?!http)([^)\s]+)\)", BLOCK.sub("", page.read_text(encoding="utf-8"))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert broken == []
