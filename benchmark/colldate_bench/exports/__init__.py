"""The swap study as a task for other harnesses: Inspect and lm-eval. Neither is needed to use colldate.

May import: `experiment`, and what that may.
"""
