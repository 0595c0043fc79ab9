"""What is kept of a run, and its folder on disk."""
