"""The kinds of file. A new kind is one file here and one row of `kinds.KINDS`."""
