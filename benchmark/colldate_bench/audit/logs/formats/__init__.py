"""The tools whose logs have a shape of their own. A new one is one file here and one row of `table.FORMATS`."""
