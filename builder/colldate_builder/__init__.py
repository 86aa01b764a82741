"""Builds, stores and loads the colldate-swap dataset."""

__version__ = "2.0.0"
