"""A module or package per method, with the statistics and kernels that only it uses."""
