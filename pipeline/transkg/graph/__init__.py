"""A graph of ids, and what can be worked out from it without a model."""
