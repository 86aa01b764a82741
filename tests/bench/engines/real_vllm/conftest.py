"""These tests need a real vLLM. `make test-vllm` installs a CPU build and runs them."""

import subprocess
import sys
from pathlib import Path

import pytest

from colldate_bench.runs.folder import read_run

COMMAND = (Path(sys.executable).parent / "colldate-bench",)


@pytest.fixture(scope="session")
def run_bench(tmp_path_factory):
    """Runs the command in a process of its own, since vLLM does not give back what it took. Returns the run."""

    def run(*flags, program=COMMAND):
        folder = tmp_path_factory.mktemp("run")
        subprocess.run([*program, "--out", folder, *map(str, flags)], check=True, stdout=subprocess.DEVNULL)
        return read_run(folder)

    return run
