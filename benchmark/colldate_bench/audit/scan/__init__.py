"""What a log shows without a model: versions of one page, records at risk, and stale logged answers."""
