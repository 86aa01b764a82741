"""Turns a file into records. No framework is imported, and nothing that a file names is run."""
