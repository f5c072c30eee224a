"""Recognition by potential functions."""
