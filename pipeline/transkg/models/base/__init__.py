"""What a model is, and the small pieces that formulas share."""
