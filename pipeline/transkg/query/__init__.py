"""The Python API: a trained model, by label."""
