"""Writes, publishes and styles a run's outputs."""
