"""Runs a program in a process of its own, for its time and its peak memory."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

# A child inherits its parent's peak memory, so a small launcher stands between pytest and the program.
_LAUNCHER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def cost_of(program, *arguments):
    command = [
        sys.executable,
        "-S",
        "-c",
        _LAUNCHER,
        Path(sys.executable).with_name(program),
        *map(os.fspath, arguments),
    ]
    began = time.perf_counter()
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return Cost(time.perf_counter() - began, int(process.stdout) / 1024)


def once(benchmark, *command):
    cost = benchmark.pedantic(cost_of, command, rounds=1)
    benchmark.extra_info["megabytes"] = cost.megabytes
    return cost
