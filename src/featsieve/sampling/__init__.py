"""Make up rows for rare classes."""
