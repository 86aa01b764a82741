"""Models behind a chat API.

May import: the files of `engines`.
"""
