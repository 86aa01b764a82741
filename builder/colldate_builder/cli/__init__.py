"""The `colldate-build` command.

May import: anything in this package.
"""

from colldate_builder.cli.parser import main

__all__ = ["main"]
