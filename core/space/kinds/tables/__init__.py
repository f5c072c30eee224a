"""Ready-made distances, read from a table."""
