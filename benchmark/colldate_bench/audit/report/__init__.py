"""The findings in words: terminal, page, JSON, advice and the gate."""
