"""Turns numbers into text: tables, pages and the terminal.

May import: `scoring`, and what that may.
"""
