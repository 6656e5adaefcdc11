"""Distance correlation, and the groups of columns that it links."""
