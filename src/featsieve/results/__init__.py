"""What a fit leaves behind: the selection, its saved form and its summaries."""
