"""Best-subset regression, with curved terms."""
