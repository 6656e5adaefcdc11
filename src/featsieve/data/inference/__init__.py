"""Decide once what each input column is: its kind, its role and how its cells are read."""
