"""Reads page histories from where they are kept: dumps and live wikis.

May import: `item`, `funnel`, `support`.
"""
