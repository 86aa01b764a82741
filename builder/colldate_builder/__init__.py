"""Builds, stores and loads the colldate-swap dataset."""

__version__ = "1.1.0"
