"""Infer a table's header, and what its cells mean."""
