"""The Python API: a trained model, by name, and the answers that it gives."""
