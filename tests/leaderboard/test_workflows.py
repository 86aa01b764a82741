"""The workflow that checks a pull request. Its shell steps run here, on a local fork."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

TEXT = (Path(__file__).parents[2] / ".github/workflows/submission.yml").read_text()
WORKFLOW = yaml.safe_load(TEXT)
JOB = WORKFLOW["jobs"]["verify"]
MARKS = "leaderboard/reproduced.toml"
ONLY_ENTRIES = "A submission changes nothing but entries"


def step(name):
    return next(step for step in JOB["steps"] if step.get("name") == name)


def git(repository, *words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    done = subprocess.run(["git", *identity, *words], cwd=repository, check=True, capture_output=True, text=True)
    return done.stdout.strip()


def commit(repository):
    git(repository, "add", "--all")
    git(repository, "commit", "--message", "A change")
    return git(repository, "rev-parse", "HEAD")


@pytest.fixture
def fork(stored_entry, tmp_path):
    """A pull request that adds an entry. It started before the base branch's last change to the marks."""
    repository = tmp_path / "submitted"
    (repository / "leaderboard").mkdir(parents=True)
    git(repository, "init", "--initial-branch", "main")
    (repository / MARKS).write_text("# None yet\n")
    start = commit(repository)
    (repository / MARKS).write_text("# A maintainer's later change\n")
    commit(repository)
    git(repository, "switch", "--create", "submit", start)
    shutil.copytree(stored_entry, repository / "leaderboard/submissions/scripted")
    commit(repository)
    return repository


def run_step(name, fork):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = os.environ | {"BASE": git(fork, "rev-parse", "main"), "PATH": path}
    command = ["bash", "-e", "-c", step(name)["run"]]
    return subprocess.run(command, cwd=fork.parent, env=variables, capture_output=True, text=True)


def test_a_fork_that_is_behind_passes(fork):
    assert run_step(ONLY_ENTRIES, fork).returncode == 0
    assert "1 of 1 entries verified" in run_step("Recompute every entry", fork).stdout


@pytest.mark.parametrize("path", [MARKS, "pyproject.toml"])
def test_a_fork_that_changes_more_than_entries_fails(fork, path):
    (fork / path).write_text("# Mine\n")
    commit(fork)
    result = run_step(ONLY_ENTRIES, fork)
    assert f"\n- {path}\n" in result.stdout
    assert result.returncode == 1


def test_a_fork_gets_no_secret_and_no_token_that_writes():
    triggers = WORKFLOW[True]  # YAML reads the key `on` as true.
    assert list(triggers) == ["pull_request"]
    assert WORKFLOW["permissions"] == {"contents": "read"}
    assert "permissions" not in JOB
    assert "secrets." not in TEXT


def test_the_fork_is_fetched_as_data_after_our_code_is_installed():
    fetch = step("Fetch the submitted data")
    assert JOB["steps"][0]["with"]["ref"] == "${{ github.event.pull_request.base.sha }}"
    assert fetch["with"]["sparse-checkout"].split() == ["/leaderboard/submissions/", f"/{MARKS}"]
    later_steps = JOB["steps"][JOB["steps"].index(fetch) + 1 :]
    assert [later["name"] for later in later_steps] == [
        ONLY_ENTRIES,
        "Recompute every entry",
    ]
