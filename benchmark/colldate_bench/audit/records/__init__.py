"""A record of a log: its conversation, question, documents with their dates, and logged answer."""
