import os
import shutil
from typing import NamedTuple

import pytest
from hypothesis import settings

from colldate_bench import cli as bench_cli
from colldate_bench.audit import cli as audit_cli
from colldate_builder import cli as build_cli
from colldate_builder import dataset
from colldate_leaderboard import cli as board_cli
from scripted_server import ScriptedServer

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def _no_real_keys(monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["COLLDATE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def command(capsys):
    def of(main):
        def call(*arguments):
            try:
                status = main([str(argument) for argument in arguments])
            except SystemExit as stop:
                status = stop.code
            return Outcome(status, *capsys.readouterr())

        return call

    return of


@pytest.fixture
def build(command):
    return command(build_cli.main)


@pytest.fixture
def bench(command):
    return command(bench_cli.main)


@pytest.fixture(scope="session")
def shipped():
    return dataset.load()


@pytest.fixture
def server():
    with ScriptedServer() as running:
        yield running


@pytest.fixture
def ask(bench, server, tmp_path):
    """Runs colldate-bench against the scripted server, into `tmp_path / "run"` unless told otherwise."""

    def run(*more):
        model = () if "--model" in more else ("--model", "scripted")  # A second model would make a sweep.
        return bench(*model, "--base-url", server.url, "--out", tmp_path / "run", *more)

    return run


@pytest.fixture(scope="session")
def need():
    def check(found, what):
        if not found:
            (pytest.fail if os.environ.get("COLLDATE_TEST_NO_SKIP") else pytest.skip)(f"{what} is not installed")
        return found

    return check


@pytest.fixture(scope="session")
def browser(need):
    from playwright.sync_api import sync_playwright

    path = need(
        shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome"), "Chromium"
    )
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=quiet)


@pytest.fixture
def page(browser):
    """A tab that fails its test on any console error, dialog or request beyond local files."""
    tab, complaints = browser.new_page(), []
    tab.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    tab.on("pageerror", complaints.append)
    tab.on("dialog", complaints.append)
    tab.on("request", lambda request: request.url.startswith(("file:", "data:")) or complaints.append(request.url))
    yield tab
    tab.close()
    assert complaints == []


@pytest.fixture
def audit(command):
    return command(audit_cli.main)


@pytest.fixture
def board(command, tmp_path):
    return lambda *arguments: command(board_cli.main)(*arguments, "--board", tmp_path / "board")
