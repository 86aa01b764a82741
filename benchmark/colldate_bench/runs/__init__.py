"""A run on disk: its plan, its replies, and the asking that fills it.

May import: `studies`, `engines`.
"""
