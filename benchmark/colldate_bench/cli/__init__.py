"""The `colldate-bench` command.

May import: anything in this package.
"""

from colldate_bench.cli.parser import main

__all__ = ["main"]
