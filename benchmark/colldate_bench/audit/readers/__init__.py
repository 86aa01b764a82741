"""Reads each format of log into plain records.

May import: `audit.keys`.
"""
