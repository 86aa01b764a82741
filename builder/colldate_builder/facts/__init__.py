"""Reads typed facts from one revision's fields.

May import: `wikitext`, and what that may.
"""
