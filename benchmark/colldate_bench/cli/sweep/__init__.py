"""One command that runs many models, and ends with the tables of all.

May import: anything in this package.
"""
