"""Invented examples on which only one rule fits: take the last revision saved on or before the question date.

May import: `fictional`, `dataset`, `prompt`, `matching`, `item`, `support`.
"""
