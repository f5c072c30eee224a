"""The number of classes: choosing it, limits on it, and whether there are groups at all."""
