"""Audits a retrieval pipeline's own log for collection-date effects. From Python, call `colldate_bench.audit_log`.

A record flows once through `records`, `logs`, `prompts`, `scan`, `measure` and `report`, and none of these imports a
later one. `auditor` joins them.
"""
