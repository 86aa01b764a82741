"""Turns a run into numbers, with no files and no formatting.

May import: `runs`, `studies`, `engines`.
"""
