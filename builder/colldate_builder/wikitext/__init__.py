"""Parses wiki markup into infobox fields, and shows them as a reader sees them.

May import: `english`, `funnel`, `matching`, `support`.
"""
