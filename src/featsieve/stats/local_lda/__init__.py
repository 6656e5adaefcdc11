"""Local LDA relevance."""
