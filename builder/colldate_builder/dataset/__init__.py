"""Stores and loads dataset folders, and knows the released editions.

May import: `prompt`, `item`, `support`.
"""

from colldate_builder.dataset.loading import Dataset, load, load_edition

__all__ = ["Dataset", "load", "load_edition"]
