"""Samplers, the gradient step and the loop."""
