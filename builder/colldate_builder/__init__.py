"""Builds, stores and loads the colldate-swap dataset."""

__version__ = "1.0.0"
