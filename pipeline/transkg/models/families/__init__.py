"""Families of models, each with the fast paths that its form allows."""
