"""Audits a retrieval pipeline's own log for collection-date effects. From Python, call `colldate_bench.audit_log`.

May import: every folder but `cli`.
"""
