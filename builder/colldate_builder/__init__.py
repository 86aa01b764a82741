"""Builds, stores and loads the colldate-swap dataset."""

from colldate_builder import _moved
from colldate_builder.support import old_paths

__version__ = "1.1.0"

old_paths.keep_working(__name__, _moved.MOVED)
