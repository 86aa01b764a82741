"""Reads messages into a conversation. Each maker's parts are one file here and one row of `transcript.PARTS`."""
