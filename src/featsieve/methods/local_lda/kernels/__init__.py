"""The compiled loops of local LDA."""
