"""What users ask of a scorer, by ids. Each task only reads it."""
