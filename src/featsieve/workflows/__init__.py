"""Whole jobs on files. The command and the `*_file` functions both run these."""
