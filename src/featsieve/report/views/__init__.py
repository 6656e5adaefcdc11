"""The plots that belong to one method each."""
