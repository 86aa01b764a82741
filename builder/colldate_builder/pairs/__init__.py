"""Follows facts through a history, and turns each real change into a pair of revisions.

May import: `facts`, `sources`, and what those may.
"""
