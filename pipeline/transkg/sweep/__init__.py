"""Hyper-parameter search, on this machine or a Ray cluster. Needs the `sweep` extra."""
