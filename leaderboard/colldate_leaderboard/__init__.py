"""Submits runs to the leaderboard, verifies them and builds its site."""

from colldate_builder.support import old_paths
from colldate_leaderboard import _moved

old_paths.keep_working(__name__, _moved.MOVED)
