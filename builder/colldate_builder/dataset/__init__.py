"""Stores and loads dataset folders, and knows the released editions.

May import: `item`, `support`.
"""

from colldate_builder.dataset.loading import Dataset, load

__all__ = ["Dataset", "load"]
