"""Models whose weights this process loads.

May import: the files of `engines`.
"""
