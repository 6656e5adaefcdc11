"""Pages, plots and notebook views of a summary."""
