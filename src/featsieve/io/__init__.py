"""Read the files that people have, and write results without endangering theirs."""
