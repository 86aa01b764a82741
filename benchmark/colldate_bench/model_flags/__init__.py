"""The flags that choose a model, shared by the commands.

May import: `engines`.
"""
