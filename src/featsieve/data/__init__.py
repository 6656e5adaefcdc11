"""The one encoded form that every method takes, and how input becomes it."""
