"""The Scorer, and its parts other than the model: features, heads and the calibrator."""
