"""The maximal information coefficient, its null, and redundancy by it."""
