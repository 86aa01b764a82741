"""The providers' batch APIs, through their own SDKs.

May import: the files of `engines` and of `hosted`.
"""
