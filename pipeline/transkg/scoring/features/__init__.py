"""One file per feature. A run with evidence has those that its `features` setting names."""
