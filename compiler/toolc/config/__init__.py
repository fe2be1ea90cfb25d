"""toolc.yaml and x-toolc: one model for both, and how they are read."""
