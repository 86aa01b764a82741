"""Files, terminal, command-line and Hub helpers for all three packages.

May import: `errors`.
"""
