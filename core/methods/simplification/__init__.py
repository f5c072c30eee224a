"""Recognition by limiting simplifications."""
