"""The paper's tables and figures, across the runs of several models.

May import: the rest of `report`, and what that may.
"""
