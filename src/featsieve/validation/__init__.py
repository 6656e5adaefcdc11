"""Folds, permutations and metrics that respect classes, groups and time."""
