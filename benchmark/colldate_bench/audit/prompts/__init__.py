"""Where a record's dates stand in what was sent, and how to change them in place."""
