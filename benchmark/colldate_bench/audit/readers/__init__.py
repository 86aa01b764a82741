"""Reads each format of log into plain records. No framework is imported.

`formats` has a row for each kind of file, and `shapes` a row for each tool whose records need rearranging.
A new format is one file here and one row there.

May import: `audit.keys`, `audit.dates`, `audit.headers`.
"""
