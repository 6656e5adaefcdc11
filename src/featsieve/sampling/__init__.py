"""Oversample rare classes with synthetic rows."""
