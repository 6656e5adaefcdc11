"""ReliefF and MultiSURF: weights from the differences between near rows."""
