"""Find, from the data, the rows that are not independent of each other."""
