"""Turns records that are kept in git, and a user's own pairs, into items.

May import: `cohorts`, `pairs`, and what those may.
"""
