"""Merge groups of redundant columns into new ones."""
