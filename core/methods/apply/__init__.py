"""Applying a saved model to new features."""
