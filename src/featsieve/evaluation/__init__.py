"""Outer folds, intervals, stability and comparison."""
