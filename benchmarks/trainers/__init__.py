"""One module per trainer. Each has `trial`, which does a run's work and returns its figures."""
