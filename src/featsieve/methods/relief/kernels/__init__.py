"""The compiled loops of the Relief methods."""
