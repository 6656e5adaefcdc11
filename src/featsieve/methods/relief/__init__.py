"""ReliefF and MultiSURF."""
