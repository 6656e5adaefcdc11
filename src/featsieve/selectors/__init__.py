"""One module per method, and the machinery that they share."""
